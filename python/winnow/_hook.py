"""The communication hook that averages one bucket of DDP's gradients."""

# DDP compares the hook's annotations with its own classes, so they must not be postponed.

from typing import TYPE_CHECKING

import torch
import torch.distributed as dist

from winnow._allreduce import allreduce
from winnow._buffer import check_tensor

if TYPE_CHECKING:
    from mpi4py import MPI


def average(comm: "MPI.Intracomm", bucket: dist.GradBucket) -> torch.futures.Future[torch.Tensor]:
    """Divides before it adds, as DDP does, so that fp16 does not overflow.

    All of the bucket is divided: torch takes about as long to find the zeros as to divide them.

    On a GPU, DDP has filled the bucket on the current stream. The division is queued there too,
    and allreduce waits for both.
    """
    values = bucket.buffer()
    check_tensor(values)
    devices = [values.device] if values.is_cuda else None
    future: torch.futures.Future[torch.Tensor] = torch.futures.Future(devices=devices)
    future.set_result(allreduce(values.div_(comm.size), comm))
    return future
