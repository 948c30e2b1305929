"""Train a classifier of handwritten digits with DDP: exactly, and then with block top-k.

Every run has the same initial weights, batches and settings. The 1,797 images come with
scikit-learn. They are the test set of "Optical Recognition of Handwritten Digits", by E. Alpaydin
and C. Kaynak, in the UCI Machine Learning Repository.

    torchrun --nproc-per-node 2 train_digits.py [--csv curves.csv]
"""

from __future__ import annotations

import argparse
import csv
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
import torch.distributed as dist
import winnow.torch
from sklearn.datasets import load_digits
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

HELD_OUT = 450
PIXELS, CLASSES, FULL_INK = 64, 10, 16


class Digits(NamedTuple):
    images: Tensor
    labels: Tensor


class Point(NamedTuple):
    run: str
    step: int
    seconds: float  # of training, without the evaluations
    loss: float  # on the whole training set
    accuracy: float  # on the held-out images
    bytes_sent: int  # by this rank


def load() -> tuple[Digits, Digits]:
    """The images to train on, and those held out."""
    pixels, classes = load_digits(return_X_y=True)
    order = torch.randperm(len(classes), generator=torch.Generator().manual_seed(0))
    images, labels = torch.tensor(pixels / FULL_INK).float()[order], torch.tensor(classes)[order]
    return (
        Digits(images[HELD_OUT:], labels[HELD_OUT:]),
        Digits(images[:HELD_OUT], labels[:HELD_OUT]),
    )


def classifier(width: int) -> nn.Module:
    """Far wider than digits need, so that a step's gradients take longer to send than to find."""
    layers: list[nn.Module] = []
    for inputs in (PIXELS, width, width):
        linear = nn.Linear(inputs, width)
        nn.init.kaiming_normal_(linear.weight, nonlinearity="relu")
        layers += [linear, nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(width, CLASSES))


def batches(data: Digits, args: argparse.Namespace) -> Iterator[Digits]:
    """All ranks draw one sample a step, and each takes its share."""
    generator = torch.Generator().manual_seed(args.seed)
    for _ in range(args.steps):
        shape = (dist.get_world_size(), args.batch)
        mine = torch.randint(len(data.labels), shape, generator=generator)[dist.get_rank()]
        yield Digits(data.images[mine], data.labels[mine])


@torch.no_grad()
def evaluate(model: nn.Module, training: Digits, held_out: Digits) -> tuple[float, float]:
    loss = nn.functional.cross_entropy(model(training.images), training.labels)
    hits = model(held_out.images).argmax(dim=1) == held_out.labels
    dist.barrier()  # so that no rank counts another's evaluation as training
    return loss.item(), hits.float().mean().item()


def train(fraction: float, data: tuple[Digits, Digits], args: argparse.Namespace) -> list[Point]:
    torch.manual_seed(args.seed)
    model = DistributedDataParallel(classifier(args.width), gradient_as_bucket_view=True)
    winnow.torch.register(model, sparsify=None if fraction == 1 else winnow.torch.TopK(fraction))
    optimizer = torch.optim.SGD(model.parameters(), lr=args.rate)

    run = "lossless" if fraction == 1 else f"top {100 * fraction:g}%"
    seconds, sent_before = 0.0, winnow.counters().bytes_sent
    loss, accuracy = evaluate(model.module, *data)
    curve = [Point(run, 0, seconds, loss, accuracy, 0)]
    for step, batch in enumerate(batches(data[0], args), start=1):
        start = time.perf_counter()
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(batch.images), batch.labels).backward()
        optimizer.step()
        seconds += time.perf_counter() - start
        if step % args.every == 0 or step == args.steps:
            sent = winnow.counters().bytes_sent - sent_before
            loss, accuracy = evaluate(model.module, *data)
            curve.append(Point(run, step, seconds, loss, accuracy, sent))
    return curve


def write(points: list[Point], path: Path) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(Point._fields)
        for point in points:
            writer.writerow(f"{item:.5g}" if isinstance(item, float) else item for item in point)


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__.splitlines()[0], formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "--keep", type=float, nargs="+", default=[1, 0.1, 0.01], help="fractions to keep, up to 1"
    )
    parser.add_argument("--width", type=int, default=1024, help="units in a hidden layer")
    parser.add_argument("--batch", type=int, default=16, help="images a rank and step")
    parser.add_argument("--steps", type=int, default=500, help="training steps a run")
    parser.add_argument("--every", type=int, default=20, help="steps between evaluations")
    parser.add_argument("--rate", type=float, default=0.05, help="learning rate")
    parser.add_argument("--seed", type=int, default=1, help="seed of the weights and batches")
    parser.add_argument("--csv", type=Path, help="where to write the curves")
    args = parser.parse_args()
    if min(args.width, args.batch, args.steps, args.every) < 1:
        parser.error("--width, --batch, --steps and --every must be at least 1")
    if not all(0 < fraction <= 1 for fraction in args.keep):
        parser.error("--keep takes fractions over 0 and at most 1")
    return args


def main() -> None:
    args = parse_args()
    dist.init_process_group("winnow")
    torch.set_num_threads(1)  # the ranks share the host's cores
    data = load()
    points: list[Point] = []
    for fraction in args.keep:
        points += train(fraction, data, args)
        if dist.get_rank() == 0:
            last = points[-1]
            print(
                f"{last.run}: {last.seconds:.1f} s, loss {last.loss:.4f}, held-out accuracy"
                f" {last.accuracy:.1%}, {last.bytes_sent / 1e6:.0f} MB sent",
                flush=True,
            )
    if args.csv and dist.get_rank() == 0:
        write(points, args.csv)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
