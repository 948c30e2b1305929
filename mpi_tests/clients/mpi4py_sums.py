"""An mpi4py program that knows nothing of Winnow. It prints what it loaded and its sums' count."""

import ctypes
from pathlib import Path

import mpi4py
import numpy as np
from mpi4py import MPI

COUNT = 100_003
WORLD = MPI.COMM_WORLD


def terms(rank, dtype):
    """Small whole numbers, whose sum is exact in any order."""
    random = np.random.default_rng(rank)
    return (random.integers(1, 9, COUNT) * (random.random(COUNT) < 0.02)).astype(dtype)


def check_sums(comm, world_ranks, dtype):
    wanted = sum(terms(rank, dtype) for rank in world_ranks)
    mine, result = terms(WORLD.rank, dtype), np.ones(COUNT, dtype)
    comm.Allreduce(mine, result)
    np.testing.assert_array_equal(result, wanted)
    comm.Allreduce(MPI.IN_PLACE, mine)
    np.testing.assert_array_equal(mine, wanted)
    return 2


def ucx_version():
    maps = Path("/proc/self/maps").read_text().split()
    (path,) = {word for word in maps if "/libucp.so" in word}
    function = ctypes.CDLL(path).ucp_get_version_string
    function.restype = ctypes.c_char_p
    return function().decode()


def main():
    everyone = range(WORLD.size)
    sums = sum(check_sums(WORLD, everyone, dtype) for dtype in "bhilfdFD")
    reverse = WORLD.Split(0, -WORLD.rank)
    sums += check_sums(reverse, everyone, "f")
    reverse.Free()

    greatest = terms(WORLD.rank, "d")
    WORLD.Allreduce(MPI.IN_PLACE, greatest, MPI.MAX)
    np.testing.assert_array_equal(greatest, np.max([terms(rank, "d") for rank in everyone], axis=0))
    if WORLD.rank == 0:
        print(f"mpi4py {mpi4py.__version__}, UCX {ucx_version()}")
        print(f"calls: {sums} eligible, 1 ineligible, 0 refused")


main()
