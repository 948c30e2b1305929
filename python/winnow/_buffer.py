"""Describes the memory of an array or a tensor in the terms of winnow.h."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from winnow import _cuda

if TYPE_CHECKING:
    import torch

# Maps a type's name in NumPy and PyTorch to its winnow_type_t, and to the number of values of that
# type in one element.
TYPES = {
    "int8": (0, 1),
    "uint8": (0, 1),
    "int16": (1, 1),
    "uint16": (1, 1),
    "int32": (2, 1),
    "uint32": (2, 1),
    "int64": (3, 1),
    "uint64": (3, 1),
    "float32": (4, 1),
    "complex64": (4, 2),
    "float64": (5, 1),
    "complex128": (5, 2),
    "float16": (6, 1),
    "bfloat16": (7, 1),
}


class Buffer(NamedTuple):
    """Contiguous memory, on the host or a GPU. It does not keep its owner alive."""

    address: int
    shape: tuple[int, ...]
    type: int
    parts: int
    wait: Callable[[], None] | None = None  # returns when the values have been written

    @property
    def elements(self) -> int:
        return math.prod(self.shape)


def _type_named(name: str) -> tuple[int, int]:
    if name not in TYPES:
        raise TypeError(f"Winnow does not add {name}; it adds {', '.join(TYPES)}")
    return TYPES[name]


def check_tensor(tensor: torch.Tensor) -> None:
    """Raises an error unless the tensor is dense, and in host or CUDA memory."""
    if tensor.device.type not in ("cpu", "cuda"):
        raise ValueError(
            f"Winnow sums CPU and CUDA tensors, and this one is on {tensor.device}: move it"
        )
    if tensor.is_cuda and sys.modules["torch"].version.hip:
        raise ValueError("Winnow cannot read the memory of AMD's GPUs: move the tensor to the CPU")
    if str(tensor.layout) != "torch.strided":
        raise ValueError(
            f"Winnow finds the zeros in dense tensors, and this one is {tensor.layout}: call"
            " to_dense() on it, or, for a gradient, make the embedding with sparse=False"
        )


def _describe_tensor(tensor: torch.Tensor) -> Buffer:
    check_tensor(tensor)
    if not tensor.is_contiguous():
        raise ValueError("the tensor is not contiguous: sum the result of contiguous() instead")
    element = _type_named(str(tensor.dtype).removeprefix("torch."))
    wait = functools.partial(_cuda.wait_for_torch, tensor.device) if tensor.is_cuda else None
    return Buffer(tensor.data_ptr(), tuple(tensor.shape), *element, wait)


def _type_of(dtype: np.dtype[Any]) -> tuple[int, int]:
    if not dtype.isnative:
        raise TypeError(f"the array's byte order, {dtype.str}, is not this machine's")
    return _type_named(dtype.name)


def _check_writable(is_writable: bool) -> None:
    if not is_writable:
        raise ValueError("the array is read-only, and the sum is made in place: pass a copy")


def _describe_array(array: np.ndarray[Any, Any]) -> Buffer:
    if not array.flags.c_contiguous:
        raise ValueError("the array is not C-contiguous: sum numpy.ascontiguousarray() of it")
    _check_writable(array.flags.writeable)
    return Buffer(array.ctypes.data, array.shape, *_type_of(array.dtype))


def _is_c_contiguous(shape: tuple[int, ...], strides: tuple[int, ...] | None, size: int) -> bool:
    if strides is None or 0 in shape:
        return True
    return all(
        shape[axis] == 1 or stride == size * math.prod(shape[axis + 1 :])
        for axis, stride in enumerate(strides)
    )


def _describe_cuda_array(interface: Mapping[str, Any]) -> Buffer:
    address, is_read_only = interface["data"]
    shape, dtype = tuple(interface["shape"]), np.dtype(interface["typestr"])
    if not _is_c_contiguous(shape, interface.get("strides"), dtype.itemsize):
        raise ValueError("the array is not C-contiguous: sum a contiguous copy of it")
    if interface.get("mask") is not None:
        raise ValueError("the array has a mask: fill its masked elements with zeros instead")
    _check_writable(not is_read_only)

    stream = interface.get("stream")
    if stream == 0:
        raise ValueError("__cuda_array_interface__ forbids stream 0: give 1, the default stream")
    must_wait = stream not in (None, _cuda.LEGACY_STREAM) and 0 not in shape
    wait = (
        functools.partial(_cuda.wait_for_stream, interface["stream"], address)
        if must_wait
        else None
    )
    return Buffer(address, shape, *_type_of(dtype), wait)


def is_tensor(data: object) -> bool:
    # Importing torch is slow, and a caller that has a tensor has already imported it.
    return "torch" in sys.modules and isinstance(data, sys.modules["torch"].Tensor)


def describe(data: Any) -> Buffer:
    if isinstance(data, np.ndarray):
        return _describe_array(data)
    if is_tensor(data):
        return _describe_tensor(data)
    if (interface := getattr(data, "__cuda_array_interface__", None)) is not None:
        return _describe_cuda_array(interface)
    raise TypeError(
        "Winnow sums a NumPy array, a torch tensor or an object with __cuda_array_interface__,"
        f" not {type(data).__name__}"
    )
