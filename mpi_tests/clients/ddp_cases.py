"""The DDP hook, against an oracle and against gloo. Every rank checks its own gradients."""

from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import torch
import torch.distributed as dist
import winnow.torch
from mpi4py import MPI
from numpy.testing import assert_raises_regex as raises
from torch import nn
from torch.nn.parallel import DistributedDataParallel

WORLD = MPI.COMM_WORLD
ROWS, WIDTH, TOUCHED = 20_011, 24, 100


class Tables(nn.Module):
    """The gradient of each table is `slopes` in the rows `ids`, so it is known exactly."""

    def __init__(self, dtype=torch.float32, sparse=False):
        super().__init__()
        self.tables = nn.ModuleList(
            nn.Embedding.from_pretrained(
                torch.zeros(ROWS, WIDTH, dtype=dtype), freeze=False, sparse=sparse
            )
            for _ in range(3)
        )

    def forward(self, ids, slopes):
        return sum((table(ids) * slopes).float().sum() for table in self.tables)


def batch(rank, step, dtype):
    """The slopes are divisible by 2 and 3. All ranks use row 0, whose sum would overflow fp16."""
    generator = torch.Generator().manual_seed(100 * step + rank)
    ids = 1 + torch.randperm(ROWS - 1, generator=generator)[:TOUCHED]
    slopes = 6.0 * torch.randint(-10, 11, (TOUCHED, WIDTH), generator=generator)
    ids[0], slopes[0] = 0, 49152
    return ids, slopes.to(dtype)


def oracle(ranks, step, divisor):
    total = torch.zeros(ROWS, WIDTH, dtype=torch.float64)
    for rank in ranks:
        total.index_add_(0, *batch(rank, step, torch.float64))
    return total / divisor


def gradients(model, step, dtype=torch.float32):
    model.zero_grad()
    model(*batch(WORLD.rank, step, dtype)).backward()
    return [table.grad for table in model.parameters()]


def hooked(dtype=torch.float32, comm=None, **options):
    model = DistributedDataParallel(Tables(dtype), bucket_cap_mb=0.5, **options)
    winnow.torch.register(model, comm)
    return model


def check_step(model, step, dtype=torch.float32, ranks=None, divisor=None):
    ranks = ranks or range(WORLD.size)
    before = winnow.counters()
    found = gradients(model, step, dtype)
    after = winnow.counters()

    wanted = oracle(ranks, step, divisor or len(ranks))
    assert all(torch.equal(gradient.double(), wanted) for gradient in found), (dtype, step)
    size = sum(gradient.numel() * gradient.element_size() for gradient in found)
    assert after.bytes_reduced - before.bytes_reduced == size, (before, after)
    assert after.bytes_sent - before.bytes_sent < size / 10, (before, after)
    return found


def check_types():
    for dtype in (torch.float32, torch.float64, torch.float16):
        model, plain = hooked(dtype), DistributedDataParallel(Tables(dtype))
        for step in range(2):  # DDP makes its buckets anew after the first step
            ours, gloos = check_step(model, step, dtype), gradients(plain, step, dtype)
            for our, gloo in zip(ours, gloos):  # noqa: B905 (the client's Python is 3.9)
                # Without a hook, DDP multiplies by 1 / size, which 3 ranks must round.
                slack = 0 if WORLD.size == 2 else 2 * torch.finfo(dtype).eps
                torch.testing.assert_close(our, gloo, rtol=slack, atol=60 * slack)


def check_bfloat16():
    """PyTorch 2.1's gloo has no bf16, even to broadcast the weights, which here start equal."""
    with mock.patch("torch.nn.parallel.distributed._sync_module_states"):
        model = hooked(torch.bfloat16)
    for step in range(2):
        check_step(model, step, torch.bfloat16)


def check_options():
    for option in ("gradient_as_bucket_view", "find_unused_parameters", "static_graph"):
        model = hooked(**{option: True})
        for step in range(2):
            check_step(model, step)


def check_other_thread():
    with ThreadPoolExecutor() as pool:
        pool.submit(check_step, hooked(), 0).result()


def check_join():
    model = hooked()
    with model.join():
        for step in range(WORLD.rank + 1):
            check_step(model, step, ranks=range(step, WORLD.size), divisor=WORLD.size)


def check_subgroup():
    members = [WORLD.size - 2, WORLD.size - 1]
    group, comm = dist.new_group(members), WORLD.Split(WORLD.rank in members)
    if WORLD.rank in members:
        check_step(hooked(comm=comm, process_group=group), 0, ranks=members)


def check_tensors():
    ids, slopes = batch(WORLD.rank, 0, torch.float64)
    data = torch.zeros(ROWS + 1, WIDTH, dtype=torch.float64)[1:].index_add_(0, ids, slopes)
    assert torch.equal(winnow.allreduce(data, blocks=data.any(1)), oracle(range(WORLD.size), 0, 1))
    raises(ValueError, "not contiguous", winnow.allreduce, data.T)
    raises(ValueError, "to_dense", winnow.allreduce, data.to_sparse())
    raises(ValueError, "CPU and CUDA tensors.* meta", winnow.allreduce, data.to("meta"))


def check_refusals():
    register = winnow.torch.register
    raises(TypeError, "wrap the Tables", register, Tables())
    sparse = DistributedDataParallel(Tables(sparse=True))
    raises(ValueError, "tables.0 has sparse=True", register, sparse)
    raises(winnow.Error, f"rank 0 of {WORLD.size} is MPI's rank 0 of 1", hooked, comm=MPI.COMM_SELF)
    # At 3 ranks the middle one has the right place, and must fail too.
    raises(winnow.Error, "the same order", hooked, comm=WORLD.Split(0, -WORLD.rank))


def main():
    winnow.torch.init_process_group()
    check_refusals()
    check_types()
    check_bfloat16()
    check_options()
    check_other_thread()
    check_join()
    check_subgroup()
    check_tensors()
    assert winnow.counters().calls_passed == 0
    dist.barrier()
    if WORLD.rank == 0:
        print("all checked")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
