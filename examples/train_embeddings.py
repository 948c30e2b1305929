"""Train a matrix-factorisation recommender on made-up ratings, with Horovod and PyTorch.

A batch touches few rows of the user and item tables, so their gradients are mostly zero.

    mpirun -np 2 python train_embeddings.py
"""

from __future__ import annotations

import argparse

from torch import Tensor, nn
from training import Zipf, make_parser, positive, start, train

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


def parse_args() -> argparse.Namespace:
    parser = make_parser(__doc__, batch=1024)
    parser.add_argument("--users", type=positive, default=138493, help="rows of the user table")
    parser.add_argument("--items", type=positive, default=26744, help="rows of the item table")
    parser.add_argument("--width", type=positive, default=64, help="floats in a row")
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
    start(args.seed)
    model = Recommender(args.users, args.items, args.width, args.sparse or args.sparse_as_dense)
    user_ids, item_ids = Zipf(args.users), Zipf(args.items)

    def next_loss() -> Tensor:
        users, items = user_ids.draw(args.batch), item_ids.draw(args.batch)
        ratings = (1 + users % 3 + items % 3).float()
        return nn.functional.mse_loss(model(users, items), ratings)

    train(model, next_loss, args.steps, LEARNING_RATE, args.sparse_as_dense)


if __name__ == "__main__":
    main()
