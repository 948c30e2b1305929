"""Train a matrix-factorisation recommender on made-up ratings, with PyTorch's DDP.

A batch touches few rows of the user and item tables, so their gradients are mostly zero.

    torchrun --nproc-per-node 2 train_ddp.py --backend winnow [--device cuda]
    mpirun -np 2 python train_ddp.py --hook winnow
"""

from __future__ import annotations

import argparse
import hashlib
import os
import statistics
import time
from collections.abc import Iterator

import torch
import torch.distributed as dist
import winnow.torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

LEARNING_RATE = 0.5


class Recommender(nn.Module):
    """Predicts a rating as the dot product of a user's row and an item's."""

    def __init__(self, users: int, items: int, width: int, sparse: bool) -> None:
        super().__init__()
        self.users = nn.Embedding(users, width, sparse=sparse)
        self.items = nn.Embedding(items, width, sparse=sparse)
        for table in self.parameters():
            nn.init.normal_(table, mean=width**-0.5, std=0.1 * width**-0.5)

    def forward(self, users: Tensor, items: Tensor) -> Tensor:
        return (self.users(users) * self.items(items)).sum(dim=1)


def zipf_ids(size: int, args: argparse.Namespace, generator: torch.Generator) -> Tensor:
    """One row of ids a step. An id's chance is 1 / (id + 1), as in a table sorted by popularity."""
    chances = torch.arange(1, size + 1, dtype=torch.float64).reciprocal()
    ids = torch.multinomial(chances, args.steps * args.batch, replacement=True, generator=generator)
    return ids.view(args.steps, args.batch)


def batches(args: argparse.Namespace) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Yields this rank's users, items and ratings from 1 to 5, one batch a step."""
    generator = torch.Generator().manual_seed(args.seed * dist.get_world_size() + dist.get_rank())
    users, items = zipf_ids(args.users, args, generator), zipf_ids(args.items, args, generator)
    ratings = (1 + users % 3 + items % 3).float()
    users, items, ratings = (part.to(args.device) for part in (users, items, ratings))
    for step in range(args.steps):
        yield users[step], items[step], ratings[step]


def choose_gpu() -> None:
    """The ranks of a host take its GPUs in turn, and share them if there are too few."""
    names = ("LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID")
    rank = next((int(os.environ[name]) for name in names if name in os.environ), 0)
    torch.cuda.set_device(rank % torch.cuda.device_count())


def now(device: str) -> float:
    """The time, once the device has done all that it was given."""
    if device == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter()


def train(model: nn.Module, args: argparse.Namespace) -> list[float]:
    """Returns the seconds that each step took."""
    optimizer = torch.optim.SGD(model.parameters(), lr=LEARNING_RATE)
    seconds = []
    for step, (users, items, ratings) in enumerate(batches(args), start=1):
        start = now(args.device)
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(users, items), ratings)
        loss.backward()
        optimizer.step()
        seconds.append(now(args.device) - start)
        if dist.get_rank() == 0 and (step in (1, args.steps) or step % 10 == 0):
            print(f"step {step}: loss {loss.item():.4f}", flush=True)
    return seconds


def digest(model: nn.Module) -> str:
    """Equal weights give equal digests: adding zero turns -0.0 into +0.0."""
    sha = hashlib.sha256()
    for table in model.parameters():
        sha.update((table.detach() + 0.0).cpu().numpy().tobytes())
    return sha.hexdigest()[:16]


def positive(text: str) -> int:
    value = int(text)
    if value < 1:
        raise argparse.ArgumentTypeError(f"{text} is less than 1")
    return value


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__.splitlines()[0], formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--backend", help="under torchrun: winnow, gloo or nccl")
    parser.add_argument(
        "--hook", choices=("winnow", "gloo"), default="winnow", help="under mpirun: who averages"
    )
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu", help="where to train")
    parser.add_argument("--users", type=positive, default=138493, help="rows of the user table")
    parser.add_argument("--items", type=positive, default=26744, help="rows of the item table")
    parser.add_argument("--width", type=positive, default=64, help="floats in a row")
    parser.add_argument("--batch", type=positive, default=1024, help="ratings a rank and step")
    parser.add_argument("--steps", type=positive, default=50, help="training steps")
    parser.add_argument("--seed", type=int, default=1, help="seed of the weights and ratings")
    parser.add_argument("--sparse", action="store_true", help="use sparse gradients; needs gloo")
    args = parser.parse_args()
    args.hook = None if args.backend else args.hook
    if args.sparse and args.hook == "winnow":
        parser.error("--sparse needs --hook gloo")
    if args.device == "cuda" and not torch.cuda.is_available():
        parser.error("--device cuda needs a GPU, and a PyTorch that was built with CUDA")
    return args


def main() -> None:
    args = parse_args()
    if args.backend:
        dist.init_process_group(args.backend)
    else:
        winnow.torch.init_process_group()
    torch.set_num_threads(1)  # the ranks share the host's cores
    torch.manual_seed(args.seed)
    if args.device == "cuda":
        choose_gpu()
    recommender = Recommender(args.users, args.items, args.width, args.sparse)
    model = DistributedDataParallel(recommender.to(args.device))
    if args.hook == "winnow":
        winnow.torch.register(model)

    seconds = train(model, args)
    if dist.get_rank() == 0:
        if "winnow" in (args.hook, dist.get_backend()):
            totals = winnow.counters()
            print(
                f"offloaded {totals.calls_offloaded} calls, and sent {totals.bytes_sent} bytes"
                f" where a ring sends {totals.bytes_dense_ring}"
            )
        print(f"step: {1e3 * statistics.median(seconds):.2f} ms, weights: {digest(model)}")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
