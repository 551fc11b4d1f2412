"""Times `hpccheck check` on inputs of the usual size, and of ten times that."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

HPCCHECK = f"{os.environ['HPCCHECK_PREFIX']}/bin/hpccheck"
HELLO = Path(os.environ["PROGRAMS"]) / "hello-mpich"

Case = tuple[list[str], dict[str, str]]
PLAIN: Case = ([str(HELLO)], {})
ROUNDS = 51


def run(case: Case, *before: str) -> subprocess.CompletedProcess[bytes]:
    arguments, env = case
    command = [*before, HPCCHECK, "check", "--mpi=pmi2", *arguments]
    return subprocess.run(command, env=env, capture_output=True, check=True, timeout=60)


def wall_ms(case: Case) -> float:
    start = time.perf_counter()
    output = run(case).stdout
    elapsed = (time.perf_counter() - start) * 1000
    if b"runtime:  MPICH" not in output:
        raise SystemExit(f"the program was not identified: {output!r}")
    return elapsed


def peak_mib(case: Case) -> float:
    return int(run(case, "/usr/bin/time", "-f%M").stderr) / 1024


def added(measure: Callable[[Case], float], case: Case) -> float:
    """The median of what the case takes more than the plain program, run in turn with it."""
    return statistics.median(measure(case) - measure(PLAIN) for _ in range(ROUNDS))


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


def uneven_nodes(_: Path, count: int) -> Case:
    layout = ",".join(str(2 + node * 37 % 127) for node in range(count))
    return [f"--layout={layout}", str(HELLO)], {}


def uneven_cyclic_nodes(scratch: Path, count: int) -> Case:
    return ["-m", "cyclic", *uneven_nodes(scratch, count)[0]], {}


def main() -> None:
    plain = statistics.median(wall_ms(PLAIN) for _ in range(ROUNDS))
    print(f"On a plain MPICH program it takes {plain:.1f} ms and {peak_mib(PLAIN):.1f} MiB.\n")
    print("| Input | Sizes | Added time, ms | Added memory, MiB |\n|---|---|---|---|")
    for name, make, usual in [
        ("libraries", libraries, 100),
        ("LD_LIBRARY_PATH entries", directories, 30),
        ("libraries, with 3 entries for every 10", both, 100),
        ("variables", variables, 1000),
        ("executable, MB", executable, 200),
        ("nodes of 128 cyclic tasks", nodes, 1000),
        ("nodes of 2 to 128 tasks, in blocks", uneven_nodes, 1000),
        ("nodes of 2 to 128 tasks, cyclic", uneven_cyclic_nodes, 1000),
    ]:
        results = []
        for size in (usual, usual * 10):
            with tempfile.TemporaryDirectory() as scratch:
                case = make(Path(scratch), size)
                results.append((added(wall_ms, case), added(peak_mib, case)))
        times, memory = (" / ".join(f"{x:.1f}" for x in column) for column in zip(*results))
        print(f"| {name} | {usual} / {usual * 10} | {times} | {memory} |", flush=True)


if __name__ == "__main__":
    main()
