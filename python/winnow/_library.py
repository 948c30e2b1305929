"""Finds Winnow's libraries, and declares the functions of winnow.h."""

from __future__ import annotations

import ctypes
import enum
import functools
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

SONAME = "libwinnow.so.0"

# This does not start with WINNOW_, because the library warns of such names that it does not know.
PATH_VARIABLE = "LIBWINNOW_PATH"

BUNDLE = Path(__file__).with_name("lib")  # only a wheel has it

UNAVAILABLE = -1

Prototypes = dict[str, tuple[Any, tuple[Any, ...]]]


class Error(RuntimeError):
    """The library is missing, or the job was started in a way that it cannot serve."""


class Blocks(ctypes.Structure):
    """winnow_blocks_t"""

    _fields_ = (("bitmap", ctypes.c_void_p), ("block_size", ctypes.c_size_t))


class Method(enum.IntEnum):
    """winnow_method_t"""

    TOP_K = 0
    RANDOM_K = 1
    ABOVE = 2


class SparsifyOptions(ctypes.Structure):
    """winnow_sparsify_options_t"""

    _fields_ = (
        ("method", ctypes.c_int),
        ("block_size", ctypes.c_size_t),
        ("k", ctypes.c_size_t),
        ("threshold", ctypes.c_double),
        ("seed", ctypes.c_uint64),
        ("step", ctypes.c_uint64),
    )


COMMON_PROTOTYPES: Prototypes = {
    "winnow_sparsify": (
        ctypes.c_int64,
        (
            ctypes.c_void_p,
            ctypes.c_void_p,
            ctypes.c_size_t,
            ctypes.c_int,
            ctypes.POINTER(SparsifyOptions),
            ctypes.c_void_p,
        ),
    ),
    "winnow_version": (ctypes.c_char_p, ()),
}

_PROTOTYPES: Prototypes = COMMON_PROTOTYPES | {
    # An MPI_Comm is a pointer or an int, and the library takes either as one word.
    "winnow_allreduce": (
        ctypes.c_int,
        (
            ctypes.c_void_p,
            ctypes.c_void_p,
            ctypes.c_size_t,
            ctypes.c_int,
            ctypes.POINTER(Blocks),
            ctypes.c_void_p,
        ),
    ),
    "winnow_counter": (ctypes.c_uint64, (ctypes.c_int,)),
}

_library: ctypes.CDLL | None = None


def _output_of(*command: str) -> str:
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
        ).stdout
    except OSError:
        return ""


def _ask_pkg_config() -> str | None:
    directory = _output_of("pkg-config", "--variable=libdir", "winnow").strip()
    return os.path.join(directory, SONAME) if directory else None


def _ask_command() -> str | None:
    facts = (line.partition(": ") for line in _output_of("winnow", "info").splitlines())
    return next((value for name, _, value in facts if name == "library"), None)


def _open(path: str, prototypes: Prototypes, mode: int = os.RTLD_LOCAL) -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(path, mode)
        for name, (result, arguments) in prototypes.items():
            function = getattr(library, name)
            function.restype, function.argtypes = result, arguments
    except (OSError, AttributeError) as cause:
        raise Error(f"cannot load Winnow from {path}: {cause}") from None
    return library


def _open_resident() -> ctypes.CDLL | None:
    try:
        return _open(SONAME, _PROTOTYPES, os.RTLD_NOLOAD)
    except Error:
        return None


def _search(open_: Callable[[str], ctypes.CDLL]) -> ctypes.CDLL:
    places: dict[str, Callable[[], str | None]] = {
        "pkg-config": _ask_pkg_config,
        "the winnow command on PATH": _ask_command,
        "the loader's path": lambda: SONAME,
    }
    failures = ""
    for place, ask in places.items():
        path = ask()
        try:
            if path is not None:
                return open_(path)
            failures += f"\n  {place}: no answer"
        except Error as failure:
            failures += f"\n  {place}: {failure}"
    raise Error(
        f"cannot find libwinnow.so. Install Winnow, then start the job with `winnow run --`, or set"
        f" {PATH_VARIABLE} to the file on every rank. Tried:{failures}"
    )


def load(path: str | os.PathLike[str] | None = None) -> None:
    """Loads libwinnow.so now, from `path` if given. Otherwise it is loaded when first needed.

    A copy that is already in the process, such as a preloaded one, is always the one used: a
    second would have its own connections and counters.
    """
    global _library  # noqa: PLW0603

    if _library is None:
        chosen = os.environ.get(PATH_VARIABLE) if path is None else os.fspath(path)
        open_ = functools.partial(_open, prototypes=_PROTOTYPES)
        _library = _open_resident() or (open_(chosen) if chosen else _search(open_))


def library() -> ctypes.CDLL:
    load()
    assert _library is not None
    return _library


def loaded() -> ctypes.CDLL | None:
    """libwinnow.so, if it is already in the process."""
    return _library or _open_resident()


def open_companion(soname: str, prototypes: Prototypes) -> ctypes.CDLL:
    """Opens a library that lies beside libwinnow.so, or in the wheel. PATH_VARIABLE comes first."""

    def open_beside(path: str) -> ctypes.CDLL:
        return _open(os.path.join(os.path.dirname(path), soname), prototypes)

    if chosen := os.environ.get(PATH_VARIABLE):
        return open_beside(chosen)
    return open_beside(str(BUNDLE / soname)) if BUNDLE.exists() else _search(open_beside)
