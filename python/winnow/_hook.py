"""The communication hook that averages one bucket of DDP's gradients."""

# DDP compares the hook's annotations with its own classes, so this module must not use
# `from __future__ import annotations`.

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Optional, Union

import torch
import torch.distributed as dist

from winnow._allreduce import allreduce
from winnow._buffer import check_tensor
from winnow._sparsifier import Sparsifier

if TYPE_CHECKING:
    from mpi4py import MPI


class State(NamedTuple):
    comm: "Union[MPI.Intracomm, dist.ProcessGroup, None]"  # None for torch's default group
    sparsifier: Optional[Sparsifier]

    def __reduce__(self) -> tuple[Any, ...]:
        """DDP copies and saves its hooks' states, but gives the copy no hook. Like the copy's own
        reducer, this state then averages exactly over the default group."""
        return State, (None, None)


def _start(
    state: State, values: torch.Tensor, parameters: Sequence[torch.Tensor]
) -> torch.futures.Future[torch.Tensor]:
    """Like DDP, it divides before it adds, so that fp16 does not overflow.

    The whole bucket is divided: torch takes about as long to find the zeros as to divide them.

    On a GPU, DDP has filled the bucket on the current stream. The division is queued there too,
    and the sum follows both.
    """
    comm, sparsifier = state
    check_tensor(values)
    if comm is None or isinstance(comm, dist.ProcessGroup):
        values.div_(dist.get_world_size(comm))
        if sparsifier is not None:
            sparsifier._apply(values, parameters)
        work = dist.all_reduce(values, group=comm, async_op=True)
        future: torch.futures.Future[torch.Tensor] = work.get_future().then(
            lambda done: done.value()[0]
        )
        return future

    values.div_(comm.size)
    if sparsifier is None:
        allreduce(values, comm)
    else:
        kept = sparsifier._apply(values, parameters)
        allreduce(values, comm, blocks=kept, block_size=sparsifier.block_size)
    future = torch.futures.Future(devices=[values.device] if values.is_cuda else None)
    future.set_result(values)
    return future


@torch.compiler.disable
def _average_gradient(state: State, gradient: torch.Tensor, parameter: torch.Tensor) -> Any:
    """A gradient's elements lie side by side, though perhaps in another order than its shape's."""
    _start(state, gradient.data.as_strided((gradient.numel(),), (1,)), [parameter]).wait()


def average(state: State, bucket: dist.GradBucket) -> torch.futures.Future[torch.Tensor]:
    """With optimize_ddp="python_reducer", the bucket is a gradient and its parameter, and DDP waits
    for no future."""
    future: torch.futures.Future[torch.Tensor] = (
        _average_gradient(state, *bucket)
        if isinstance(bucket, tuple)
        else _start(state, bucket.buffer(), bucket.parameters())
    )
    return future
