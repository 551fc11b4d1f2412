"""Times launches with and without the plugin, in turn, on the lab's cluster."""

import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median, quantiles

LAB = Path(os.environ["LAB"])
PROGRAMS = Path(os.environ["PROGRAMS"])
PLUGIN = f"optional {os.environ['HPCCHECK_PREFIX']}/lib/slurm/spank_hpccheck.so\n"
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


TRUE = Path("/bin/true")
CASES = [
    Case("`true`, 1 task", "-n1", TRUE),
    Case("The same, with no file to read", "-n1 --hpccheck=program=/none", TRUE),
    Case("`true`, 32 tasks", "-N1 -n32", TRUE),
    Case("Open MPI, 2 tasks", "-N1 -n2 --mpi=pmix", PROGRAMS / "hello-openmpi"),
    Case("MPICH, 2 tasks", "-N1 -n2 --mpi=pmi2", PROGRAMS / "hello-mpich"),
    Case("MPICH with a 51 MB libmpi, 2 tasks", "-N1 -n2 --mpi=pmi2", PROGRAMS / "bench-large-mpi"),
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
    options = [o for o in case.options.split() if PLUGIN in plugstack or "--hpccheck" not in o]
    env = {
        "PATH": "/usr/bin:/bin",
        "SLURM_CONF": os.environ["SLURM_CONF"],
        "HOME": str(LAB / "home"),
        "BENCH_PROGRAM": str(case.program),
    }
    # Lets the last job finish, at a random phase of Slurm's own polling.
    time.sleep(random.uniform(0.02, 0.04))
    start = time.perf_counter()
    done = subprocess.run(
        ["srun", *options, *more, case.program],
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
        laps.times[phase] += int(nanoseconds) / 1e6
        laps.memory[phase] = int(kib)
    return laps


def ratio_interval(above: list[float], below: list[float]) -> tuple[float, float]:
    """The 95% bootstrap interval of the ratio of the medians, keeping each round's pair."""
    pairs = list(zip(above, below))
    ratios = []
    for _ in range(1000):
        tops, bottoms = zip(*random.choices(pairs, k=len(pairs)))
        ratios.append(median(tops) / median(bottoms))
    cuts = quantiles(ratios, n=40)
    return cuts[0], cuts[-1]


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def table(*headings: str) -> list[str]:
    return [row(*headings), "|" + "---|" * len(headings)]


def measure(case: Case, seconds: int) -> tuple[str, str]:
    """The case's rows in the two tables."""
    bare, ours = Samples(""), Samples(PLUGIN)
    prologs = []
    launch(PLUGIN, case)
    end = time.monotonic() + seconds
    while time.monotonic() < end or len(ours.walls) < FEWEST_ROUNDS:
        for samples in random.sample([bare, ours], 2):
            samples.walls.append(launch(samples.plugstack, case))
        if len(ours.walls) % ROUNDS_PER_EXTRA == 0:
            prologs.append(launch("", case, f"--task-prolog={PROLOG}"))
            for samples in random.sample([bare, ours], 2):
                samples.laps.append(launch_between_stopwatches(samples.plugstack, case))

    without, with_plugin = median(bare.walls), median(ours.walls)
    low, high = ratio_interval(ours.walls, bare.walls)
    phases = [*((hook,) for hook in HOOKS), HOOKS, ("loading",)]
    return row(
        case.name,
        str(len(ours.walls)),
        f"{without:.1f}",
        f"{with_plugin:.1f}",
        f"{with_plugin / without:.3f} ({low:.3f}-{high:.3f})",
        f"{median(prologs) - without:.0f}",
    ), row(
        case.name,
        *(f"{ours.time_in(*names) - bare.time_in(*names):.2f}" for names in phases),
        f"{max(ours.memory_of(hook) - bare.memory_of(hook) for hook in HOOKS):.0f}",
    )


def main() -> None:
    walls = table(
        "Launch", "Rounds", "Without, ms", "With, ms", "Ratio (95% interval)", "Prolog adds, ms"
    )
    hooks = table(
        "Launch", "srun", "slurmstepd", "First task", "All hooks", "Loading", "Memory, KiB"
    )
    print(*walls, sep="\n")
    for case in CASES:
        if not case.program.exists():
            print(row(case.name, "skipped: it needs micromamba"))
            continue
        wall, profile = measure(case, int(sys.argv[1]))
        print(wall, flush=True)
        hooks.append(profile)
    print("", *hooks, "", sep="\n")


if __name__ == "__main__":
    main()
