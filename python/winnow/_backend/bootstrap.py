"""What the ranks of a new process group tell each other, through torch's store."""

from __future__ import annotations

import collections
import glob
import itertools
import json
import os
import secrets
import socket
import time
from datetime import timedelta
from typing import NamedTuple

import torch
import torch.distributed as dist

from winnow import _team


def fresh_store(store: dist.Store, rank: int, size: int, timeout: timedelta) -> dist.Store:
    """A part of the store that is new. After torchrun has restarted a job, the store still holds
    the keys of the last attempt. So rank 0 names a new part, and no rank takes a name twice."""
    key, deadline = f"winnow/{size}", time.monotonic() + timeout.total_seconds()
    if rank == 0:
        store.set(key, secrets.token_hex(8))
    while store.add(f"{(name := store.get(key).decode())}/taken/{rank}", 1) > 1:
        if time.monotonic() > deadline:
            raise dist.DistBackendError(f"Winnow: rank 0 has not come within {timeout}")
        time.sleep(0.02)
    return dist.PrefixStore(name, store)


class StoreAllgather:
    """Rank 0 joins the rows, so that the store serves two requests a rank, and not one a pair."""

    def __init__(self, store: dist.Store, rank: int, size: int) -> None:
        self._store, self._rank, self._size = store, rank, size
        self._rounds = itertools.count()

    def __call__(self, row: bytes) -> bytes:
        key = str(next(self._rounds))
        if self._rank != 0:
            self._store.set(f"{key}/{self._rank}", row)
            return bytes(self._store.get(key))
        others = [f"{key}/{rank}" for rank in range(1, self._size)]
        table = b"".join([row, *(self._store.multi_get(others) if others else [])])
        self._store.set(key, table)
        return table


class _Rank(NamedTuple):
    host: str  # as NCCL sees it
    visible_gpus: str
    gpus: int
    has_nccl: bool
    has_rdma: bool
    sums_on_gpu: bool


class Placement(NamedTuple):
    """It is the same on all ranks."""

    nccl_can_run: bool  # it refuses two ranks on one GPU
    is_one_host: bool
    has_rdma: bool
    winnow_sums_on_gpu: bool


def _describe_own_rank() -> _Rank:
    """This does not start CUDA, which would keep forked workers from using it."""
    has_rdma = any(glob.glob(f"/sys/class/{kind}/*") for kind in ("infiniband", "cxi"))
    return _Rank(
        host=os.environ.get("NCCL_HOSTID", socket.gethostname()),
        visible_gpus=os.environ.get("CUDA_VISIBLE_DEVICES", ""),
        gpus=torch.cuda.device_count(),
        has_nccl=dist.is_nccl_available(),
        has_rdma=has_rdma and os.environ.get("NCCL_IB_DISABLE", "0") == "0",
        sums_on_gpu=bool(_team.policy().has_cuda) and not torch.version.hip,
    )


def find_placement(allgather: StoreAllgather) -> Placement:
    lines = allgather(json.dumps(_describe_own_rank()).encode() + b"\n").splitlines()
    ranks = [_Rank(*json.loads(line)) for line in lines]
    sharers = collections.Counter((rank.host, rank.visible_gpus) for rank in ranks)
    return Placement(
        nccl_can_run=all(
            rank.has_nccl and sharers[rank.host, rank.visible_gpus] <= rank.gpus for rank in ranks
        ),
        is_one_host=len({rank.host for rank in ranks}) == 1,
        has_rdma=all(rank.has_rdma for rank in ranks),
        winnow_sums_on_gpu=all(rank.sums_on_gpu for rank in ranks),
    )
