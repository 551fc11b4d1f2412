"""Sums a range over all ranks. Only rank 0 writes, so a farm that is joined loses results."""
import sys
import time

from mpi4py import MPI


def write_total(case: int) -> None:
    world = MPI.COMM_WORLD
    # Like real work, this outlasts the watcher's wait between two looks.
    time.sleep(0.15)
    total = world.reduce(sum(range(world.rank, 100 + case, world.size)))
    if world.rank == 0:
        with open(f"results/{case}", "a") as results:
            results.write(f"{total}\n")


if __name__ == "__main__":
    write_total(int(sys.argv[1]))
