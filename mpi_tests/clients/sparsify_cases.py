"""The hook's sparsifiers. Gradients are whole numbers, so that every sum is exact."""

import io
import itertools
import sys

import torch
import torch.distributed as dist
import winnow.torch
from mpi4py import MPI
from numpy.testing import assert_raises_regex as raises
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from winnow import _error_feedback
from winnow._library import Method, SparsifyOptions
from winnow.torch import RandomK, Threshold, TopK

WORLD = MPI.COMM_WORLD
SHAPES = {"first": (301, 1001), "second": (8, 5, 3, 3), "third": (70_001,), "fourth": (333, 7)}
SPARSIFIERS = (
    lambda: TopK(0.05),
    lambda: RandomK(0.05, seed=7),
    lambda: Threshold(59, block_size=4),
)


class Slopes(nn.ParameterDict):
    """Each parameter's gradient is the slope of its name."""

    def __init__(self, dtype=torch.float32):
        super().__init__({name: torch.zeros(shape, dtype=dtype) for name, shape in SHAPES.items()})
        self["second"] = self["second"].detach().to(memory_format=torch.channels_last)

    def __call__(self, slopes):
        return sum((self[name] * slope).float().sum() for name, slope in slopes.items())


def shares(rank, step):
    """What a rank adds to the average."""
    generator = torch.Generator().manual_seed(100 * step + rank)
    return {
        name: torch.randint(-60, 61, shape, generator=generator).double()
        for name, shape in SHAPES.items()
    }


def hooked(sparsifier, dtype=torch.float32, device="cpu", **options):
    model = DistributedDataParallel(Slopes(dtype).to(device), bucket_cap_mb=0.1, **options)
    winnow.torch.register(model, sparsify=sparsifier)
    return model


def averages(model, step):
    like = model.module["first"]
    slopes = {name: (WORLD.size * part).to(like) for name, part in shares(WORLD.rank, step).items()}
    model.zero_grad()
    model(slopes).backward()
    return {name: value.grad.cpu().double() for name, value in model.module.items()}


def check_nothing_is_lost(sparsifier, dtype=torch.float32, device="cpu", **options):
    model = hooked(sparsifier, dtype, device, **options)
    owed = dict.fromkeys(SHAPES, 0)
    layouts = set()
    for step in range(3):
        before = winnow.counters()
        sent, after = averages(model, step), winnow.counters()
        assert after.calls_passed == before.calls_passed
        assert after.bytes_nonzero - before.bytes_nonzero > 0
        assert (
            step > 0
            or after.bytes_sent - before.bytes_sent
            < (after.bytes_reduced - before.bytes_reduced) / 4
        )
        layouts.add(tuple(sparsifier._buckets))

        inputs = [shares(rank, step) for rank in range(WORLD.size)]
        for name, residual in sparsifier.state_dict()["residuals"].items():
            owed[name] += sum(share[name] for share in inputs) - sent[name]
            held = sum(WORLD.allgather(residual.cpu().double().numpy()))
            assert (held == owed[name].numpy()).all(), (sparsifier, dtype, step, name)
            assert len(set(WORLD.allgather(sent[name].numpy().tobytes()))) == 1
    assert len(layouts) == 2, f"DDP did not regroup its buckets: {layouts}"


def check_restoring(device="cpu"):
    """Both models have regrouped their buckets by the step that is compared."""
    for make in SPARSIFIERS:
        old, new, file = make(), make(), io.BytesIO()
        model, resumed = hooked(old, device=device), hooked(new, device=device)
        averages(model, 0)
        torch.save(old.state_dict(), file)
        averages(resumed, 5)
        new.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
        wanted, found = averages(model, 1), averages(resumed, 1)
        assert all(torch.equal(wanted[name], found[name]) for name in SHAPES)


def check_join(device="cpu"):
    """A rank that has run out of batches goes on sending what it held back."""
    sparsifier = TopK(0.6)
    model = hooked(sparsifier, device=device)
    with model.join():
        for step in range(1 if WORLD.rank == 0 else 3):
            averages(model, step)
    residuals = sparsifier.state_dict()["residuals"].values()
    assert any(residual.any() for residual in residuals) == (WORLD.rank != 0)


def check_torch_equals_library(device="cpu"):
    generator = torch.Generator().manual_seed(WORLD.rank)
    dtypes = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
    for dtype, method, size in itertools.product(dtypes, Method, (1, 24, 5000)):
        data = (torch.randint(-99, 100, (2003,), generator=generator) / 8).to(dtype)
        residual = torch.randint(-999, 1000, (2003,), generator=generator) / 512
        residual = residual.to(torch.promote_types(dtype, torch.float32))
        data[7], data[2002], residual[500] = torch.nan, -torch.inf, 70_000
        options = SparsifyOptions(method, size, max(1, 200 // size), 12.3, 2**63 + 5, 9)

        ours = [data.to(device, copy=True), residual.to(device, copy=True)]
        ours.append(_error_feedback.step_in_torch(*ours, options))
        wanted = [data, residual, _error_feedback.step_in_library(data, residual, options)]
        torch.testing.assert_close(ours, wanted, rtol=0, atol=0, equal_nan=True, check_device=False)


def check_refusals():
    for fraction in (0, 1.5, float("nan")):
        raises(ValueError, "over 0 and at most 1", TopK, fraction)
    raises(ValueError, "0 or more", Threshold, -1)
    raises(ValueError, "block_size is 0", RandomK, 0.5, block_size=0)
    raises(TypeError, "must be a TopK", hooked, 0.1)
    used = TopK(0.1)
    raises(ValueError, "before loading", used.load_state_dict, used.state_dict())
    hooked(used)
    raises(ValueError, "one for each", hooked, used)
    raises(ValueError, "only one of them has first", used.load_state_dict, TopK(1).state_dict())
    state = used.state_dict()
    state["residuals"]["third"] = torch.zeros(1)
    raises(ValueError, "third has another shape", used.load_state_dict, state)


def check_all(device="cpu"):
    check_torch_equals_library(device)
    for make in SPARSIFIERS:
        check_nothing_is_lost(make(), device=device)
    check_nothing_is_lost(TopK(0.05), torch.float16, device)
    check_nothing_is_lost(TopK(0.05), torch.float64, device, gradient_as_bucket_view=True)
    check_restoring(device)
    check_join(device)


def check_library_refuses(device):
    data = torch.ones(8, device=device)
    options = SparsifyOptions(Method.TOP_K, 1)
    raises(
        winnow.Error,
        "winnow_sparsify failed",
        _error_feedback.step_in_library,
        data,
        torch.zeros(8),
        options,
    )
    assert data.sum() == 8


def main(device):
    if device == "cuda":
        torch.cuda.set_device(WORLD.rank % torch.cuda.device_count())
        check_library_refuses(device)
    winnow.torch.init_process_group()
    check_refusals()
    check_all(device)
    dist.barrier()
    if WORLD.rank == 0:
        print("all checked")
    dist.destroy_process_group()


if __name__ == "__main__":
    main(sys.argv[1])
