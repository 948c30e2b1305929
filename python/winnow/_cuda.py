"""Waits for the work that produces a buffer on a GPU.

The library orders a sum only after the legacy default stream and the streams that block on it.
PyTorch's and CuPy's streams need not be among those, so the package waits for them itself.
"""

from __future__ import annotations

import ctypes
import functools
import sys
from typing import TYPE_CHECKING

from winnow._library import Error

if TYPE_CHECKING:
    import torch

LEGACY_STREAM = 1
_ATTRIBUTE_CONTEXT = 1


@functools.cache
def _driver() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError as cause:
        raise Error(f"the array names a CUDA stream, but there is no driver: {cause}") from None


def _call(name: str, *arguments: object) -> None:
    result = getattr(_driver(), name)(*arguments)
    if result != 0:
        text = ctypes.c_char_p()
        _driver().cuGetErrorString(result, ctypes.byref(text))
        cause = (text.value or b"unknown error").decode()
        raise Error(f"cannot wait for the array's stream: {name}: {cause} (CUDA error {result})")


def wait_for_stream(stream: int, address: int) -> None:
    """Waits for a stream that __cuda_array_interface__ gave for the memory at `address`."""
    # The handle of the per-thread stream names a different stream in each context, so make the
    # memory's context current. Memory from a pool has no context, and then the caller's is used.
    context = ctypes.c_void_p()
    pointer = ctypes.c_uint64(address)
    _call("cuPointerGetAttribute", ctypes.byref(context), _ATTRIBUTE_CONTEXT, pointer)
    if context:
        _call("cuCtxPushCurrent_v2", context)
    try:
        _call("cuStreamSynchronize", ctypes.c_void_p(stream))
    finally:
        if context:
            _call("cuCtxPopCurrent_v2", ctypes.byref(context))


def wait_for_torch(device: torch.device) -> None:
    """Waits for what is queued so far on this thread's current stream of `device`."""
    cuda = sys.modules["torch"].cuda
    with cuda.device(device):
        cuda.current_stream().record_event().synchronize()
