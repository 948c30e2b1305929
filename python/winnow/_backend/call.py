"""Turns each of torch's forms of a sum into one sum of flat buffers, and back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
import torch.distributed as dist
from torch.distributed._functional_collectives import AsyncCollectiveTensor

from winnow._buffer import TYPES

_OPS = dist.ReduceOp.RedOpType
_TYPES = {getattr(torch, name): TYPES[name] for name in TYPES if hasattr(torch, name)}


class Flat(NamedTuple):
    """`output` is `input` in an allreduce. `finish` moves the sum into the caller's tensors."""

    input: torch.Tensor
    output: torch.Tensor
    finish: Callable[[], None] | None

    @property
    def type_and_count(self) -> tuple[int, int]:
        kind, parts = _TYPES[self.input.dtype]
        return kind, self.input.numel() * parts


def _is_flat(tensors: Sequence[torch.Tensor]) -> bool:
    first = tensors[0]
    return len(tensors) == 1 and first.is_contiguous() and not (first.is_conj() or first.is_neg())


def _unwrap(tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
    return [one.trigger_wait() if type(one) is AsyncCollectiveTensor else one for one in tensors]


def _has_own_memory(tensor: torch.Tensor) -> bool:
    """A subclass such as FakeTensor or DTensor only stands for values that lie elsewhere."""
    dispatch = type(tensor).__torch_dispatch__
    return tensor.layout == torch.strided and dispatch is torch.Tensor.__torch_dispatch__


class Call:
    """An allreduce of `outputs`, or with `inputs` a reduce-scatter of each to one of those.

    An input is a tensor with a part for each of the `ranks`, or a list of those parts. `opts` are
    torch's options, or only the op.
    """

    def __init__(
        self, outputs: list[torch.Tensor], inputs: list[Any] | None, opts: Any, ranks: int
    ) -> None:
        op = getattr(opts, "reduceOp", opts)
        self.is_synchronous = not getattr(opts, "asyncOp", True)
        self.outputs = outputs = _unwrap(outputs)
        self.scatters = inputs is not None
        self.op = getattr(op, "op", op)
        self._factor = op.__getstate__()[1] if self.op == _OPS.PREMUL_SUM else None
        self._inputs = [_unwrap([one] if torch.is_tensor(one) else one) for one in inputs or []]
        self._ranks = ranks
        self.tensors = [*outputs, *(part for parts in self._inputs for part in parts)]
        self.count = sum(map(torch.numel, outputs)) * (ranks if self.scatters else 1)

    @property
    def is_plain_allreduce(self) -> bool:
        """Gloo gets others wrong, or lacks them."""
        is_contiguous = all(tensor.is_contiguous() for tensor in self.outputs)
        return not self.scatters and self.op == _OPS.SUM and is_contiguous

    def _has_equal_parts(self) -> bool:
        return len(self._inputs) == len(self.outputs) and all(
            [part.numel() for part in parts]
            in ([output.numel() * self._ranks], [output.numel()] * self._ranks)
            for output, parts in zip(self.outputs, self._inputs)
        )

    def obstacle(self) -> str | None:
        """The report's reason why this is no sum that Winnow can make, or None."""
        if self.op not in (_OPS.SUM, _OPS.AVG, _OPS.PREMUL_SUM):
            return "op"
        if not self.outputs or (self.scatters and not self._has_equal_parts()):
            return "arguments"
        dtype, device = self.outputs[0].dtype, self.outputs[0].device
        is_uniform = all(
            tensor.dtype == dtype and tensor.device == device and _has_own_memory(tensor)
            for tensor in self.tensors
        )
        return (
            None
            if is_uniform and dtype in _TYPES and device.type in ("cpu", "cuda")
            else "datatype"
        )

    def gather_input(self) -> torch.Tensor:
        """All of the input as one flat tensor, which is a view of the caller's if it can be."""
        sources = self.tensors[len(self.outputs) :] if self.scatters else self.outputs
        if _is_flat(sources):
            return sources[0].data.view(-1)
        if not self.scatters:
            return torch.cat([tensor.data.reshape(-1) for tensor in sources])
        rows = [
            torch.cat([part.data.reshape(-1) for part in parts]).view(self._ranks, output.numel())
            for output, parts in zip(self.outputs, self._inputs)
        ]
        return (torch.cat(rows, dim=1) if len(rows) > 1 else rows[0]).view(-1)

    def flatten(self, rank: int) -> Flat:
        """On a GPU, this queues its work on the current stream. An output may overlap the input
        only as this rank's own part of it; any other goes by way of a copy."""
        flat = self.gather_input()
        is_in_callers = _is_flat(self.outputs)

        # A sum of fp16 could overflow where its average does not, so that is scaled first.
        divides_first = self.op == _OPS.AVG and flat.dtype == torch.float16
        factor: Any = 1 / self._ranks if divides_first else self._factor
        if factor is not None:
            factor = factor.to(flat.device).reshape(()) if torch.is_tensor(factor) else factor
            flat = (flat.clone() if self.scatters else flat).mul_(factor)

        if self.scatters and is_in_callers:
            offset, size = self.outputs[0].data_ptr() - flat.data_ptr(), self.outputs[0].nbytes
            is_in_callers = offset == rank * size or not -size < offset < flat.nbytes

        if not self.scatters:
            output = flat
        elif is_in_callers:
            output = self.outputs[0].data.view(-1)
        else:
            output = flat.new_empty(flat.numel() // self._ranks)
        divides = self.op == _OPS.AVG and not divides_first

        def finish() -> None:
            if divides:
                is_whole = not (output.is_floating_point() or output.is_complex())
                output.div_(self._ranks, rounding_mode="trunc" if is_whole else None)
            if not is_in_callers:
                parts = output.split([tensor.numel() for tensor in self.outputs])
                for tensor, part in zip(self.outputs, parts):
                    tensor.data.copy_(part.view(tensor.shape))

        return Flat(flat, output, finish if divides or not is_in_callers else None)
