"""Times launches with and without the plugin, in turn, on the lab's cluster."""

import argparse
import os
import random
import re
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median, quantiles

LAB = Path(os.environ["LAB"])
PROGRAMS = Path(os.environ["PROGRAMS"])
OURS = f"optional {os.environ['HPCCHECK_PREFIX']}/lib/slurm/spank_hpccheck.so\n"
PROLOG = Path(__file__).with_name("prolog.sh")
LAPS = LAB / "home" / "laps"
USER = 42420
HOOKS = ("srun", "slurmstepd", "task")
# The prolog and the stopwatches vary far less than a whole launch, so they need fewer rounds.
ROUNDS_PER_EXTRA = 5
FEWEST_ROUNDS = 10


@dataclass(frozen=True)
class Case:
    name: str
    options: str
    program: Path
    has_lmod: bool = False
    arguments: str = ""


TRUE = Path("/bin/true")
HIDDEN_TRUE = LAB / "home" / "hidden-true"
HIDDEN_MPICH = LAB / "home" / "hidden-mpich"
HIDDEN_APP = LAB / "home" / "hidden-app"
WRAPPED_MPICH = LAB / "home" / "wrapped-mpich"
LMOD = f"{os.environ['HPCCHECK_CACHE']}/unpacked/usr/share/lmod/lmod"
UNDER_LMOD = {
    "MODULESHOME": LMOD,
    "MODULEPATH": f"{LMOD}/modulefiles",
    "BASH_ENV": f"{LMOD}/init/bash",
}
TORCHRUN = LAB / "home" / "torchrun"
CASES = [
    Case("`true`, 1 task", "-n1", TRUE),
    Case("The same, with no file to read", "-n1 --hpccheck=program=/none", TRUE),
    Case("`true`, 32 tasks", "-N1 -n32", TRUE),
    Case("Watched: a script, 1 task", "-n1", HIDDEN_TRUE),
    Case("Watched: MPICH behind a script, 2 tasks", "-N1 -n2 --mpi=pmi2", HIDDEN_MPICH),
    Case("Watched: the same, running for a second", "-N1 -n2 --mpi=pmi2", HIDDEN_APP),
    Case("Open MPI, 2 tasks", "-N1 -n2 --mpi=pmix", PROGRAMS / "hello-openmpi"),
    Case("MPICH, 2 tasks", "-N1 -n2 --mpi=pmi2", PROGRAMS / "hello-mpich"),
    Case("MPICH behind a wrapper", "-N1 -n2 --mpi=pmi2", WRAPPED_MPICH),
    Case("The same wrapper, under Lmod", "-N1 -n2 --mpi=pmi2", WRAPPED_MPICH, has_lmod=True),
    Case("MPICH with a 51 MB libmpi, 2 tasks", "-N1 -n2 --mpi=pmi2", PROGRAMS / "bench-large-mpi"),
    Case(
        "torchrun, 2 tasks",
        "-N1 -n2",
        TORCHRUN,
        arguments="--nnodes 2 --rdzv-backend c10d train.py",
    ),
]


@dataclass
class Laps:
    """One launch between the stopwatches: milliseconds by phase, and resident KiB by process."""

    times: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    memory: dict[str, int] = field(default_factory=dict)


@dataclass
class Samples:
    """The launches of one case under one plugstack.conf."""

    plugstack: str
    walls: list[float] = field(default_factory=list)
    laps: list[Laps] = field(default_factory=list)

    def time_in(self, *phases: str) -> float:
        return median(sum(lap.times[phase] for phase in phases) for lap in self.laps)

    def memory_of(self, process: str) -> float:
        return median(lap.memory[process] for lap in self.laps)


def launch(plugstack: str, case: Case, *more: str) -> float:
    """Returns srun's wall time in milliseconds."""
    (LAB / "plugstack.conf").write_text(plugstack)
    has_plugin = "spank_hpccheck" in plugstack
    options = [o for o in case.options.split() if has_plugin or "--hpccheck" not in o]
    env = {
        "PATH": "/usr/bin:/bin",
        "SLURM_CONF": os.environ["SLURM_CONF"],
        "HOME": str(LAB / "home"),
        "BENCH_PROGRAM": str(case.program),
        **(UNDER_LMOD if case.has_lmod else {}),
    }
    # Lets the last job finish, at a random phase of Slurm's own polling.
    time.sleep(random.uniform(0.02, 0.04))
    start = time.perf_counter()
    done = subprocess.run(
        ["srun", *options, *more, case.program, *case.arguments.split()],
        env=env,
        user=USER,
        group=USER,
        extra_groups=[],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=60,
        check=True,
    )
    elapsed = (time.perf_counter() - start) * 1000
    if b"hpccheck" in done.stderr:
        sys.exit(f"not a healthy launch: {done.stderr!r}")
    return elapsed


def launch_between_stopwatches(plugstack: str, case: Case) -> Laps:
    LAPS.write_text("")
    LAPS.chmod(0o666)
    launch(
        f"optional {PROGRAMS}/stopwatch-start.so\n{plugstack}"
        f"optional {PROGRAMS}/stopwatch-stop.so {LAPS}\n",
        case,
    )
    laps = Laps()
    for phase, nanoseconds, kib in map(str.split, LAPS.read_text().splitlines()):
        phase = "slurmstepd" if phase == "end" else phase
        laps.times[phase] += int(nanoseconds) / 1e6
        laps.memory[phase] = int(kib)
    return laps


def trimmed_mean(values: list[float]) -> float:
    """The mean without the highest and lowest tenth. Slurm's polling spreads launch times widely
    and evenly, and for such a spread this settles in fewer rounds than the median."""
    tenth = len(values) // 10
    return fmean(sorted(values)[tenth:][: len(values) - 2 * tenth])


