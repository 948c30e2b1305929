"""The package's use of mpi4py, which is imported late because importing it starts MPI."""

from __future__ import annotations

from typing import TYPE_CHECKING

from winnow._library import Error

if TYPE_CHECKING:
    from mpi4py import MPI


def communicator(comm: MPI.Intracomm | None) -> MPI.Intracomm:
    """Returns `comm`, or COMM_WORLD for None. Raises an error if this thread may not use it now."""
    from mpi4py import MPI

    if not MPI.Is_initialized() or MPI.Is_finalized():
        raise Error("MPI is not running: call Winnow between MPI.Init_thread and MPI.Finalize")
    if MPI.Query_thread() < MPI.THREAD_SERIALIZED and not MPI.Is_thread_main():
        raise Error(
            "MPI was started for its main thread only, and this is another: leave"
            " mpi4py.rc.thread_level at 'multiple'"
        )
    if comm is None:
        return MPI.COMM_WORLD
    if not isinstance(comm, MPI.Intracomm) or comm == MPI.COMM_NULL:
        raise TypeError(f"comm must be an mpi4py intracommunicator that is not null: {comm!r}")
    return comm


def handle_of(comm: MPI.Intracomm) -> int:
    from mpi4py import MPI

    return int(MPI._handleof(comm))  # the one spelling that mpi4py 3 and 4 share


def exception_for(code: int) -> Exception:
    from mpi4py import MPI

    exception: Exception = MPI.Exception(code)
    return exception
