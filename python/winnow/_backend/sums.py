"""Decides who makes each of a process group's sums, and starts those that are ours."""

from __future__ import annotations

import contextlib
import math
import os
import sys
from datetime import timedelta

import torch
import torch.distributed as dist

from winnow import _team
from winnow._backend.bootstrap import Placement
from winnow._backend.call import Call, Flat
from winnow._backend.hybrid import Hybrid
from winnow._backend.work import Completer, Work
from winnow._library import Error
from winnow._team import GpuSums, Team


class Sums:
    """`team` is None if Winnow cannot serve the group."""

    def __init__(
        self, team: Team | None, gloo: dist.ProcessGroupGloo, placement: Placement
    ) -> None:
        self._team, self._gloo, self._placement = team, gloo, placement
        self._policy = _team.policy()
        self._completer = Completer()
        self.is_coalescing = False  # torch then waits only for NCCL
        self._process = os.getpid()

        self._gpu_sums = self._policy.gpu_sums if placement.nccl_can_run else GpuSums.WINNOW
        if self._gpu_sums == GpuSums.AUTO:
            is_fast = placement.is_one_host or placement.has_rdma
            self._gpu_sums = GpuSums.HYBRID if is_fast else GpuSums.WINNOW
        self._hybrid = Hybrid(self._post, placement.is_one_host)

    def _reason_to_pass_gpu_sum(self, call: Call) -> str | None:
        if not self._placement.winnow_sums_on_gpu:
            return "gpu_runtime"
        if (
            self._gpu_sums == GpuSums.NCCL
            or self.is_coalescing
            or torch.cuda.is_current_stream_capturing()
        ):
            return "nccl"
        if self._gpu_sums == GpuSums.HYBRID and not self._hybrid.prefers_winnow(call):
            return "nccl"
        return None

    def _reason_to_pass(self, call: Call) -> str | None:
        """It rests only on what all ranks share."""
        if self._gloo.size() == 1:
            return "communicator"
        if self._team is None:
            return "disabled" if self._policy.is_disabled else "fallback"
        if call.count * call.outputs[0].element_size() < self._policy.min_bytes:
            return "small"
        return self._reason_to_pass_gpu_sum(call) if call.outputs[0].is_cuda else None

    def _post(self, flat: Flat, call: Call | None = None) -> Work:
        assert self._team is not None
        source, target = flat.input, flat.output
        event = torch.cuda.current_stream(source.device).record_event() if source.is_cuda else None
        request = self._team.post(
            _team.Sum(
                target is not source,
                *flat.type_and_count,
                source.data_ptr(),
                target.data_ptr(),
                None,
                None if event is None else event.cuda_event,
            ),
            buffers=(flat, event),
        )
        work = Work(request.wait, flat.finish, call.outputs if call else [target])
        return self._completer.add(work, call is not None and call.is_synchronous)

    def _post_to_gloo(self, flat: Flat, outputs: list[torch.Tensor]) -> Work:
        """Gloo lacks some forms of a sum, which must work whoever makes them."""
        whole = flat.input if flat.output is flat.input else flat.input.clone()
        pending = self._gloo.allreduce([torch.view_as_real(whole) if whole.is_complex() else whole])
        rank, size = self._gloo.rank(), self._gloo.size()

        def poll(seconds: float) -> bool:
            if 0 < seconds < math.inf:  # torch takes less than a millisecond for no limit
                with contextlib.suppress(RuntimeError):  # a failure is raised again below
                    pending.wait(timedelta(seconds=max(seconds, 1e-3)))
            try:
                return bool((seconds == math.inf or pending.is_completed()) and pending.wait())
            except RuntimeError as failure:
                raise Error(str(failure)) from failure

        def finish() -> None:
            pending.wait()  # on a GPU, this orders the current stream
            if whole is not flat.output:
                flat.output.copy_(whole.view(size, flat.output.numel())[rank])
            if flat.finish is not None:
                flat.finish()

        return self._completer.add(Work(poll, finish, outputs))

    def start(self, call: Call) -> Work | None:
        """Returns None if the call should go to gloo or NCCL as it is."""
        obstacle = call.obstacle()
        reason = obstacle or self._reason_to_pass(call)
        if reason is None:
            return self._post(call.flatten(self._gloo.rank()), call)
        _team.note_passed(reason, call.count)
        if obstacle or call.is_plain_allreduce:
            return None
        if call.outputs[0].is_cuda and self._placement.nccl_can_run:
            return None
        return self._post_to_gloo(call.flatten(self._gloo.rank()), call.outputs)

    def drain(self) -> None:
        self._completer.drain()

    def set_timeout(self, seconds: float) -> None:
        if self._team is not None:
            self._team.set_timeout(seconds)

    def close(self, is_aborting: bool = False) -> None:
        """Pending sums are waited for, unless the program is failing."""
        if self._process != os.getpid():
            return
        if not (is_aborting or sys.exc_info()[0] or hasattr(sys, "last_value")):
            self.drain()
        if self._team is not None:
            self._team.destroy()
        self._completer.close()
