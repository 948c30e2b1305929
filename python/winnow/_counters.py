"""The library's running totals."""

from typing import NamedTuple

from winnow._library import library


class Counters(NamedTuple):
    """Totals for this process, in the order of winnow_counter_t."""

    calls_offloaded: int
    calls_passed: int  # calls passed on to the real MPI
    bytes_reduced: int  # total size of the offloaded calls' buffers
    bytes_nonzero: int  # non-zero bytes in this rank's input to those calls
    bytes_sent: int  # bytes that this rank sent for those calls
    bytes_dense_ring: int  # bytes that a dense ring allreduce would have sent
    nanoseconds: int  # time spent in those calls


def counters() -> Counters:
    """Returns the totals so far. If Winnow is preloaded, they include MPI_Allreduce calls."""
    return Counters._make(map(library().winnow_counter, range(len(Counters._fields))))
