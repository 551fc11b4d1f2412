"""Times launches with and without the plugin, in turn, on the lab's cluster."""

import os
import random
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

LAB = Path(os.environ["LAB"])
PROGRAMS = Path(os.environ["PROGRAMS"])
PLUGIN = f"optional {os.environ['HPCCHECK_PREFIX']}/lib/slurm/spank_hpccheck.so\n"
PROLOG = Path(__file__).with_name("prolog.sh")
LAPS = LAB / "home" / "laps"
USER = 42420

CASES = [
    ("serial, 1 task", ["-n1"], Path("/bin/true")),
    ("serial, 32 tasks", ["-N1", "-n32"], Path("/bin/true")),
    ("MPICH, 2 tasks", ["-N1", "-n2", "--mpi=pmi2"], PROGRAMS / "hello-mpich"),
    ("Open MPI, 2 tasks", ["-N1", "-n2", "--mpi=pmix"], PROGRAMS / "hello-openmpi"),
    ("MPICH 4.1.2 (51 MB), 2 tasks", ["-N1", "-n2", "--mpi=pmi2"], PROGRAMS / "bench-large-mpi"),
]


def launch(plugstack: str, options: list[str], program: Path) -> float:
    """Returns srun's wall time in milliseconds."""
    (LAB / "plugstack.conf").write_text(plugstack)
    env = {
        "PATH": "/usr/bin:/bin",
        "SLURM_CONF": os.environ["SLURM_CONF"],
        "HOME": str(LAB / "home"),
    }
    env["BENCH_PROGRAM"] = str(program)
    # Lets the last job finish, at a random phase of Slurm's own polling.
    time.sleep(random.uniform(0.02, 0.04))
    start = time.perf_counter()
    done = subprocess.run(
        ["srun", *options, program],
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


def ratio_interval(above: list[float], below: list[float]) -> tuple[float, float]:
    """The 95% bootstrap interval of the ratio of the medians."""
    ratios = sorted(
        statistics.median(random.choices(above, k=len(above)))
        / statistics.median(random.choices(below, k=len(below)))
        for _ in range(1000)
    )
    return ratios[25], ratios[974]


def compare_launches(options: list[str], program: Path, rounds: int) -> str:
    variants = [("without", "", []), ("with", PLUGIN, [])]
    times = defaultdict(list)
    for number in range(rounds):
        prolog = [("prolog", "", [f"--task-prolog={PROLOG}"])] if number % 5 == 0 else []
        for name, plugstack, more in random.sample(variants, 2) + prolog:
            times[name].append(launch(plugstack, options + more, program))
    without, with_plugin, prolog = (
        statistics.median(times[n]) for n in ("without", "with", "prolog")
    )
    low, high = ratio_interval(times["with"], times["without"])
    return (
        f"{without:.1f} | {with_plugin:.1f} | {with_plugin / without:.3f} ({low:.3f}-{high:.3f}) | "
        f"{prolog - without:.1f}"
    )


def time_hooks(
    plugin: str, options: list[str], program: Path, rounds: int
) -> tuple[float, dict[str, float]]:
    """The median time in all hooks in milliseconds, and each process's memory in KiB."""
    stack = f"optional {PROGRAMS}/stopwatch.so start\n{plugin}"
    stack += f"optional {PROGRAMS}/stopwatch-again.so {LAPS}\n"
    totals = []
    memory = defaultdict(list)
    for _ in range(rounds):
        LAPS.write_text("")
        LAPS.chmod(0o666)
        launch(stack, options, program)
        laps = [line.split() for line in LAPS.read_text().splitlines()]
        totals.append(sum(int(lap[1]) for lap in laps) / 1e6)
        for process, kib in {lap[0]: int(lap[2]) for lap in laps}.items():
            memory[process].append(kib)
    return statistics.median(totals), {name: statistics.median(kib) for name, kib in memory.items()}


def main() -> None:
    rounds = int(sys.argv[1])
    print(
        "| Launch | Without, ms | With, ms | Ratio (95%) | TaskProlog adds, ms "
        "| In our hooks, ms | Memory, KiB |"
    )
    print("|---|---|---|---|---|---|---|")
    for name, options, program in CASES:
        if not program.exists():
            print(f"| {name} | skipped: it needs micromamba |")
            continue
        launch(PLUGIN, options, program)
        walls = compare_launches(
            options, program, rounds if program.name == "true" else rounds // 3
        )
        hooks, memory = time_hooks(PLUGIN, options, program, max(rounds // 10, 5))
        _, baseline = time_hooks("", options, program, 5)
        added = max(memory[process] - baseline[process] for process in memory)
        print(f"| {name} | {walls} | {hooks:.2f} | +{added:.0f} |", flush=True)


if __name__ == "__main__":
    main()
