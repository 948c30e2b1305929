"""A program written for release 0.1.0 of the Python package. Rank 0 prints what it sees."""

import zlib

import numpy as np
import winnow
from mpi4py import MPI

WORLD = MPI.COMM_WORLD
INTEGERS = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "float32", "float64", "complex64", "complex128"]


def show(label, value):
    if WORLD.rank == 0:
        print(f"{label}: {value}")


def digest(array):
    return f"{zlib.crc32(array.tobytes()):08x}"


def error_of(*arguments, **options):
    try:
        winnow.allreduce(*arguments, **options)
    except (TypeError, ValueError) as error:
        return type(error).__name__
    return None


winnow.load(path=None)
show("the version has a dot", "." in winnow.version())
show("Error is a RuntimeError", issubclass(winnow.Error, RuntimeError))

numbers = np.arange(3000) * (37 + WORLD.rank) % 1009
for name in INTEGERS + FLOATS:
    data = (numbers if name in INTEGERS else numbers / 7).astype(name)
    show(name, (winnow.allreduce(data) is data, digest(data)))

table = np.zeros((64, 128), np.float32)
table[WORLD.rank :: 16] = 1.5 + WORLD.rank
rows = table.any(axis=1)
show("by rows", digest(winnow.allreduce(table.copy(), WORLD, blocks=rows)))
flat = winnow.allreduce(data=table.flatten(), comm=WORLD.Dup(), blocks=rows, block_size=128)
show("by blocks", digest(flat))

show("a list", error_of([1.0]))
show("a strided array", error_of(table[:, ::2]))
show("too few flags", error_of(table, blocks=rows[1:]))

totals = winnow.counters()
show("counters are Counters", isinstance(totals, winnow.Counters))
show("their first fields", totals._fields[:7])
show("calls", (totals.calls_offloaded, totals.calls_passed))
show("bytes", (totals.bytes_reduced, totals.bytes_dense_ring))
show("the others count", min(totals.bytes_nonzero, totals.bytes_sent, totals.nanoseconds) > 0)
