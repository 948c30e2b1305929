"""Times the winnow backend and NCCL in turn, on CUDA tensors. Run it under torchrun.

Rank 0 prints a line for each case: its name, and the median milliseconds of NCCL and of Winnow.
The models have random weights, and the shapes of two well-known ones.
"""

from __future__ import annotations

import functools
import statistics
import time
from collections.abc import Callable

import torch
import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

Step = Callable[[], object]


class Transformer(nn.Module):
    def __init__(self, words: int, width: int, layers: int, is_tied: bool) -> None:
        super().__init__()
        layer = nn.TransformerEncoderLayer(width, 12, 4 * width, batch_first=True)
        self.table = nn.Embedding(words, width)
        self.body = nn.TransformerEncoder(layer, layers)
        self.head = nn.Linear(width, words if is_tied else 16, bias=False)
        if is_tied:
            self.head.weight = self.table.weight

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.head(self.body(self.table(ids))).logsumexp(-1).mean()


def sum_of(size: int, density: float, group: dist.ProcessGroup | None) -> Step:
    """Runs of 256 floats are filled. The time includes a copy of the input."""
    values = torch.randn(size // 1024, 256, device="cuda")
    values *= torch.rand(len(values), 1, device="cuda") < density
    buffer = torch.empty_like(values)
    return lambda: dist.all_reduce(buffer.copy_(values), group=group)


def training_step(shape: tuple[int, int, int, bool], group: dist.ProcessGroup | None) -> Step:
    model = DistributedDataParallel(Transformer(*shape).cuda(), process_group=group)
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-5, fused=True)

    def step() -> None:
        optimizer.zero_grad()
        model(torch.randint(shape[0], (8, 32), device="cuda")).backward()
        optimizer.step()

    return step


CASES: dict[str, tuple[Callable[[dist.ProcessGroup | None], Step], int]] = {
    "A sum of 4 KiB": (functools.partial(sum_of, 4 << 10, 1), 60),
    "128 MiB, 1% non-zero": (functools.partial(sum_of, 128 << 20, 0.01), 4),
    "128 MiB, dense": (functools.partial(sum_of, 128 << 20, 1), 4),
    "A DDP step, shaped like multilingual MiniLM": (
        functools.partial(training_step, (250037, 384, 12, False)),
        5,
    ),
    "A DDP step, shaped like DistilGPT2": (
        functools.partial(training_step, (50257, 768, 6, True)),
        5,
    ),
}


def milliseconds(step: Step) -> float:
    torch.cuda.synchronize()
    dist.barrier()
    start = time.perf_counter()
    step()
    torch.cuda.synchronize()
    return 1e3 * (time.perf_counter() - start)


def main() -> None:
    dist.init_process_group("winnow")
    torch.manual_seed(dist.get_rank())
    groups = [dist.new_group(backend="nccl"), None]
    for name, (make, rounds) in CASES.items():
        steps = [make(group) for group in groups]
        times = [[milliseconds(step) for step in steps] for _ in range(2 + rounds)][2:]
        if dist.get_rank() == 0:
            medians = map(statistics.median, zip(*times, strict=True))
            print("result:", name, *medians, sep="\t", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
