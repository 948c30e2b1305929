"""One step of error feedback on a flat tensor.

step_in_library calls winnow_sparsify, and step_in_torch does the same with torch's operations, for
a GPU. Both change `data` and `residual` in place, and return whether each block was kept.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import torch

from winnow._buffer import describe
from winnow._library import Error, Method, SparsifyOptions
from winnow._process import any_library


def count_blocks(elements: int, block_size: int) -> int:
    return -(-elements // block_size)


def step_in_library(
    data: torch.Tensor, residual: torch.Tensor, options: SparsifyOptions
) -> torch.Tensor:
    buffer = describe(data)
    blocks = count_blocks(buffer.elements, options.block_size)
    bitmap = np.empty(count_blocks(blocks, 8), np.uint8)
    kept = any_library().winnow_sparsify(
        buffer.address,
        residual.data_ptr(),
        buffer.elements,
        buffer.type,
        options,
        bitmap.ctypes.data,
    )
    if kept < 0:
        raise Error("winnow_sparsify failed; standard error says why")
    return torch.from_numpy(np.unpackbits(bitmap, count=blocks, bitorder="little").view(np.bool_))


def _mix_bits(bits: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    scrambled: np.ndarray[Any, Any] = bits ^ bits >> np.uint64(31)
    return scrambled


def _draw(blocks: int, options: SparsifyOptions) -> torch.Tensor:
    """Draws blocks as the library does, so that ranks on GPUs and on CPUs keep the same ones."""
    origin = _mix_bits(_mix_bits(np.array([options.seed], np.uint64)) + np.uint64(options.step))
    draws = _mix_bits(origin + np.arange(blocks, dtype=np.uint64))
    return torch.from_numpy(np.argpartition(~draws, options.k - 1)[: options.k])


def _choose(rows: torch.Tensor, options: SparsifyOptions) -> torch.Tensor:
    peaks = rows.abs().amax(dim=1).double()
    kept = ~peaks.isfinite()
    if options.method == Method.ABOVE:
        return kept | (peaks > options.threshold)
    if options.method == Method.RANDOM_K:
        return kept.index_fill_(0, _draw(len(rows), options).to(rows.device), True)
    squares = rows.to(torch.float64, copy=True).square_().sum(dim=1)
    order = squares.masked_fill_(kept, torch.inf).argsort(descending=True, stable=True)
    return kept.index_fill_(0, order[: options.k], True)


def step_in_torch(
    data: torch.Tensor, residual: torch.Tensor, options: SparsifyOptions
) -> torch.Tensor:
    count = data.numel()
    size = min(options.block_size, count)
    rows = torch.nn.functional.pad(residual.add_(data), (0, -count % size)).view(-1, size)
    kept = _choose(rows, options)

    sent = rows.where(kept[:, None], 0).view(-1)[:count]
    is_finite, most = sent.isfinite(), torch.finfo(data.dtype).max
    data.copy_(sent.clamp(-most, most).where(is_finite, sent))
    residual.sub_(data).masked_fill_(~is_finite, 0)
    return kept
