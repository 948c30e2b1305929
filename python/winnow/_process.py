"""What holds for the whole process, whichever of Winnow's libraries it uses."""

from __future__ import annotations

import ctypes
from typing import NamedTuple

from winnow import _library, _team


class Counters(NamedTuple):
    """Totals for this process, in the order of winnow_counter_t."""

    calls_offloaded: int
    calls_passed: int  # calls passed on to the real MPI, gloo or NCCL
    bytes_reduced: int  # total size of the offloaded calls' buffers
    bytes_nonzero: int  # non-zero bytes in this rank's input to those calls
    bytes_sent: int  # bytes that this rank sent for those calls
    bytes_dense_ring: int  # bytes that a dense ring allreduce would have sent
    nanoseconds: int  # time spent in those calls


def _libraries() -> tuple[ctypes.CDLL | None, ctypes.CDLL | None]:
    """libwinnow and libwinnow-team. The first is searched for only if the second is not in use."""
    if _team.is_in_use():
        return _library.loaded(), _team.library()
    return _library.library(), None


def any_library() -> ctypes.CDLL:
    """For the functions that both libraries have."""
    return next(filter(None, _libraries()))


def counters() -> Counters:
    """Returns the totals so far, of MPI's sums and of the torch.distributed backend's alike."""
    with_mpi, with_teams = _libraries()
    return Counters._make(
        (with_mpi.winnow_counter(counter) if with_mpi else 0)
        + (with_teams.winnow_team_counter(counter) if with_teams else 0)
        for counter in range(len(Counters._fields))
    )


def version() -> str:
    """The version of the library, such as "0.2.0"."""
    return str(any_library().winnow_version(), "ascii")
