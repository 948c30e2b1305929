"""Describes the memory of an array or a tensor in the terms of winnow.h."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    import torch

# NumPy's and PyTorch's name for a type: its winnow_type_t, and how many of those make an element.
_TYPES = {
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
    """Contiguous host memory. It does not keep its owner alive."""

    address: int
    shape: tuple[int, ...]
    type: int
    parts: int

    @property
    def elements(self) -> int:
        return math.prod(self.shape)


def _type_named(name: str) -> tuple[int, int]:
    if name not in _TYPES:
        raise TypeError(f"Winnow does not add {name}; it adds {', '.join(_TYPES)}")
    return _TYPES[name]


def check_tensor(tensor: torch.Tensor) -> None:
    """Raises an error unless the tensor's values lie plainly in host memory."""
    if tensor.device.type != "cpu":
        raise ValueError(
            f"Winnow sums tensors in host memory only, and this one is on {tensor.device}:"
            " move it to the CPU, or use NCCL"
        )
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
    return Buffer(tensor.data_ptr(), tuple(tensor.shape), *element)


def _describe_array(array: np.ndarray[Any, Any]) -> Buffer:
    if not array.flags.c_contiguous:
        raise ValueError("the array is not C-contiguous: sum numpy.ascontiguousarray() of it")
    if not array.flags.writeable:
        raise ValueError("the array is read-only, and the sum is made in place: pass a copy")
    if not array.dtype.isnative:
        raise TypeError(f"the array's byte order, {array.dtype.str}, is not this machine's")
    return Buffer(array.ctypes.data, array.shape, *_type_named(array.dtype.name))


def describe(data: object) -> Buffer:
    if isinstance(data, np.ndarray):
        return _describe_array(data)
    # Whoever has a tensor has imported torch, and nobody else should wait for that.
    if "torch" in sys.modules and isinstance(data, sys.modules["torch"].Tensor):
        return _describe_tensor(data)
    raise TypeError(f"Winnow sums a NumPy array or a torch tensor, not {type(data).__name__}")
