"""Uses Horovod's features in turn, on 3 ranks, and checks each result.

Inputs are small whole numbers that any rank can work out for any other, so sums are exact in
every order. Rank 0 writes to cases.json the calls and bytes that Winnow took in each case.
"""

import ctypes
import json
from pathlib import Path

import horovod.torch as hvd
import torch

COUNT = 100_003
ROWS, WIDTH = 5000, 16
CALLS_OFFLOADED, BYTES_REDUCED = 0, 2  # of winnow_counter_t

ENDS = hvd.ProcessSet([0, 2])
UPPER = hvd.ProcessSet([1, 2])


def draw(rank, salt=0, density=0.02):
    generator = torch.Generator().manual_seed(1000 * salt + rank)
    values = torch.randint(-5, 6, (COUNT,), generator=generator)
    return values * (torch.rand(COUNT, generator=generator) < density)


def total(salt=0, density=0.02, ranks=(0, 1, 2)):
    return sum(draw(rank, salt, density) for rank in ranks)


def expect(result, wanted):
    assert torch.equal(result.double(), wanted.double()), f"wrong on rank {hvd.rank()}"


def types():
    for dtype in (torch.int32, torch.int64, torch.float32, torch.float64):
        expect(hvd.allreduce(draw(hvd.rank()).to(dtype), op=hvd.Sum), total())


def average():
    result = hvd.allreduce_(draw(hvd.rank()).float())
    torch.testing.assert_close(result, total() / hvd.size())


def fusion():
    """A group is always fused. This one mixes empty, sparse and dense tensors."""
    for densities in ((0, 0.01, 1, 0.2), (1, 0.2, 0, 0.01)):
        tensors = [draw(hvd.rank(), *part).float() for part in enumerate(densities)]
        results = hvd.grouped_allreduce(tensors, op=hvd.Sum)
        for salt, density in enumerate(densities):
            expect(results[salt], total(salt, density))


def process_sets():
    """Rank 2 is in both sets, and has both sums under way at once."""
    mine = [members for members in (ENDS, UPPER) if members.included()]
    tensor = draw(hvd.rank()).float()
    handles = {
        hvd.allreduce_async(
            tensor, name=str(members.ranks), op=hvd.Sum, process_set=members
        ): members
        for members in mine
    }
    for handle, members in handles.items():
        expect(hvd.synchronize(handle), total(ranks=members.ranks))


def join():
    """Rank r runs out of data after r + 1 steps, and then adds zeros."""
    for step in range(hvd.rank() + 1):
        result = hvd.allreduce(draw(hvd.rank(), step).float(), name=f"step{step}", op=hvd.Sum)
        expect(result, total(step, ranks=range(step, hvd.size())))
    hvd.join()


def train_table(name, **options):
    """The loss is a sum of rows, so a step subtracts 1 from a row for each time it was used."""

    def ids(rank):
        return torch.arange(64) ** 2 * (rank + 1) % ROWS

    table = torch.nn.Embedding.from_pretrained(torch.zeros(ROWS, WIDTH), freeze=False, sparse=True)
    optimizer = hvd.DistributedOptimizer(
        torch.optim.SGD(table.parameters(), lr=1), [(name, table.weight)], op=hvd.Sum, **options
    )
    table(ids(hvd.rank())).sum().backward()
    optimizer.step()
    uses = torch.cat([ids(rank) for rank in range(hvd.size())]).bincount(minlength=ROWS)
    expect(table.weight.detach(), -uses[:, None].expand(ROWS, WIDTH))


def sparse_as_dense():
    train_table("densified", sparse_as_dense=True)


def sparse_gathered():
    train_table("gathered")


def fp16_sum():
    for density in (0.02, 1):
        result = hvd.allreduce(draw(hvd.rank(), density=density).half(), op=hvd.Sum)
        expect(result, total(density=density))


def fp16_compression():
    train_table("compressed", sparse_as_dense=True, compression=hvd.Compression.fp16)


def fp16_other_ops():
    """These have the same datatype as the sum, and differ only in the op's function."""
    inputs = torch.stack([draw(rank, density=1) for rank in range(hvd.size())])
    for op, oracle in ((hvd.Min, torch.amin), (hvd.Max, torch.amax), (hvd.Product, torch.prod)):
        expect(hvd.allreduce(inputs[hvd.rank()].half(), op=op), oracle(inputs, 0))


CASES = (
    types,
    average,
    fusion,
    sparse_as_dense,
    sparse_gathered,
    fp16_sum,
    fp16_compression,
    fp16_other_ops,
    # Last, as ranks make unequal numbers of calls here, and Horovod numbers unnamed tensors.
    process_sets,
    join,
)


def offloaded_by(case):
    counter = ctypes.CDLL(None).winnow_counter
    counter.restype = ctypes.c_uint64
    calls, size = counter(CALLS_OFFLOADED), counter(BYTES_REDUCED)
    print(f"rank {hvd.rank()}: {case.__name__}", flush=True)  # tells where a job stopped
    case()
    hvd.barrier()
    return counter(CALLS_OFFLOADED) - calls, counter(BYTES_REDUCED) - size


def main():
    torch.set_num_threads(1)
    hvd.init(process_sets=[ENDS, UPPER])
    offloaded = {case.__name__: offloaded_by(case) for case in CASES}
    if hvd.rank() == 0:
        Path("cases.json").write_text(json.dumps(offloaded))
    hvd.shutdown()


if __name__ == "__main__":
    main()
