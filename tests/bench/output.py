"""Measures hpccheck diagnose on large files, and what reading costs at a batch job's end."""

import os
import random
import subprocess
import time
from pathlib import Path
from statistics import median

from launches import LAB, LAPS, OURS, PROGRAMS, USER, row, table

HOME = LAB / "home"
COMMAND = f"{os.environ['HPCCHECK_PREFIX']}/bin/hpccheck"
FILE_BYTES = 256 << 20
RUNS = 5
JOBS = 21
LINE = b"step 1200 of 50000: energy -1.234567e+05, residual 3.2e-09, not converged\n"
PIECES = {
    "A solver's log": LINE,
    "The same, with colours and CRLF": b"\x1b[32m" + LINE[:-1] + b"\x1b[0m\r\n",
    "A known text on every line": b"./a: error while loading shared libraries: liba.so\n",
    "Random bytes": b"log\n" + random.randbytes(1 << 20),
    "One endless line": LINE[:-1],
}
SCRIPTS = {
    "Nothing": "true",
    "50 KB": "head -c 50000 log",
    "50 KB, and then a hole of 100 GB": "head -c 50000 log; truncate -s 100G out",
}


def measure_diagnose(name: str, piece: bytes) -> str:
    path = HOME / "large"
    path.write_bytes(piece * (FILE_BYTES // len(piece)))
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        done = subprocess.run(["time", "-qf%M", COMMAND, "diagnose", path], capture_output=True)
        seconds.append(time.perf_counter() - start)
    speed = path.stat().st_size / median(seconds) / 1e6
    path.unlink()
    return row(name, f"{speed:.0f}", f"{int(done.stderr) / 1024:.1f}")


def end_of_job_ms(script: str) -> float:
    LAPS.write_text("")
    LAPS.chmod(0o666)
    subprocess.run(
        ["sbatch", "-Q", "-t1", "-oout", f"--wrap={script}; sleep 0.1"],
        env={"PATH": "/usr/bin:/bin", "SLURM_CONF": os.environ["SLURM_CONF"]},
        user=USER,
        group=USER,
        extra_groups=[],
        check=True,
    )
    while subprocess.check_output(["squeue", "-h"]):
        time.sleep(0.3)
    laps = [line.split() for line in LAPS.read_text().splitlines()]
    return sum(int(nanoseconds) for phase, nanoseconds, _ in laps if phase == "end") / 1e6


def main() -> None:
    print(*table("256 MiB of", "MB/s", "Memory, MiB"), sep="\n")
    for name, piece in PIECES.items():
        print(measure_diagnose(name, piece), flush=True)
    Path("log").write_bytes(LINE * 1000)
    (LAB / "plugstack.conf").write_text(
        f"optional {PROGRAMS}/stopwatch-start.so\n{OURS}"
        f"optional {PROGRAMS}/stopwatch-stop.so {LAPS}\n"
    )
    print("", *table("The script has printed", "hpccheck at its end, ms"), sep="\n")
    for name, script in SCRIPTS.items():
        print(row(name, f"{median(end_of_job_ms(script) for _ in range(JOBS)):.1f}"), flush=True)
    Path("out").unlink()


if __name__ == "__main__":
    main()
