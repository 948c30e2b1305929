"""The lossy sparsifiers for winnow.torch.register, and the residuals that they hold back."""

from __future__ import annotations

import abc
import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import nn

from winnow import _error_feedback
from winnow._library import Method, SparsifyOptions

BLOCK_SIZE = 64


def _shaped_like(flat: torch.Tensor, parameter: torch.Tensor) -> torch.Tensor:
    """In a bucket, a gradient has its parameter's strides, unless those leave gaps."""
    if torch.empty_like(parameter, device="meta").stride() == parameter.stride():
        return flat.as_strided(parameter.shape, parameter.stride())
    return flat.view(parameter.shape)


def _zeros_for(data: torch.Tensor) -> torch.Tensor:
    return torch.zeros_like(data, dtype=torch.promote_types(data.dtype, torch.float32))


class Sparsifier(abc.ABC):
    """Chooses the blocks of each bucket to send, and keeps what this rank has not sent yet.

    Each model needs its own. Residuals are kept by parameter, because DDP moves parameters between
    buckets after the first step. Each is a view of a flat tensor that matches its current bucket.
    """

    def __init__(self, block_size: int) -> None:
        self.block_size = operator.index(block_size)
        if not 1 <= self.block_size <= 2**42:
            raise ValueError(f"block_size is {block_size}, and must be 1 to 2**42")
        self._names: dict[torch.Tensor, str] = {}
        self._residuals: dict[str, torch.Tensor] = {}
        self._buckets: dict[tuple[str, ...], torch.Tensor] = {}
        self._calls = 0

    def state_dict(self) -> dict[str, Any]:
        """A copy of this rank's state. Its "residuals" are tensors, by their parameters' names."""
        residuals = {name: residual.clone() for name, residual in self._residuals.items()}
        return {"residuals": residuals, "calls": self._calls}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Restores what state_dict gave on this rank. Call it after register."""
        if not self._names:
            raise ValueError("pass the sparsifier to winnow.torch.register before loading it")
        saved, calls = state["residuals"], operator.index(state["calls"])
        for name in sorted(saved.keys() | self._residuals.keys()):
            if name not in saved or name not in self._residuals:
                raise ValueError(f"the state is another model's: only one of them has {name}")
            if saved[name].shape != self._residuals[name].shape:
                raise ValueError(f"the state is another model's: {name} has another shape")
        for name, residual in self._residuals.items():
            residual.copy_(saved[name])
        self._calls = calls

    @abc.abstractmethod
    def _options(self, blocks: int) -> SparsifyOptions: ...

    def _bind(self, module: nn.Module) -> None:
        if self._names:
            raise ValueError("the sparsifier holds another model's residuals: make one for each")
        trained = {value: name for name, value in module.named_parameters() if value.requires_grad}
        for parameter, name in trained.items():
            if not parameter.is_floating_point():
                raise TypeError(f"{name} is {parameter.dtype}, and only real floats are sparsified")
        self._names = trained
        self._residuals = {name: _zeros_for(parameter) for parameter, name in trained.items()}

    def _residual_for(self, data: torch.Tensor, parameters: Sequence[torch.Tensor]) -> torch.Tensor:
        names = tuple(self._names[parameter] for parameter in parameters)
        if names not in self._buckets:
            flat, start = _zeros_for(data), 0
            for parameter in parameters:
                name, end = self._names[parameter], start + parameter.numel()
                view = _shaped_like(flat[start:end], parameter)
                self._residuals[name], start = view.copy_(self._residuals[name]), end
            moved = set(names)
            self._buckets = {
                others: old for others, old in self._buckets.items() if moved.isdisjoint(others)
            }
            self._buckets[names] = flat
        return self._buckets[names]

    def _apply(self, data: torch.Tensor, parameters: Sequence[torch.Tensor]) -> torch.Tensor:
        """Sparsifies the bucket of the gradients of `parameters`, and returns the blocks kept."""
        options = self._options(_error_feedback.count_blocks(data.numel(), self.block_size))
        self._calls += 1
        step = (
            _error_feedback.step_in_torch
            if data.is_cuda and data.numel() > 0
            else _error_feedback.step_in_library
        )
        return step(data, self._residual_for(data, parameters), options)


def _checked_fraction(fraction: float) -> float:
    if not 0 < fraction <= 1:
        raise ValueError(f"fraction is {fraction}, and must be over 0 and at most 1")
    return float(fraction)


def _blocks_to_keep(fraction: float, blocks: int) -> int:
    """Keeps at least one block, since a small bucket would otherwise never be sent."""
    return max(1, round(fraction * blocks))


class TopK(Sparsifier):
    """Sends the `fraction` of each bucket's blocks that have the largest norms."""

    def __init__(self, fraction: float, *, block_size: int = BLOCK_SIZE) -> None:
        super().__init__(block_size)
        self.fraction = _checked_fraction(fraction)

    def _options(self, blocks: int) -> SparsifyOptions:
        return SparsifyOptions(
            Method.TOP_K, self.block_size, k=_blocks_to_keep(self.fraction, blocks)
        )


class RandomK(Sparsifier):
    """Sends a random `fraction` of each bucket's blocks. Ranks with the same `seed` pick alike."""

    def __init__(self, fraction: float, *, seed: int = 0, block_size: int = BLOCK_SIZE) -> None:
        super().__init__(block_size)
        self.fraction = _checked_fraction(fraction)
        self.seed = operator.index(seed)

    def _options(self, blocks: int) -> SparsifyOptions:
        k = _blocks_to_keep(self.fraction, blocks)
        return SparsifyOptions(Method.RANDOM_K, self.block_size, k, 0, self.seed, self._calls)


class Threshold(Sparsifier):
    """Sends a block if any magnitude in it, divided by the number of ranks, exceeds `value`."""

    def __init__(self, value: float, *, block_size: int = BLOCK_SIZE) -> None:
        super().__init__(block_size)
        if math.isnan(value) or value < 0:
            raise ValueError(f"the threshold is {value}, and must be 0 or more")
        self.value = float(value)

    def _options(self, blocks: int) -> SparsifyOptions:
        return SparsifyOptions(Method.ABOVE, self.block_size, threshold=self.value)
