"""The package on CUDA tensors. Every rank checks its own results against sums made on the host.

Input on a side stream comes after a long pause there, so a sum that did not wait would miss it.
"""

import torch
import torch.distributed as dist
import winnow.torch
from ddp_cases import ROWS, WIDTH, WORLD, Tables, batch, oracle
from torch.nn.parallel import DistributedDataParallel

DEVICE = torch.device("cuda", WORLD.rank % torch.cuda.device_count())
TYPES = (torch.float32, torch.bfloat16)
PAUSE_CYCLES = 100_000_000


class Foreign:
    """A tensor, as another library's array would show it."""

    def __init__(self, tensor, stream):
        self.__cuda_array_interface__ = {
            "version": 3,
            "data": (tensor.data_ptr(), False),
            "shape": tuple(tensor.shape),
            "typestr": "<f4",
            "stream": stream,
        }


def pause(_gradient=None):
    torch.cuda._sleep(PAUSE_CYCLES)


def terms(step, dtype=torch.float32):
    table = torch.zeros(ROWS, WIDTH).index_add_(0, *batch(WORLD.rank, step, torch.float32))
    return table.to(DEVICE, dtype)


def late_terms(stream, step, dtype=torch.float32):
    source = terms(step, dtype)
    data = torch.zeros_like(source)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        pause()
        data.copy_(source)
    source.record_stream(stream)
    return data


def check_sum(data, step, divisor=1):
    wanted = oracle(range(WORLD.size), step, divisor)
    assert torch.equal(data.cpu().double(), wanted), (data.dtype, step)


def check_tensors():
    side = torch.cuda.Stream()
    for dtype in TYPES:
        check_sum(winnow.allreduce(terms(0, dtype)), 0)
        data = terms(1, dtype)
        check_sum(winnow.allreduce(data, blocks=data.any(1)), 1)
        for step in (2, 3):  # loading a kernel for the first time may itself wait for the GPU
            data = late_terms(side, step, dtype)
            with torch.cuda.stream(side):
                winnow.allreduce(data)
            check_sum(data, step)


def check_array_interface():
    side = torch.cuda.Stream()
    for step, stream in enumerate((None, 1, 2, side.cuda_stream)):
        data = late_terms(side, step)
        if stream != side.cuda_stream:
            side.synchronize()
        winnow.allreduce(Foreign(data, stream))
        check_sum(data, step)


def check_hook(dtype, **options):
    """DDP fills its buckets on the stream that was current when it was made."""
    model = DistributedDataParallel(Tables(dtype).to(DEVICE), bucket_cap_mb=0.5, **options)
    winnow.torch.register(model)
    for table in model.parameters():
        table.register_hook(pause)
    for step in range(2):  # DDP makes its buckets anew after the first step
        before = winnow.counters().bytes_reduced
        model.zero_grad()
        model(*(part.to(DEVICE) for part in batch(WORLD.rank, step, dtype))).backward()
        for table in model.parameters():
            check_sum(table.grad, step, WORLD.size)
        size = sum(table.nbytes for table in model.parameters())
        assert winnow.counters().bytes_reduced - before == size


def main():
    torch.cuda.set_device(DEVICE)
    winnow.torch.init_process_group()
    check_tensors()
    check_array_interface()
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
        with torch.cuda.stream(stream):
            for dtype in TYPES:
                check_hook(dtype)
            check_hook(torch.float32, gradient_as_bucket_view=True)
    dist.barrier()
    if WORLD.rank == 0:
        print("all checked")
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
