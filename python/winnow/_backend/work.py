"""The handle of a sum that is under way, and the thread that completes such handles."""

from __future__ import annotations

import collections
import functools
import math
import queue
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as dist

from winnow._library import Error

# Python runs signal handlers only between calls into the library.
_WAIT_SLICE = 0.1

# Torch's C++ may hold a work without its Python half, and a wait would then never end. So a work
# that C++ has asked for is kept until it is waited for. DDP never waits for some, hence the limit.
_unclaimed: collections.OrderedDict[int, Work] = collections.OrderedDict()
_UNCLAIMED_MAX = 1024

# DDP's join() hands C++ the work of a single number, and asks for its result after the wait.
_recent_scalars: collections.deque[Work] = collections.deque(maxlen=64)


@functools.cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    """Work on the caller's stream would wait for all that the backward pass has queued since."""
    return torch.cuda.Stream(device, priority=-1)


class Work(dist.Work):
    """`poll` waits for up to some seconds, and says whether the sum is done, or raises Error.

    `finish` then runs once, on whichever thread first finds that.
    """

    def __init__(
        self,
        poll: Callable[[float], bool],
        finish: Callable[[], None] | None,
        outputs: list[torch.Tensor],
    ) -> None:
        super().__init__()
        self._pending: tuple[Any, Any] | None = (poll, finish)
        self._outputs = outputs
        self._waits = 0
        self._lock = threading.RLock()
        self._error: Exception | None = None
        self._triggers: list[torch.futures.Future[None]] = []

    @property
    def device(self) -> torch.device:
        return self._outputs[0].device

    def keep_alive(self, is_for_python: bool) -> None:
        first = self._outputs[0]
        if not first.requires_grad and first.untyped_storage().nbytes() <= 8:
            _recent_scalars.append(self)
        if not is_for_python:
            _unclaimed[id(self)] = self
            if len(_unclaimed) > _UNCLAIMED_MAX:
                _unclaimed.popitem(last=False)

    def _finish(self, finish: Callable[[], None]) -> None:
        device = self.device
        with torch.inference_mode():
            if device.type != "cuda":
                finish()
                return
            with torch.cuda.stream(stream := _side_stream(device)):
                finish()
        stream.synchronize()

    def progress(self, seconds: float) -> bool:
        """Waits for up to that long, and returns whether the work is complete."""
        pending = self._pending
        error: Exception | None = None
        if pending is None:
            return True
        poll, finish = pending
        try:
            if not poll(seconds):
                return False
        except Error as failure:
            error = failure

        with self._lock:
            if self._pending is None:
                return True
            try:
                if error is None and finish is not None:
                    self._finish(finish)
            except RuntimeError as failure:
                error = failure
            self._error, self._pending = error, None
            triggers, self._triggers = self._triggers, []
            for trigger in triggers:
                trigger.set_result(None)
        return True

    def wait(self, timeout: timedelta | None = None) -> bool:
        self._waits += 1
        if self._waits >= len(self._outputs):  # a functional collective waits once for each
            _unclaimed.pop(id(self), None)
        deadline = time.monotonic() + timeout.total_seconds() if timeout else math.inf
        while not self.progress(max(0, min(_WAIT_SLICE, deadline - time.monotonic()))):
            if time.monotonic() >= deadline:
                raise dist.DistBackendError(f"Winnow: a sum is not complete after {timeout}")
        with self._lock:  # another thread may still be firing the futures
            self.result()
        return True

    def result(self) -> list[torch.Tensor]:
        if self._error is not None:
            raise dist.DistBackendError(f"Winnow: {self._error}")
        return self._outputs

    def get_future(self) -> torch.futures.Future[list[torch.Tensor]]:
        _unclaimed.pop(id(self), None)
        device = self.device
        trigger: torch.futures.Future[None] = torch.futures.Future(
            devices=[device] if device.type == "cuda" else None
        )
        # Future.set_exception() is invisible to C++, but an error in a callback is not.
        future: torch.futures.Future[list[torch.Tensor]] = trigger.then(lambda _: self.result())
        with self._lock:
            if self._pending is not None:
                self._triggers.append(trigger)
                return future
        trigger.set_result(None)
        return future

    def is_completed(self) -> bool:
        return self.progress(0)

    def is_success(self) -> bool:
        return self._error is None

    def exception(self) -> Exception | None:
        return self._error

    def synchronize(self) -> None:
        self.wait()

    block_current_stream = synchronize


class Completer:
    """Completes a group's works in order, so that their futures fire though nobody waits."""

    def __init__(self) -> None:
        self._works: queue.Queue[Work | None] = queue.Queue()
        self._thread = threading.Thread(target=self._run, name="winnow-completer", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        while (work := self._works.get()) is not None:
            if work.device.type == "cuda":  # or this thread would open a context on GPU 0
                torch.cuda.set_device(work.device)
            work.progress(math.inf)
            del work
            self._works.task_done()

    def add(self, work: Work, is_awaited: bool = False) -> Work:
        """A work that `is_awaited` at once is mostly spared the hand-over to the thread."""
        # A future's callback may post another sum, and wait for that one's future.
        seconds = (
            math.inf if threading.current_thread() is self._thread else _WAIT_SLICE * is_awaited
        )
        is_complete = False
        try:
            is_complete = seconds > 0 and work.progress(seconds)
        finally:  # also if a signal's handler raises
            if not is_complete:
                self._works.put(work)
        return work

    def drain(self) -> None:
        """Waits for all the works so far."""
        if threading.current_thread() is not self._thread and self._thread.is_alive():
            self._works.join()

    def close(self) -> None:
        self._works.put(None)
        if threading.current_thread() is not self._thread:
            self._thread.join()
