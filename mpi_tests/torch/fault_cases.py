"""Cases that each need a job of their own."""

import ctypes
import os
import signal
import sys
import time
from pathlib import Path

import torch
import torch.distributed as dist
from cases import RANK, RANKS, expecting_offloads, main


def case_a_rank_stops_once():
    """torchrun cannot see that, as it cannot see the death of another host."""
    dist.all_reduce(tensor := torch.ones(1 << 20))
    if RANK == 1 and os.environ["TORCHELASTIC_RESTART_COUNT"] == "0":
        signal.pause()
    dist.all_reduce(tensor)
    assert tensor.eq(RANKS**2).all()


def case_a_rank_raises():
    if RANK == 1:
        dist.all_reduce(torch.ones(4), async_op=True)
        raise ValueError("the program's own mistake")
    signal.pause()


def case_a_rank_goes_on_alone():
    groups = [dist.new_group() for _ in range(5)]
    for group in groups:
        dist.all_reduce(torch.ones(1 << 20), group=group)
    time.sleep(6 * (RANK == 0))
    dist.destroy_process_group()
    print(f"rank {RANK}: all checked", flush=True)
    sys.exit()


def case_two_copies_of_ucx():
    with expecting_offloads(1):
        dist.all_reduce(tensor := torch.ones(1 << 20))
    assert tensor.eq(RANKS).all()
    assert "libwinnow_ucp" in Path("/proc/self/maps").read_text()

    ucx, config, context = ctypes.CDLL("libucp.so.0"), ctypes.c_void_p(), ctypes.c_void_p()
    params = (ctypes.c_uint64 * 32)(1, 1)  # only the features are given, and are the tag API
    assert ucx.ucp_config_read(None, None, ctypes.byref(config)) == 0
    assert ucx.ucp_init_version(1, 12, params, config, ctypes.byref(context)) == 0
    ucx.ucp_cleanup(context)


def case_nccl_keeps_what_is_dense():
    for count, step, taken in ((1 << 23, 1, 0), (1 << 23 | 1, 997, 4), (1 << 10, 997, 0)):
        with expecting_offloads(taken + 4 * (count > 1 << 10)):  # four calls vote
            for _ in range(16):
                tensor = torch.zeros(count, device="cuda")
                tensor[::step] = 1
                dist.all_reduce(tensor)
        assert tensor[::step].eq(RANKS).all()


if __name__ == "__main__":
    main(dict(globals()), timeout=4 if "a_rank_stops_once" in sys.argv else 60)
