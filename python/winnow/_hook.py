"""The communication hook that averages one bucket of DDP's gradients."""

# DDP compares the hook's annotations with its own classes, so they must not be postponed.

from typing import TYPE_CHECKING

import torch
import torch.distributed as dist

from winnow._allreduce import allreduce
from winnow._buffer import check_tensor

if TYPE_CHECKING:
    from mpi4py import MPI

# Only the search works in these blocks. The library still drops every zero inside one.
BLOCK_BYTES = 1024

# Above this share of live blocks, picking them out costs more than dividing everything.
MOST_LIVE = 1 / 8


def _divide_live_blocks(values: torch.Tensor, block_size: int, divisor: int) -> torch.Tensor:
    """Divides the blocks that have any bit set, and says which those are."""
    whole, rest = divmod(len(values), block_size)
    body = values[: whole * block_size].view(whole, block_size)
    live = body.view(torch.uint8).amax(dim=1).bool()
    rows = live.nonzero().flatten()
    if len(rows) > MOST_LIVE * whole:
        body.div_(divisor)
    else:
        body.index_copy_(0, rows, body.index_select(0, rows).div_(divisor))
    values[whole * block_size :].div_(divisor)
    return torch.cat([live, live.new_ones(1)]) if rest else live


def average(comm: "MPI.Intracomm", bucket: dist.GradBucket) -> torch.futures.Future[torch.Tensor]:
    """Divides before it adds, as DDP does, so that fp16 does not overflow.

    The bucket is read through once: the library is told what that pass found.
    """
    values = bucket.buffer()
    check_tensor(values)
    block_size = BLOCK_BYTES // values.element_size()
    live = _divide_live_blocks(values, block_size, comm.size)

    future: torch.futures.Future[torch.Tensor] = torch.futures.Future()
    future.set_result(allreduce(values, comm, blocks=live.numpy(), block_size=block_size))
    return future
