"""The training loop, options and output that the Horovod examples share."""

from __future__ import annotations

import argparse
import ctypes
import hashlib
import os
import statistics
import time
from collections.abc import Callable

import horovod.torch as hvd
import torch
from torch import Tensor, nn

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from glibc's malloc.h


class Zipf:
    """Draws ids with a chance of 1 / (id + 1), as from a table sorted by popularity."""

    def __init__(self, size: int) -> None:
        self.cumulative = torch.arange(1, size + 1, dtype=torch.float64).reciprocal().cumsum(0)

    def draw(self, *shape: int) -> Tensor:
        uniform = torch.rand(shape, dtype=torch.float64)
        return torch.searchsorted(self.cumulative, uniform * self.cumulative[-1])


def positive(text: str) -> int:
    value = int(text)
    if value < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return value


def make_parser(description: str, batch: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description.splitlines()[0],
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("--batch", type=positive, default=batch, help="samples a rank and step")
    parser.add_argument("--steps", type=positive, default=50, help="training steps")
    parser.add_argument("--seed", type=int, default=1, help="seed of the weights and the data")
    return parser


def keep_freed_memory() -> None:
    """Gradients are allocated anew in each step. Left alone, glibc returns large blocks to the
    kernel, and every page of them faults again."""
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, -1)


def start(seed: int) -> None:
    # Fusion copies a tensor twice, which pays only for small ones.
    os.environ.setdefault("HOROVOD_FUSION_THRESHOLD", str(4 << 20))
    keep_freed_memory()
    hvd.init()
    torch.set_num_threads(1)  # the ranks share the host's cores
    torch.manual_seed(seed * hvd.size() + hvd.rank())


def digest(model: nn.Module) -> str:
    """Equal weights give equal digests: adding zero turns -0.0 into +0.0."""
    sha = hashlib.sha256()
    for weights in model.parameters():
        sha.update((weights.detach() + 0.0).numpy().tobytes())
    return sha.hexdigest()[:16]


def say(text: str) -> None:
    if hvd.rank() == 0:
        print(text, flush=True)


def train(
    model: nn.Module,
    next_loss: Callable[[], Tensor],
    steps: int,
    rate: float,
    sparse_as_dense: bool = False,
) -> None:
    """Trains by SGD, and prints the median step's time. `next_loss` runs the model on a batch."""
    hvd.broadcast_parameters(model.state_dict(), root_rank=0)
    # Averaging would cost one more pass over the gradients, so the rate is divided instead.
    optimizer = hvd.DistributedOptimizer(
        torch.optim.SGD(model.parameters(), lr=rate / hvd.size()),
        named_parameters=model.named_parameters(),
        op=hvd.Sum,
        sparse_as_dense=sparse_as_dense,
    )
    say(f"{sum(weights.numel() for weights in model.parameters())} parameters")
    seconds = []
    for step in range(1, steps + 1):
        begin = time.perf_counter()
        optimizer.zero_grad()
        loss = next_loss()
        loss.backward()
        optimizer.step()
        seconds.append(time.perf_counter() - begin)
        if step in (1, steps) or step % 10 == 0:
            say(f"step {step}: loss {loss.item():.4f}")
    say(f"step: {1e3 * statistics.median(seconds):.2f} ms, weights: {digest(model)}")
    hvd.shutdown()
