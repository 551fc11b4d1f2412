#!/usr/bin/python3
"""hello.c in Python."""
import sys

from mpi4py import MPI

sys.stdout.write(f"rank {MPI.COMM_WORLD.rank} of {MPI.COMM_WORLD.size}\n")
