"""What the scripts of this directory share. Their arguments are a device, and the cases to run."""

import os
import sys
from contextlib import contextmanager
from datetime import timedelta

import torch
import torch.distributed as dist

DEVICE = sys.argv[1]
RANK, RANKS = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
ALL_RANKS = sum(range(1, RANKS + 1))


def offloaded():
    import winnow  # only now, as the backend must be found without that

    return winnow.counters().calls_offloaded


@contextmanager
def expecting_offloads(count=None):
    """Exactly that many, or any. The test checks the report where the settings pass sums on."""
    before = offloaded()
    yield
    made = offloaded() - before
    if "TEST_PASSES_ON" not in os.environ:
        assert made > 0 if count is None else made == count, made


def same(a, b):
    torch.testing.assert_close(a, b, rtol=0, atol=0)


def main(cases, timeout=60):
    if "TEST_OWN_HOSTS" in os.environ:  # NCCL then accepts several ranks on one GPU
        os.environ["NCCL_HOSTID"] = f"host{RANK}"
    if DEVICE == "cuda":  # the ranks share one GPU, and a device mesh would choose by local rank
        torch.cuda.set_device(0)
        torch.cuda.init()
    dist.init_process_group("winnow", timeout=timedelta(seconds=timeout))
    for name in sys.argv[2:] or [name for name in cases if name.startswith("case_")]:
        cases["case_" + name.removeprefix("case_")]()
    dist.barrier()
    dist.destroy_process_group()
    print(f"rank {RANK}: all checked", flush=True)
