"""Measures the watcher's own CPU time and memory, and how short a program it still sees."""

import os
import subprocess
import time
from pathlib import Path

from launches import LAB, OURS, PROGRAMS, USER, row, table

HOME = LAB / "home"
APP = PROGRAMS / "watch" / "app-mpich"
ABORTS = PROGRAMS / "watch" / "app-openmpi"
UNRULY = PROGRAMS / "watch" / "unruly"
SETTLE_SECONDS = 2
MEASURED_SECONDS = 20
TRIES = 20

# Each is a shell script that outlives the measurement.
LOADS = {
    "A script that sleeps": "sleep 60",
    "A program that has mapped MPI and never starts it": f"{APP} sleep 60000",
    "Python that allocates": "python3 -c 'import time\n"
    "for kept in iter(lambda: bytes(1 << 20), 0): time.sleep(0.01)'",
    "A script that starts 50 commands a second": "while sleep 0.02; do :; done",
    "32 children": f"{UNRULY} children 32 60000",
    "3,000 children": f"{UNRULY} children 3000 60000",
    "100,000 mappings, or all that the kernel allows": f"{UNRULY} mappings 100000 60000",
}
BATCH_LOADS = {
    "A batch script whose srun sleeps": "srun sleep 60",
    "A batch script with 16 ranks under mpirun": "mpirun.openmpi --oversubscribe --bind-to none "
    f"-np 16 {ABORTS} init sleep 60000",
}
SIGHTINGS = {
    "MPICH singletons that end at once": f"{APP} init",
    "Open MPI 4 that aborts": f"{ABORTS} init",
    "MPICH singletons that end at once, after 3 s": f"sleep 3; {APP} init",
    "MPICH singletons that live 300 ms, after 3 s": f"sleep 3; {APP} init sleep 300",
    "Open MPI 4 that aborts, after 3 s": f"sleep 3; {ABORTS} init",
    "The same, after 3 s of short commands": "for i in {1..150}; do sleep 0.02; done; "
    f"{ABORTS} init",
}


def in_step(script: str, tasks: int) -> list[str]:
    return ["srun", "-N1", f"-n{tasks}", "bash", "-c", f". /dev/null; {script}"]


def start(command: list[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["timeout", "90", *command],
        env={"PATH": "/usr/bin:/bin", "SLURM_CONF": os.environ["SLURM_CONF"], "HOME": str(HOME)},
        user=USER,
        group=USER,
        extra_groups=[],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )


def cpu_ms(process: Path) -> float:
    return int((process / "schedstat").read_text().split()[0]) / 1e6


def memory_kib(process: Path, field: str) -> str:
    fields = dict(line.split(":") for line in (process / "status").read_text().splitlines())
    return fields[field].split()[0]


def measure_load(name: str, command: list[str]) -> str:
    step = start(command)
    time.sleep(SETTLE_SECONDS)
    found = subprocess.check_output(["pgrep", "-o", "-f", "/hpccheck-inspector$"], text=True)
    watcher = Path("/proc", found.strip())
    at_first = cpu_ms(watcher)
    time.sleep(MEASURED_SECONDS)
    rate = (cpu_ms(watcher) - at_first) / MEASURED_SECONDS
    memory = memory_kib(watcher, "VmRSS"), memory_kib(watcher, "VmHWM")
    subprocess.run(["scancel", "--user", str(USER)], check=True)
    step.communicate()
    while subprocess.check_output(["squeue", "-h"]):
        time.sleep(0.1)
    return row(name, f"{at_first:.0f}", f"{rate:.2f}", *memory)


def count_sightings(name: str, script: str) -> str:
    messages = (start(in_step(script, 2)).communicate()[1] for _ in range(TRIES))
    seen = sum(b"[pmi-mismatch]" in message for message in messages)
    return row(name, f"{seen} of {TRIES}")


def main() -> None:
    (LAB / "plugstack.conf").write_text(OURS)
    columns = ("CPU in the first 2 s, ms", "Then, ms a second", "Resident, KiB", "At most, KiB")
    print(*table("The task", *columns), sep="\n")
    for name, script in LOADS.items():
        print(measure_load(name, in_step(script, 1)), flush=True)
    for name, script in BATCH_LOADS.items():
        print(measure_load(name, ["sbatch", "-t2", "-oout", f"--wrap={script}"]), flush=True)
    print("", *table("Behind a script", "Explained"), sep="\n")
    for name, script in SIGHTINGS.items():
        print(count_sightings(name, script), flush=True)


if __name__ == "__main__":
    main()
