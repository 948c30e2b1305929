"""Chooses between NCCL and Winnow for CUDA tensors, where NCCL has NVLink or RDMA.

All ranks must choose alike, and without waiting for each other. So they vote on the density of a
few sums of each size and type, by a small sum of their own, and act on that some calls later.
"""

from __future__ import annotations

import collections
import dataclasses
import functools
from collections.abc import Callable

import torch

from winnow._backend.call import Call, Flat
from winnow._backend.work import Work

# Below these sizes, NCCL has finished before Winnow's host has seen the first chunk.
MIN_BYTES_ONE_HOST = 512 << 20
MIN_BYTES_ACROSS_HOSTS = 32 << 20
DENSITY_MAX = 0.05  # of the sum

# In each period of calls, the first few vote, and a later one counts the votes.
PERIOD, VOTERS, COUNTER = 64, 4, 12
SAMPLES = 4096


@functools.lru_cache(maxsize=256)
def _sample_indices(count: int, device: torch.device) -> torch.Tensor:
    """They follow the golden ratio, so that no column of a table is favoured."""
    phases = torch.arange(SAMPLES, dtype=torch.float64, device=device) * ((5**0.5 - 1) / 2)
    return (phases.frac() * count).long()


@dataclasses.dataclass
class _Record:
    calls: int = 0
    is_sparse: bool = False
    votes: list[Work] = dataclasses.field(default_factory=list)
    densities: list[float] = dataclasses.field(default_factory=list)


class Hybrid:
    def __init__(self, post: Callable[[Flat], Work], is_one_host: bool) -> None:
        self._post = post
        self._min_bytes = MIN_BYTES_ONE_HOST if is_one_host else MIN_BYTES_ACROSS_HOSTS
        self._records: dict[object, _Record] = collections.defaultdict(_Record)

    def _vote(self, call: Call, record: _Record) -> None:
        values = call.gather_input()
        hits = values[_sample_indices(call.count, values.device)].ne(0).int()

        def count() -> None:
            record.densities.append(int(hits.cpu().count_nonzero()) / SAMPLES)

        record.votes.append(self._post(Flat(hits, hits, count)))

    def prefers_winnow(self, call: Call) -> bool:
        dtype = call.outputs[0].dtype
        if not dtype.is_floating_point or call.count * dtype.itemsize < self._min_bytes:
            return False

        record = self._records[call.scatters, dtype, call.count]
        turn, record.calls = record.calls % PERIOD, record.calls + 1
        if turn < VOTERS:
            self._vote(call, record)
        elif turn == COUNTER:
            for vote in record.votes:
                vote.wait()
            record.is_sparse = max(record.densities) <= DENSITY_MAX
            record.votes, record.densities = [], []
        return record.is_sparse
