"""Train a matrix-factorisation recommender on made-up ratings, with Horovod and PyTorch.

A batch touches few rows of the user and item tables, so their gradients are mostly zero.

    mpirun -np 2 python train_embeddings.py
"""

from __future__ import annotations

import argparse
import hashlib
import statistics
import time
from collections.abc import Iterator

import horovod.torch as hvd
import torch
from torch import Tensor, nn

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


class Zipf:
    """Draws ids with a chance of 1 / (id + 1), as from a table sorted by popularity."""

    def __init__(self, size: int, generator: torch.Generator) -> None:
        self.cumulative = torch.arange(1, size + 1, dtype=torch.float64).reciprocal().cumsum(0)
        self.generator = generator

    def draw(self, count: int) -> Tensor:
        uniform = torch.rand(count, dtype=torch.float64, generator=self.generator)
        return torch.searchsorted(self.cumulative, uniform * self.cumulative[-1])


def batches(args: argparse.Namespace) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Yields this rank's users, items and ratings from 1 to 5, one batch a step."""
    generator = torch.Generator().manual_seed(args.seed * hvd.size() + hvd.rank())
    user_ids, item_ids = Zipf(args.users, generator), Zipf(args.items, generator)
    for _ in range(args.steps):
        users, items = user_ids.draw(args.batch), item_ids.draw(args.batch)
        yield users, items, (1 + users % 3 + items % 3).float()


def train(model: Recommender, args: argparse.Namespace) -> list[float]:
    """Returns the seconds that each step took."""
    optimizer = hvd.DistributedOptimizer(
        torch.optim.SGD(model.parameters(), lr=LEARNING_RATE),
        named_parameters=model.named_parameters(),
        sparse_as_dense=args.sparse_as_dense,
    )
    seconds = []
    for step, (users, items, ratings) in enumerate(batches(args), start=1):
        start = time.perf_counter()
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(users, items), ratings)
        loss.backward()
        optimizer.step()
        seconds.append(time.perf_counter() - start)
        if hvd.rank() == 0 and (step in (1, args.steps) or step % 10 == 0):
            print(f"step {step}: loss {loss.item():.4f}", flush=True)
    return seconds


def digest(model: nn.Module) -> str:
    """Equal weights give equal digests: adding zero turns -0.0 into +0.0."""
    sha = hashlib.sha256()
    for table in model.parameters():
        sha.update((table.detach() + 0.0).numpy().tobytes())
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
    parser.add_argument("--users", type=positive, default=138493, help="rows of the user table")
    parser.add_argument("--items", type=positive, default=26744, help="rows of the item table")
    parser.add_argument("--width", type=positive, default=64, help="floats in a row")
    parser.add_argument("--batch", type=positive, default=1024, help="ratings a rank and step")
    parser.add_argument("--steps", type=positive, default=50, help="training steps")
    parser.add_argument("--seed", type=int, default=1, help="seed of the weights and ratings")
    parser.add_argument(
        "--sparse", action="store_true", help="use sparse gradients, which Horovod gathers"
    )
    parser.add_argument(
        "--sparse-as-dense",
        action="store_true",
        help="use sparse gradients, and have Horovod make them dense and sum them",
    )
    return parser.parse_args()


def main() -> None:
    args = parse_args()
    hvd.init()
    torch.set_num_threads(1)  # the ranks share the host's cores
    torch.manual_seed(args.seed)
    model = Recommender(args.users, args.items, args.width, args.sparse or args.sparse_as_dense)
    hvd.broadcast_parameters(model.state_dict(), root_rank=0)

    seconds = train(model, args)
    if hvd.rank() == 0:
        print(f"step: {1e3 * statistics.median(seconds):.2f} ms, weights: {digest(model)}")
    hvd.shutdown()


if __name__ == "__main__":
    main()
