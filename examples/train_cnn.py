"""Train a small convolutional classifier on made-up images, with Horovod and PyTorch.

Every weight takes part in every step, so the gradients are dense.

    mpirun -np 2 python train_cnn.py
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from training import make_parser, start, train

LEARNING_RATE = 0.05
CLASSES = 10
SIDE = 32


def stage(inputs: int, outputs: int) -> nn.Module:
    """Halves the image's sides. Unlike ReLU, GELU leaves no gradient at exactly zero."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel_size=3, stride=2, padding=1),
        nn.GroupNorm(8, outputs),
        nn.GELU(),
    )


def make_classifier() -> nn.Module:
    return nn.Sequential(
        stage(3, 64),
        stage(64, 128),
        stage(128, 256),
        stage(256, 512),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(512, CLASSES),
    )


def main() -> None:
    args = make_parser(__doc__, batch=16).parse_args()
    start(args.seed)
    model = make_classifier()
    colours = torch.randn(CLASSES, 3, 1, 1, generator=torch.Generator().manual_seed(args.seed))

    def next_loss() -> Tensor:
        labels = torch.randint(CLASSES, (args.batch,))
        images = colours[labels] + 0.5 * torch.randn(args.batch, 3, SIDE, SIDE)
        return nn.functional.cross_entropy(model(images), labels)

    train(model, next_loss, args.steps, LEARNING_RATE)


if __name__ == "__main__":
    main()
