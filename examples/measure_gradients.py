"""Count the bytes that Winnow sends for the gradients of a pretrained CNN and a transformer.

Each rank makes one backward pass in fp32 on its own batch. The gradient is then rounded to each
type and summed. Exponents are coded only between hosts, so give each rank its own:

    mpirun -np 2 -H a,b -x WINNOW_LOSSLESS=1 python measure_gradients.py
"""

from __future__ import annotations

import argparse
from pydoc_data.topics import topics

import torch
import transformers
import winnow
from mpi4py import MPI
from sklearn.datasets import load_sample_image
from torch import Tensor, nn

CNN = "microsoft/resnet-50"
TRANSFORMER = "distilbert/distilgpt2"
PHOTOGRAPHS = {"china.jpg": 698, "flower.jpg": 985}  # ImageNet's nearest: palace and daisy
CROP = 224
TOKENS = 128
LOSS_SCALE = 65536.0  # where PyTorch's GradScaler starts
TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


def random_crop(name: str) -> Tensor:
    photograph = torch.tensor(load_sample_image(name))
    top, left = (int(torch.randint(side - CROP, ())) for side in photograph.shape[:2])
    return photograph[top : top + CROP, left : left + CROP]


def photographs(size: int) -> dict[str, Tensor]:
    """A batch of crops of the photographs that scikit-learn ships."""
    names = (list(PHOTOGRAPHS) * size)[:size]
    prepare = transformers.AutoImageProcessor.from_pretrained(CNN)
    images = prepare([random_crop(name) for name in names], do_resize=False, return_tensors="pt")
    return {**images, "labels": torch.tensor([PHOTOGRAPHS[name] for name in names])}


def passages(size: int) -> dict[str, Tensor]:
    """A batch of passages of Python's language reference."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(TRANSFORMER)
    text = " ".join(" ".join(topics.values()).split())
    rows = torch.tensor(tokenizer(text, verbose=False).input_ids).unfold(0, TOKENS, TOKENS)
    chosen = rows[torch.randint(len(rows), (size,))]
    return {"input_ids": chosen, "labels": chosen}


def gradient_of(model: nn.Module, batch: dict[str, Tensor]) -> Tensor:
    model.train()
    model(**batch).loss.backward()
    return torch.cat([weights.grad.flatten() for weights in model.parameters()])


def loss_scale(gradient: Tensor) -> float:
    """Halves the scale until the sum cannot overflow fp16, as a dynamic scaler would."""
    bound = MPI.COMM_WORLD.allreduce(float(gradient.abs().max()))
    scale = LOSS_SCALE
    while bound * scale > torch.finfo(torch.float16).max:
        scale /= 2
    return scale


def measure(name: str, gradient: Tensor) -> None:
    """Prints a line for each type, with the means over the ranks."""
    world = MPI.COMM_WORLD
    for label, dtype in TYPES.items():
        scale = loss_scale(gradient) if dtype == torch.float16 else 1.0
        data = (gradient * scale).to(dtype)
        zeros = world.allreduce(1 - int(data.count_nonzero()) / data.numel()) / world.size
        before = winnow.counters()
        winnow.allreduce(data)
        after = winnow.counters()
        if after.calls_offloaded == before.calls_offloaded:
            raise SystemExit("the sum was passed to MPI, so no bytes were counted")
        sent = world.allreduce(after.bytes_sent - before.bytes_sent) // world.size
        ring = after.bytes_dense_ring - before.bytes_dense_ring
        if world.rank == 0:
            print(
                f"{name} {label}: scale {scale:g}, {zeros:.1%} zeros, buffer {data.nbytes},"
                f" sent {sent}, {1 - sent / ring:.1%} less than a ring",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--batch", type=int, default=4, help="images or passages a rank (4)")
    size = parser.parse_args().batch
    if size < 1 or MPI.COMM_WORLD.size == 1:
        parser.error("needs a batch of at least 1, and at least 2 ranks")
    torch.set_num_threads(1)  # the ranks may share a machine's cores
    torch.manual_seed(MPI.COMM_WORLD.rank)

    cnn = transformers.AutoModelForImageClassification.from_pretrained(CNN)
    measure(CNN, gradient_of(cnn, photographs(size)))
    transformer = transformers.AutoModelForCausalLM.from_pretrained(TRANSFORMER)
    measure(TRANSFORMER, gradient_of(transformer, passages(size)))


if __name__ == "__main__":
    main()
