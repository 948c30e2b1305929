"""The communication hook that averages one bucket of DDP's gradients."""

# DDP compares the hook's annotations with its own classes, so this module must not use
# `from __future__ import annotations`.

from typing import TYPE_CHECKING, NamedTuple, Optional

import torch
import torch.distributed as dist

from winnow._allreduce import allreduce
from winnow._buffer import check_tensor
from winnow._sparsifier import Sparsifier

if TYPE_CHECKING:
    from mpi4py import MPI


class State(NamedTuple):
    comm: "MPI.Intracomm"
    sparsifier: Optional[Sparsifier]


def average(state: State, bucket: dist.GradBucket) -> torch.futures.Future[torch.Tensor]:
    """Averages a bucket. Like DDP, it divides before it adds, so that fp16 does not overflow.

    The whole bucket is divided: torch takes about as long to find the zeros as to divide them.

    On a GPU, DDP has filled the bucket on the current stream. The division is queued there too,
    and allreduce waits for both.
    """
    comm, sparsifier = state
    values = bucket.buffer()
    check_tensor(values)
    values.div_(comm.size)
    if sparsifier is None:
        allreduce(values, comm)
    else:
        kept = sparsifier._apply(values, bucket.parameters())
        allreduce(values, comm, blocks=kept, block_size=sparsifier.block_size)

    devices = [values.device] if values.is_cuda else None
    future: torch.futures.Future[torch.Tensor] = torch.futures.Future(devices=devices)
    future.set_result(values)
    return future
