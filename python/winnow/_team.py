"""Teams and requests of winnow_team.h. Every call into the library releases the GIL."""

from __future__ import annotations

import ctypes
import enum
import functools
from collections.abc import Callable

from winnow import _library
from winnow._library import UNAVAILABLE, Error

SONAME = "libwinnow-team.so.0"
_IN_PROGRESS = 1

_Allgather = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p
)


class _Params(ctypes.Structure):
    """winnow_team_params_t"""

    _fields_ = (
        ("rank", ctypes.c_int),
        ("size", ctypes.c_int),
        ("allgather", _Allgather),
        ("argument", ctypes.c_void_p),
        ("timeout", ctypes.c_double),
    )


class Sum(ctypes.Structure):
    """winnow_sum_t"""

    _fields_ = (
        ("scatters", ctypes.c_int),
        ("type", ctypes.c_int),
        ("count", ctypes.c_size_t),
        ("input", ctypes.c_void_p),
        ("output", ctypes.c_void_p),
        ("blocks", ctypes.c_void_p),
        ("event", ctypes.c_void_p),
    )


class GpuSums(enum.IntEnum):
    """winnow_gpu_sums_t"""

    AUTO = 0
    WINNOW = 1
    NCCL = 2
    HYBRID = 3


class Policy(ctypes.Structure):
    """winnow_policy_t"""

    _fields_ = (
        ("is_disabled", ctypes.c_int),
        ("has_cuda", ctypes.c_int),
        ("min_bytes", ctypes.c_size_t),
        ("gpu_sums", ctypes.c_int),
    )


_Handle = ctypes.c_void_p
_PROTOTYPES: _library.Prototypes = _library.COMMON_PROTOTYPES | {
    "winnow_team_create": (ctypes.c_int, (ctypes.POINTER(_Params), ctypes.POINTER(_Handle))),
    "winnow_team_destroy": (None, (_Handle,)),
    "winnow_team_set_timeout": (ctypes.c_int, (_Handle, ctypes.c_double)),
    "winnow_team_post": (ctypes.c_int, (_Handle, ctypes.POINTER(Sum), ctypes.POINTER(_Handle))),
    "winnow_request_wait": (ctypes.c_int, (_Handle, ctypes.c_double)),
    "winnow_request_free": (None, (_Handle,)),
    "winnow_team_error": (ctypes.c_char_p, ()),
    "winnow_team_get_policy": (None, (ctypes.POINTER(Policy),)),
    "winnow_team_note_passed": (ctypes.c_int, (ctypes.c_char_p, ctypes.c_size_t)),
    "winnow_team_counter": (ctypes.c_uint64, (ctypes.c_int,)),
}


@functools.cache
def library() -> ctypes.CDLL:
    return _library.open_companion(SONAME, _PROTOTYPES)


def is_in_use() -> bool:
    """Whether the library has been loaded, or has come with the package."""
    return library.cache_info().currsize > 0 or (_library.BUNDLE / SONAME).exists()


def _check(result: int) -> int:
    if result < 0:
        raise Error(library().winnow_team_error().decode(errors="replace"))
    return result


def policy() -> Policy:
    result = Policy()
    library().winnow_team_get_policy(result)
    return result


def note_passed(reason: str, count: int) -> None:
    _check(library().winnow_team_note_passed(reason.encode(), count))


class Request:
    """A posted sum. It holds its `buffers`, and is not freed before the sum is complete."""

    def __init__(self, buffers: object) -> None:
        self._handle, self._buffers = _Handle(), buffers
        self._free = library().winnow_request_free

    def __del__(self) -> None:
        self._free(self._handle)

    def wait(self, seconds: float) -> bool:
        """Returns whether the sum is complete within that time. Raises Error if it has failed."""
        return _check(library().winnow_request_wait(self._handle, seconds)) != _IN_PROGRESS


class Team:
    def __init__(self, handle: _Handle) -> None:
        self._handle = handle

    @classmethod
    def create(
        cls, rank: int, size: int, allgather: Callable[[bytes], bytes], timeout: float
    ) -> Team | None:
        """Returns None, on all ranks alike, if they should sum by other means."""
        failures: list[BaseException] = []

        def gather(row: int, table: int, row_size: int, _: object) -> int:
            try:
                rows = allgather(ctypes.string_at(row, row_size))
                if len(rows) != size * row_size:
                    raise Error("the ranks are setting up different process groups")
                ctypes.memmove(table, rows, len(rows))
            except BaseException as failure:
                failures.append(failure)
            return len(failures)

        handle = _Handle()
        result = library().winnow_team_create(
            _Params(rank, size, _Allgather(gather), None, timeout), handle
        )
        if failures:
            raise failures[0]
        if result == UNAVAILABLE:
            return None
        _check(result)
        return cls(handle)

    def post(self, sum_: Sum, buffers: object) -> Request:
        if not self._handle:
            raise Error("the process group has been destroyed")
        request = Request(buffers)
        _check(library().winnow_team_post(self._handle, sum_, request._handle))
        return request

    def set_timeout(self, seconds: float) -> None:
        _check(library().winnow_team_set_timeout(self._handle, seconds))

    def destroy(self) -> None:
        handle, self._handle = self._handle, _Handle()
        library().winnow_team_destroy(handle)
