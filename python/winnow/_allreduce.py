"""winnow_allreduce, for arrays and tensors."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from winnow import _mpi
from winnow._buffer import Buffer, describe, is_tensor
from winnow._library import UNAVAILABLE, Blocks, Error, library

if TYPE_CHECKING:
    from mpi4py import MPI
    from numpy.typing import ArrayLike

Data = TypeVar("Data")


class _Hint(Blocks):
    """A winnow_blocks_t that owns its bitmap."""

    def __init__(self, flags: np.ndarray[Any, Any], block_size: int) -> None:
        self._bits = np.packbits(flags, bitorder="little")
        super().__init__(self._bits.ctypes.data, block_size)


def _on_host(blocks: Any) -> np.ndarray[Any, Any]:
    return np.asarray(blocks.cpu() if is_tensor(blocks) else blocks)


def _hint_for(buffer: Buffer, blocks: ArrayLike | None, block_size: int | None) -> _Hint | None:
    if blocks is None:
        if block_size is not None:
            raise ValueError("block_size was given without blocks")
        return None
    if buffer.elements == 0:
        return None

    size = math.prod(buffer.shape[1:]) if block_size is None else operator.index(block_size)
    if size < 1:
        raise ValueError(f"block_size is {size}, and must be at least 1")
    flags = _on_host(blocks)
    if flags.dtype != np.bool_:
        raise TypeError(f"blocks must hold one bool for each block, not {flags.dtype}")
    needed = -(-buffer.elements // size)
    if flags.shape != (needed,):
        raise ValueError(
            f"blocks has shape {flags.shape}, but {buffer.elements} elements in blocks of {size}"
            f" need ({needed},)"
        )
    return _Hint(flags, min(size, buffer.elements) * buffer.parts)


def allreduce(
    data: Data,
    comm: MPI.Intracomm | None = None,
    *,
    blocks: ArrayLike | None = None,
    block_size: int | None = None,
) -> Data:
    """Replaces `data` with its sum over the ranks of `comm`, and returns it.

    `data` is a NumPy array, a CPU or CUDA tensor, or an object with __cuda_array_interface__. It
    is contiguous, and of the same size and type on every rank. `comm` is MPI.COMM_WORLD unless
    given.

    On a GPU, the sum follows the work on torch's current stream, or on the stream that the
    interface names, and is complete on return.

    `blocks` saves the scan for zeros. It has one bool for each row of `data`, or for each
    `block_size` elements. False promises that this rank's block is all +0.
    """
    buffer = describe(data)
    hint = _hint_for(buffer, blocks, block_size)
    handle = _mpi.handle_of(_mpi.communicator(comm))
    if buffer.wait is not None:
        buffer.wait()
    status = library().winnow_allreduce(
        buffer.address, buffer.address, buffer.elements * buffer.parts, buffer.type, hint, handle
    )
    if status == UNAVAILABLE:
        raise Error("Winnow was not built for the MPI that mpi4py uses; standard error says more")
    if status != 0:
        raise _mpi.exception_for(status)
    return data