def ratio(above: Samples, below: Samples, average: Callable[[list[float]], float]) -> str:
    """The ratio of the averages, and its 95% bootstrap interval, keeping each round's pair."""
    pairs = list(zip(above.walls, below.walls))
    ratios = []
    for _ in range(1000):
        tops, bottoms = zip(*random.choices(pairs, k=len(pairs)))
        ratios.append(average(tops) / average(bottoms))
    cuts = quantiles(ratios, n=40)
    return f"{average(above.walls) / average(below.walls):.3f} ({cuts[0]:.3f}-{cuts[-1]:.3f})"


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def table(*headings: str) -> list[str]:
    return [row(*headings), "|" + "---|" * len(headings)]


def run_rounds(case: Case, seconds: int, variants: list[Samples], prolog: Samples | None) -> None:
    for samples in variants:
        launch(samples.plugstack, case)
    end = time.monotonic() + seconds
    while time.monotonic() < end or len(variants[0].walls) < FEWEST_ROUNDS:
        for samples in random.sample(variants, len(variants)):
            samples.walls.append(launch(samples.plugstack, case))
        if len(variants[0].walls) % ROUNDS_PER_EXTRA == 0:
            if prolog:
                prolog.walls.append(launch("", case, f"--task-prolog={PROLOG}"))
            for samples in random.sample(variants, len(variants)):
                samples.laps.append(launch_between_stopwatches(samples.plugstack, case))


def hooks_row(name: str, samples: Samples, bare: Samples) -> str:
    phases = [*((hook,) for hook in HOOKS), HOOKS, ("loading",)]
    return row(
        name,
        *(f"{samples.time_in(*names) - bare.time_in(*names):.2f}" for names in phases),
        f"{max(samples.memory_of(hook) - bare.memory_of(hook) for hook in HOOKS):.0f}",
    )


def measure(case: Case, seconds: int) -> tuple[list[str], list[str]]:
    """The case's rows in the two tables."""
    bare, ours, prolog = Samples(""), Samples(OURS), Samples("")
    run_rounds(case, seconds, [bare, ours], prolog)
    wall = row(
        case.name,
        str(len(ours.walls)),
        f"{median(bare.walls):.1f}",
        f"{median(ours.walls):.1f}",
        ratio(ours, bare, median),
        f"{median(prolog.walls) - median(bare.walls):.0f}",
    )
    return [wall], [hooks_row(case.name, ours, bare)]


def measure_beside(case: Case, seconds: int, line: str) -> tuple[list[str], list[str]]:
    """Likewise, with another line of plugstack.conf in the same rounds."""
    bare, ours, other = Samples(""), Samples(OURS), Samples(f"{line}\n")
    run_rounds(case, seconds, [bare, ours, other], None)
    walls = [
        row(
            f"{case.name}: {name}",
            str(len(ours.walls)),
            f"{average(bare.walls):.1f}",
            ratio(ours, bare, average),
            ratio(other, bare, average),
            ratio(ours, other, average),
        )
        for name, average in (("medians", median), ("trimmed means", trimmed_mean))
    ]
    return walls, [
        hooks_row(f"{case.name}: this", ours, bare),
        hooks_row(f"{case.name}: other", other, bare),
    ]


def write_torchrun() -> None:
    """conda's script. It ends before it imports PyTorch, whose seconds would drown our share."""
    TORCHRUN.write_text(
        "#!/bin/sh\n'''exec' /usr/bin/python3 \"$0\" \"$@\"\n' '''\nimport sys\nsys.exit()\n"
        "from torch.distributed.run import main\nsys.exit(main())\n"
    )
    TORCHRUN.chmod(0o755)


def write_hiding_script(script: Path, program: Path) -> None:
    """A script that sources a file cannot be seen through before launch."""
    script.write_text(f"#!/bin/sh\n. /dev/null\n{program}\n")
    script.chmod(0o755)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int, help="for each case")
    parser.add_argument("--beside", metavar="LINE", help="time that line of plugstack.conf too")
    parser.add_argument("--cases", metavar="REGEX", default="", help="only those with such a name")
    arguments = parser.parse_args()

    write_hiding_script(HIDDEN_TRUE, TRUE)
    write_torchrun()
    write_hiding_script(HIDDEN_MPICH, PROGRAMS / "hello-mpich")
    write_hiding_script(HIDDEN_APP, PROGRAMS / "watch" / "app-mpich")
    WRAPPED_MPICH.write_text(f"#!/bin/bash\nexport GPU=0\nexec {PROGRAMS}/hello-mpich\n")
    WRAPPED_MPICH.chmod(0o755)
    if arguments.beside:
        columns = ("This / without (95% interval)", "Other / without", "This / other")
    else:
        columns = ("With, ms", "Ratio (95% interval)", "Prolog adds, ms")
    hooks = table(
        "Launch", "srun", "slurmstepd", "First task", "All hooks", "Loading", "Memory, KiB"
    )
    print(*table("Launch", "Rounds", "Without, ms", *columns), sep="\n")
    for case in (case for case in CASES if re.search(arguments.cases, case.name)):
        if not case.program.exists():
            print(row(case.name, "skipped: it needs micromamba"))
            continue
        if arguments.beside:
            walls, profiles = measure_beside(case, arguments.seconds, arguments.beside)
        else:
            walls, profiles = measure(case, arguments.seconds)
        print(*walls, sep="\n", flush=True)
        hooks += profiles
    print("", *hooks, "", sep="\n")


if __name__ == "__main__":
    main()
