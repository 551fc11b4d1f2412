"""Times `hpccheck check` on inputs of the usual size, and of ten times that."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

HPCCHECK = f"{os.environ['HPCCHECK_PREFIX']}/bin/hpccheck"
HELLO = Path(os.environ["PROGRAMS"]) / "hello-mpich"

Case = tuple[list[str], dict[str, str]]


def measure(arguments: list[str], env: dict[str, str]) -> tuple[float, int]:
    """The median wall time in milliseconds, and the peak memory in KiB."""
    command = [HPCCHECK, "check", "--mpi=pmi2", *arguments]
    times = []
    for _ in range(31):
        start = time.perf_counter()
        output = subprocess.run(command, env=env, capture_output=True, check=True).stdout
        times.append((time.perf_counter() - start) * 1000)
    if b"runtime:  MPICH" not in output:
        raise SystemExit(f"the program was not identified: {output!r}")
    peak = subprocess.run(
        ["/usr/bin/time", "-f%M", *command], env=env, capture_output=True, check=True
    )
    return statistics.median(times), int(peak.stderr)


def link_hello(output: Path, *flags: str) -> None:
    source = Path(__file__).parents[1] / "programs" / "hello.c"
    subprocess.run(["mpicc.mpich", "-o", output, source, "-Wl,--no-as-needed", *flags], check=True)


def libraries(scratch: Path, count: int) -> Case:
    subprocess.run(["cc", "-shared", "-o", scratch / "empty.so", "-xc", "/dev/null"], check=True)
    for number in range(count):
        shutil.copy(scratch / "empty.so", scratch / f"lib{number}.so")
    link_hello(
        scratch / "app", f"-L{scratch}", f"-Wl,-rpath,{scratch}", *(f"-l{n}" for n in range(count))
    )
    return [str(scratch / "app")], {}


def directories(scratch: Path, count: int) -> Case:
    paths = [scratch / f"directory{number}" for number in range(count)]
    for path in paths:
        path.mkdir()
    return [str(HELLO)], {"LD_LIBRARY_PATH": ":".join(map(str, paths))}


def both(scratch: Path, count: int) -> Case:
    return libraries(scratch, count)[0], directories(scratch, count * 3 // 10)[1]


def variables(_: Path, count: int) -> Case:
    return [str(HELLO)], {f"VARIABLE_{number}": "x" * 40 for number in range(count)}


def executable(scratch: Path, megabytes: int) -> Case:
    (scratch / "data.s").write_text(
        f'.section .rodata\n.zero {megabytes * 1000000}\n.section .note.GNU-stack,"",@progbits\n'
    )
    link_hello(scratch / "app", str(scratch / "data.s"))
    return [str(scratch / "app")], {}


def nodes(_: Path, count: int) -> Case:
    return [f"-N{count}", f"-n{count * 128}", "-m", "cyclic", str(HELLO)], {}


def main() -> None:
    base_time, base_memory = measure([str(HELLO)], {})
    print(f"On a plain MPICH program it takes {base_time:.1f} ms and {base_memory} KiB.\n")
    print("| Input | Sizes | Added time, ms | Added memory, KiB |\n|---|---|---|---|")
    for name, make, usual in [
        ("libraries", libraries, 100),
        ("LD_LIBRARY_PATH entries", directories, 30),
        ("libraries, with 3 entries for every 10", both, 100),
        ("variables", variables, 1000),
        ("executable, MB", executable, 200),
        ("nodes of 128 cyclic tasks", nodes, 1000),
    ]:
        results = []
        for size in (usual, usual * 10):
            with tempfile.TemporaryDirectory() as scratch:
                results.append(measure(*make(Path(scratch), size)))
        times = " / ".join(f"{result[0] - base_time:.1f}" for result in results)
        memory = " / ".join(str(result[1] - base_memory) for result in results)
        print(f"| {name} | {usual} / {usual * 10} | {times} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
