"""The process group. It takes the sums, and hands all else to a plain group of gloo and NCCL."""

from __future__ import annotations

import re
import sys
import weakref
from datetime import timedelta
from types import FrameType, FunctionType
from typing import Any

import torch
import torch.distributed as dist

from winnow._backend import NAME
from winnow._backend.bootstrap import StoreAllgather, find_placement, fresh_store
from winnow._backend.call import Call
from winnow._backend.sums import Sums
from winnow._backend.work import Work
from winnow._team import Team

_Kind = dist.ProcessGroup.BackendType


def _make_nccl(store: dist.Store, options: Any, nccl_options: Any) -> Any:
    if not isinstance(nccl_options, dist.ProcessGroupNCCL.Options):
        nccl_options = dist.ProcessGroupNCCL.Options()
    nccl_options._timeout = options.timeout
    nccl_options.global_ranks_in_group = options.global_ranks_in_group
    nccl_options.group_name = options.group_id
    store = dist.PrefixStore("nccl", store)
    return dist.ProcessGroupNCCL(store, options.group_rank, options.group_size, nccl_options)


def _listed(tensors: Any) -> list[Any]:
    return [tensors] if torch.is_tensor(tensors) else list(tensors)


def _is_called_from_python() -> bool:
    """On a thread of autograd's, there may be no frame but ours."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__") in (__name__, "torch._dynamo.eval_frame"):
        frame = frame.f_back
    return frame is not None and frame.f_globals is vars(dist.distributed_c10d)


class ProcessGroup(dist.ProcessGroup):
    def __init__(self, options: Any, nccl_options: Any) -> None:
        rank, size, timeout = options.group_rank, options.group_size, options.timeout
        super().__init__(rank, size)
        self._store = fresh_store(options.store, rank, size, timeout)
        self._gloo = dist.ProcessGroupGloo(
            dist.PrefixStore("gloo", self._store), rank, size, timeout
        )
        allgather = StoreAllgather(self._store, rank, size)
        team = Team.create(rank, size, allgather, timeout.total_seconds()) if size > 1 else None
        placement = find_placement(allgather)
        self._sums = Sums(team, self._gloo, placement)
        self._close = weakref.finalize(self, self._sums.close)

        backends = {"cpu": (_Kind.GLOO, self._gloo), "cuda": (_Kind.GLOO, self._gloo)}
        if placement.nccl_can_run:
            backends["cuda"] = (_Kind.NCCL, _make_nccl(self._store, options, nccl_options))
        self._plain = dist.ProcessGroup(rank, size)  # the same, but without our overrides
        for group in (self, self._plain):
            for device, backend in backends.items():
                group._register_backend(torch.device(device), *backend)
            if hasattr(group, "_set_default_backend"):  # from PyTorch 2.6
                group._set_default_backend(_Kind.GLOO)

    def _sum(self, name: str, buffers: tuple[Any, ...], opts: Any, more: dict[str, Any]) -> Any:
        """`buffers` are the outputs, and for a reduce-scatter the inputs. `opts` may be an op."""
        outputs, inputs = _listed(buffers[0]), None
        if len(buffers) > 1:
            inputs = [buffers[1]] if torch.is_tensor(buffers[0]) else buffers[1]
        op = more.get("op", dist.ReduceOp.SUM) if opts is None else opts
        work = self._sums.start(Call(outputs, inputs, op, self.size()))
        if work is not None:
            work.keep_alive(_is_called_from_python())
            return work
        other = self._gloo if outputs and outputs[0].is_sparse else self._plain
        return getattr(other, name)(*buffers, *([] if opts is None else [opts]), **more)

    def allreduce(self, tensors: Any, opts: Any = None, **more: Any) -> Any:
        return self._sum("allreduce", (tensors,), opts, more)

    def allreduce_coalesced(self, tensors: Any, opts: Any = None, **more: Any) -> Any:
        return self._sum("allreduce_coalesced", (tensors,), opts, more)

    def reduce_scatter(self, outputs: Any, inputs: Any, opts: Any = None, **more: Any) -> Any:
        return self._sum("reduce_scatter", (outputs, inputs), opts, more)

    def _reduce_scatter_base(self, output: Any, whole: Any, opts: Any = None, **more: Any) -> Any:
        return self._sum("_reduce_scatter_base", (output, whole), opts, more)

    def reduce_scatter_tensor_coalesced(
        self, outputs: Any, inputs: Any, opts: Any = None, **more: Any
    ) -> Any:
        return self._sum("reduce_scatter_tensor_coalesced", (outputs, inputs), opts, more)

    # Their names from 2026 on.
    reduce_scatter_single = _reduce_scatter_base
    reduce_scatter_single_coalesced = reduce_scatter_tensor_coalesced

    def barrier(self, *arguments: Any, **options: Any) -> Any:
        """As on gloo, the sums that were posted before a barrier are complete after it."""
        self._sums.drain()
        return self._plain.barrier(*arguments, **options)

    def _start_coalescing(self, device: torch.device) -> None:
        self._plain._start_coalescing(device)
        self._sums.is_coalescing = True

    def _end_coalescing(self, device: torch.device) -> Any:
        self._sums.is_coalescing = False
        return self._plain._end_coalescing(device)

    def set_timeout(self, timeout: timedelta) -> None:
        self._plain.set_timeout(timeout)
        self._sums.set_timeout(timeout.total_seconds())

    def abort(self) -> None:
        if self._close.detach():
            self._sums.close(is_aborting=True)
        self._plain.abort()

    def getBackendName(self) -> str:
        return NAME

    def get_group_store(self) -> dist.Store:
        return self._store

    def shutdown(self) -> None:
        self._close()
        self._plain.shutdown()


def _hand_over(name: str) -> Any:
    def method(self: ProcessGroup, *arguments: Any, **options: Any) -> Any:
        return getattr(self._plain, name)(*arguments, **options)

    return method


# Torch runs a method that we leave out with the GIL held, which can deadlock with gloo's threads.
for _name in dir(dist.ProcessGroup):
    if _name not in vars(ProcessGroup) and re.match(
        r"_?(all_?gather|all_?to_?all|broadcast|gather|recv|reduce$|scatter|send)", _name
    ):
        setattr(ProcessGroup, _name, _hand_over(_name))

# C++ calls these in the middle of a compiled model, where Dynamo would try to trace them.
for _class in (ProcessGroup, Work):
    for _name, _method in list(vars(_class).items()):
        if (
            isinstance(_method, FunctionType)
            and hasattr(_class.__base__, _name)
            and _name != "__init__"
        ):
            setattr(_class, _name, torch.compiler.disable(_method))
