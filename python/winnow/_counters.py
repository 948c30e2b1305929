"""The library's running totals."""

from typing import NamedTuple

from winnow._library import library


class Counters(NamedTuple):
    """Totals for this process, in the order of winnow_counter_t."""

    calls_offloaded: int
    calls_passed: int  # to the real MPI
    bytes_reduced: int  # the sizes of the offloaded calls
    bytes_nonzero: int  # in this rank's input to them
    bytes_sent: int  # by this rank for them
    bytes_dense_ring: int  # what a ring would have sent
    nanoseconds: int  # spent in them


def counters() -> Counters:
    """The totals so far. Under the preload they cover MPI_Allreduce too."""
    return Counters._make(map(library().winnow_counter, range(len(Counters._fields))))
