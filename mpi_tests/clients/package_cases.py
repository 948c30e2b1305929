"""winnow.allreduce on NumPy arrays. Every rank checks its own results and counters."""

import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import mpi4py
import numpy as np
import winnow

mpi4py.rc.thread_level = "funneled"
from mpi4py import MPI  # noqa: E402

WORLD = MPI.COMM_WORLD
SHAPE = (3001, 24)
raises = np.testing.assert_raises_regex


def rows_of(rank):
    return np.random.default_rng(rank).random(SHAPE[0]) < 0.03


def terms(rank, dtype):
    values = np.random.default_rng(rank).integers(1, 200, SHAPE) * rows_of(rank)[:, None]
    return (values * (1 + 2j) if np.dtype(dtype).kind == "c" else values).astype(dtype)


def check_sum(dtype, comm=None, **hint):
    data = terms(WORLD.rank, dtype)
    before = winnow.counters()
    assert winnow.allreduce(data, comm, **hint) is data
    after = winnow.counters()

    ranks = [WORLD.rank] if comm == MPI.COMM_SELF else range(WORLD.size)
    np.testing.assert_array_equal(data, sum(terms(rank, dtype) for rank in ranks))
    assert after.calls_offloaded == before.calls_offloaded + 1
    assert after.bytes_reduced == before.bytes_reduced + data.nbytes


def check_sums():
    for dtype in "bBhHiIlLefdFD":
        check_sum(dtype)
        check_sum(dtype, blocks=rows_of(WORLD.rank))
    check_sum("f", MPI.COMM_SELF)

    live = np.flatnonzero(terms(WORLD.rank, "F")) // 7
    check_sum("F", blocks=np.isin(np.arange(-(-SHAPE[0] * SHAPE[1] // 7)), live), block_size=7)
    assert winnow.allreduce(np.array(1.5)) == 1.5 * WORLD.size
    assert winnow.allreduce(np.zeros((0, 3)), blocks=[]).shape == (0, 3)


def check_that_the_hint_is_used():
    """Puts non-zeros in unflagged blocks on purpose, to show that Winnow does not read them."""
    before = winnow.counters().bytes_nonzero
    winnow.allreduce(np.ones((64, 1024), "f"), blocks=np.arange(64) == 5)
    assert winnow.counters().bytes_nonzero - before == 4096


def foreign(array, **keys):
    """The interface may describe host memory too, so this much of it needs no GPU."""
    return SimpleNamespace(__cuda_array_interface__=array.__array_interface__ | keys)


def check_cuda_array_interface():
    for keys in ({}, {"stream": 1}, {"shape": (1, *SHAPE), "strides": (0, 8 * SHAPE[1], 8)}):
        data = terms(WORLD.rank, "F")
        winnow.allreduce(foreign(data, **keys))
        np.testing.assert_array_equal(data, sum(terms(rank, "F") for rank in range(WORLD.size)))
    raises(ValueError, "not C-contiguous", winnow.allreduce, foreign(data.T))
    raises(ValueError, "read-only", winnow.allreduce, foreign(np.frombuffer(bytes(8))))
    raises(ValueError, "mask", winnow.allreduce, foreign(data, mask=foreign(data)))
    raises(ValueError, "stream 0", winnow.allreduce, foreign(data, stream=0))
    raises(
        TypeError,
        "byte order",
        winnow.allreduce,
        foreign(data, typestr=data.dtype.newbyteorder().str),
    )


def check_refusals():
    data = np.zeros((4, 4))
    raises(TypeError, "not list", winnow.allreduce, [1.0])
    raises(TypeError, "does not add bool", winnow.allreduce, data > 0)
    raises(TypeError, "byte order", winnow.allreduce, data.astype(data.dtype.newbyteorder()))
    raises(ValueError, "not C-contiguous", winnow.allreduce, data.T)
    raises(ValueError, "read-only", winnow.allreduce, np.frombuffer(bytes(8)))
    raises(TypeError, "intracommunicator", winnow.allreduce, data, MPI.COMM_NULL)
    raises(TypeError, "one bool", winnow.allreduce, data, blocks=[0, 1, 2, 3])
    raises(ValueError, r"need \(4,\)", winnow.allreduce, data, blocks=[True])
    raises(ValueError, "at least 1", winnow.allreduce, data, blocks=[True], block_size=0)
    raises(ValueError, "without blocks", winnow.allreduce, data, block_size=4)
    raises(MPI.Exception, "(?i)count", winnow.allreduce, np.zeros(100 + WORLD.rank))
    with ThreadPoolExecutor() as pool:
        raises(winnow.Error, "main thread only", pool.submit(winnow.allreduce, data).result)


check_sums()
totals = winnow.counters()
assert totals.calls_passed == 0, totals
assert 0 < totals.bytes_sent < totals.bytes_dense_ring / 4, totals
check_that_the_hint_is_used()
check_cuda_array_interface()
check_refusals()
assert "torch" not in sys.modules
if WORLD.rank == 0:
    print("all checked")
