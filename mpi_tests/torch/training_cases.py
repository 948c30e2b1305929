"""Trains a small model in each way on our backend and on gloo. At 2 ranks the weights are equal."""

import copy
import io
from contextlib import nullcontext

import torch
import torch.distributed as dist
from cases import DEVICE, RANK, RANKS, expecting_offloads, main, same
from torch import nn
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader

try:
    from torch.distributed.fsdp import fully_shard
except ImportError:  # before PyTorch 2.6
    from torch.distributed._composable.fsdp import fully_shard


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.table, self.spare, self.head = (
            nn.Embedding(9001, 32),
            nn.Linear(32, 32),
            nn.Linear(32, 1),
        )
        self.to(DEVICE)

    def forward(self, ids, uses_spare=True):
        rows = self.table(ids)
        return self.head(self.spare(rows) if uses_spare else rows).square().mean()


def train(model, steps=3, every=1, workers=0, **inputs):
    generator = torch.Generator().manual_seed(RANK)
    batches = torch.randperm(9001, generator=generator)[: 16 * steps]
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for step, ids in enumerate(DataLoader(batches, 16, num_workers=workers), start=1):
        with model.no_sync() if step % every else nullcontext():
            model(ids.to(DEVICE), **inputs).backward()
        if step % every == 0:
            optimizer.step()
            optimizer.zero_grad()
    return model


def weights(model):
    """Gloo's gather of a sharded tensor on a GPU crashes, so the shards go by way of the host."""
    result = []
    for weight in model.parameters():
        if hasattr(weight, "to_local"):
            group = weight.device_mesh.get_group(weight.device_mesh.ndim - 1)
            shards = [None] * group.size()
            dist.all_gather_object(shards, weight.to_local().detach().cpu(), group)
            result.append(torch.cat(shards))
        else:
            result.append(weight.detach().cpu())
    return result


def compare_with_gloo(run, reference=None):
    with expecting_offloads():
        ours = weights(run(None))
    with expecting_offloads(0):
        gloos = weights((reference or run)(dist.new_group(backend="gloo")))
    (same if RANKS == 2 and reference is None else torch.testing.assert_close)(ours, gloos)
    assert not torch.equal(ours[0], weights(Model())[0])


def ddp(group, **options):
    return DistributedDataParallel(Model(), process_group=group, bucket_cap_mb=1, **options)


def case_ddp():
    """The loader's workers are forked while Winnow's threads run."""
    compare_with_gloo(lambda group: train(ddp(group), workers=2))


def case_bucket_views_and_no_sync():
    compare_with_gloo(lambda group: train(ddp(group, gradient_as_bucket_view=True), 4, every=2))


def case_unused_parameters():
    compare_with_gloo(
        lambda group: train(ddp(group, find_unused_parameters=True), uses_spare=RANK == 0)
    )


def case_join():
    def run(group, divides_by_all=True):
        model = ddp(group)
        with model.join(divide_by_initial_world_size=divides_by_all):
            return train(model, steps=2 + 2 * RANK)

    compare_with_gloo(run)
    if torch.__version__ >= (2, 14):  # before that, C++ may not ask a Python work for its result
        compare_with_gloo(lambda group: run(group, divides_by_all=False))


def sharded(mesh):
    model = Model()
    fully_shard(model.table, mesh=mesh)
    return train(fully_shard(model, mesh=mesh))


def unless_fsdp2_needs_a_gpu(case):
    def skip():
        print(f"skipped {case.__name__}: FSDP2 runs on the CPU from PyTorch 2.6")

    return case if DEVICE == "cuda" or torch.__version__ >= (2, 6) else skip


@unless_fsdp2_needs_a_gpu
def case_fsdp2():
    if DEVICE == "cuda":
        compare_with_gloo(lambda _: sharded(None), lambda group: train(ddp(group)))
        return
    compare_with_gloo(lambda g: sharded(DeviceMesh.from_group(g or dist.group.WORLD, DEVICE)))


@unless_fsdp2_needs_a_gpu
def case_hybrid_sharding():
    shape, names = (2, RANKS // 2), ("replicate", "shard")
    mesh = init_device_mesh(DEVICE, shape, mesh_dim_names=names)
    compare_with_gloo(lambda _: sharded(mesh), lambda group: train(ddp(group)))


def case_compiled():
    compare_with_gloo(lambda group: train(torch.compile(ddp(group), backend="aot_eager")))

    @torch.compile(backend="aot_eager", fullgraph=True)
    def doubled_sum(x):
        dist.all_reduce(x)
        return 2 * x

    with expecting_offloads(1):
        assert doubled_sum(torch.ones(3, device=DEVICE)).tolist() == [2 * RANKS] * 3


def hooked(group, **options):
    import winnow.torch

    model = ddp(group)
    if group is None:
        winnow.torch.register(model, **options)
    return model


def case_the_hook_and_copies():
    def run(group):
        model = hooked(group)
        if group is None:
            torch.save(model, io.BytesIO())
            same(weights(copy.deepcopy(model)), weights(model))
        return train(model)

    compare_with_gloo(run)


def case_the_python_reducer():
    with torch._dynamo.config.patch(optimize_ddp="python_reducer"):
        compare_with_gloo(lambda group: train(hooked(group)), lambda group: train(ddp(group)))


def case_a_sparsifier_loses_nothing():
    import winnow.torch

    sparsifier = winnow.torch.TopK(0.0005)
    model, exact = hooked(None, sparsify=sparsifier), ddp(None)
    for each in (model, exact):
        each(torch.arange(16, device=DEVICE) * 100 + RANK).backward()
    held = sparsifier.state_dict()["residuals"]["table.weight"]
    assert held.any()
    dist.all_reduce(held)
    torch.testing.assert_close(
        model.module.table.weight.grad + held, exact.module.table.weight.grad
    )


if __name__ == "__main__":
    main(dict(globals()))
