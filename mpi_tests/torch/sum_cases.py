"""Each form of a sum, against values that are worked out here, and what is left to others."""

import gc
import os
import signal
import time
import warnings
import weakref
from datetime import timedelta

import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as funcol
from cases import ALL_RANKS, DEVICE, RANK, RANKS, expecting_offloads, main, same

warnings.simplefilter("ignore", FutureWarning)
FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
INTEGERS = [torch.int8, torch.uint8, torch.int32, torch.int64]


def pattern(*shape, dtype=torch.float32):
    """A rank's input is its number, from 1, times this. Every sum and average of it is exact."""
    count = torch.Size(shape).numel()
    return (torch.arange(count, device=DEVICE) % 7 % 3 * 2).view(shape).to(dtype)


def ops(dtype):
    yield dist.ReduceOp.SUM, lambda x: x * ALL_RANKS
    if dtype.is_floating_point and (dtype != torch.float16 or RANKS == 2):
        yield dist.ReduceOp.AVG, lambda x: x * ALL_RANKS / RANKS
    if dtype.is_floating_point:
        yield dist._make_nccl_premul_sum(0.5), lambda x: x * ALL_RANKS / 2
        factor = torch.tensor([0.25], dtype=dtype, device=DEVICE)
        yield dist._make_nccl_premul_sum(factor), lambda x: x * ALL_RANKS / 4


def error_of(call):
    try:
        call()
    except RuntimeError as error:
        return str(error)
    return "no error"


def case_types_and_ops():
    for dtype in FLOATS + INTEGERS:
        for op, expected in ops(dtype):
            for rows in (3, 30011):
                whole = pattern(RANKS, rows, 5, dtype=dtype)
                mine, part = whole * (RANK + 1), torch.empty_like(whole[0])
                with expecting_offloads(2):
                    dist.reduce_scatter_tensor(part.view(-1), mine.view(-1), op)
                    same(mine, whole * (RANK + 1))
                    dist.all_reduce(mine, op)
                same(mine, expected(whole))
                same(part, expected(whole)[RANK])


def case_odd_tensors():
    for make in (
        lambda x: x.t(),
        lambda x: x[:, ::2],
        lambda x: x[:0],
        lambda x: x[1, 1],
        lambda x: x * (1 + 2j),
        torch.nn.Parameter,
    ):
        tensor = make(pattern(6, 10) * (RANK + 1))
        with expecting_offloads(1):
            dist.all_reduce(tensor)
        same(tensor.detach(), make(pattern(6, 10) * ALL_RANKS).detach())

    with torch.inference_mode():
        tensor = pattern(8) * (RANK + 1)
        dist.all_reduce(tensor, dist.ReduceOp.AVG, async_op=True).get_future().wait()
    same(tensor, pattern(8) * ALL_RANKS / RANKS)

    large = torch.full((4,), 60000.0, dtype=torch.float16, device=DEVICE)
    dist.all_reduce(large, dist.ReduceOp.AVG)
    assert large.isfinite().all()


def case_lists_and_coalesced_forms():
    shapes = [(RANKS * 2, 3), (RANKS * 1000,), (RANKS,)]
    sums = [pattern(*shape) * ALL_RANKS for shape in shapes]
    group = dist.group.WORLD

    def inputs():
        return [pattern(*shape) * (RANK + 1) for shape in shapes]

    with expecting_offloads(6):
        tensors = inputs()
        dist.all_reduce_coalesced(tensors)
        same(tensors, sums)
        same([+x for x in funcol.all_reduce_coalesced(inputs(), "sum", group)], sums)
        parts = funcol.reduce_scatter_tensor_coalesced(inputs(), "avg", [0] * 3, group)
        same([+x for x in parts], [x.chunk(RANKS)[RANK] / RANKS for x in sums])

        part = torch.empty(1000, device=DEVICE)
        dist.reduce_scatter(part, list(inputs()[1].chunk(RANKS)))
        same(part, sums[1].chunk(RANKS)[RANK])

        whole = inputs()[1]
        dist.reduce_scatter_tensor(whole.chunk(RANKS)[RANK], whole)
        same(whole.chunk(RANKS)[RANK], part)

        tensors = inputs()
        with dist._coalescing_manager():
            for tensor in tensors:
                dist.all_reduce(tensor)
        same(tensors, sums)


def case_an_output_anywhere_in_the_input():
    for place in range(RANKS):
        whole = pattern(RANKS, 300000) * (RANK + 1)
        dist.reduce_scatter_tensor(whole[place], whole.view(-1))
        same(whole[place], pattern(RANKS, 300000)[RANK] * ALL_RANKS)


def case_a_pending_functional_result():
    tensor = funcol.all_reduce(pattern(9), "sum", dist.group.WORLD)
    with expecting_offloads():
        dist.all_reduce(tensor := tensor.wait() if RANK else tensor)
    same(+tensor, pattern(9) * RANKS**2)


def case_a_signal_may_interrupt_a_sum():
    def interrupt(*_):
        raise RuntimeError("interrupted")

    tensor = (pattern(2000, 2000) * (RANK + 1)).t()
    dist.all_reduce(tensor.clone())  # so that the next is posted before the alarm
    dist.barrier()
    if RANK == 0:
        signal.signal(signal.SIGALRM, interrupt)
        signal.setitimer(signal.ITIMER_REAL, 0.09)
        assert error_of(lambda: dist.all_reduce(tensor)) == "interrupted"
    else:
        time.sleep(1)
        dist.all_reduce(tensor)
    dist.barrier()
    same(tensor, pattern(2000, 2000).t() * ALL_RANKS)


def case_the_future_is_done_after_the_wait():
    for _ in range(200):
        future = (work := dist.all_reduce(pattern(4), async_op=True)).get_future()
        assert work.wait()
        assert future.done()


def case_the_timeout_can_be_raised():
    if hasattr(dist.ProcessGroup, "set_timeout"):
        dist.barrier()
        group = dist.new_group(timeout=timedelta(seconds=2))
        group.set_timeout(timedelta(seconds=60))
        time.sleep(3 * (RANK == 1))
        dist.all_reduce(tensor := pattern(9), group=group)
        same(tensor, pattern(9) * RANKS)


def case_all_else_is_passed_on():
    mine = torch.tensor([RANK + 1.0], device=DEVICE)
    with expecting_offloads(0):
        dist.all_reduce(largest := mine.clone(), dist.ReduceOp.MAX)
        dist.broadcast(first := mine.clone(), 0)
        dist.all_gather_into_tensor(gathered := mine.new_empty(RANKS), mine)
        dist.all_reduce(sparse := torch.eye(3, device=DEVICE).to_sparse())
        dist.all_gather_object(objects := [None] * RANKS, RANK)
        if RANK < 2:
            (dist.recv if RANK else dist.send)(sent := torch.tensor([RANK + 7]), 1 - RANK)
            assert sent.item() == 7
    assert (largest.item(), first.item(), gathered.sum().item()) == (RANKS, 1, ALL_RANKS)
    assert objects == list(range(RANKS))
    same(sparse.to_dense().cpu(), torch.eye(3) * RANKS)


def case_the_other_collectives():
    mine, ranks = torch.tensor([RANK]), list(range(RANKS))
    dist.all_to_all_single(exchanged := torch.empty(RANKS, dtype=torch.long), mine.repeat(RANKS))
    dist.all_gather(gathered := [mine.clone() for _ in ranks], mine)
    dist.scatter(part := mine * 0, gathered if RANK == 0 else None)
    dist.gather(mine, collected := [mine * 0 for _ in ranks] if RANK == 0 else None)
    dist.reduce(total := mine + 1, 0)
    assert exchanged.tolist() == torch.cat(gathered).tolist() == ranks
    assert part.item() == RANK
    assert RANK > 0 or (total.item() == ALL_RANKS and torch.cat(collected).tolist() == ranks)
    assert funcol.all_gather_tensor(mine, 0, dist.group.WORLD).tolist() == ranks


def case_gloo_may_need_the_gil():
    """Its thread frees the last reference to a tensor while we start the next broadcast."""
    for _ in range(300):
        dist._broadcast_coalesced(dist.group.WORLD, [torch.ones(3), torch.ones(3).int()], 4, 0)
        dist.broadcast(torch.ones(3), 0, async_op=True)


def case_a_sum_goes_on_while_nobody_waits():
    """The others post only after rank 0 has, and rank 0 only watches the future."""
    tensor = pattern(1 << 20) * (RANK + 1)
    other = dist.new_group(backend="gloo")
    if RANK != 0:
        dist.barrier(other)
    work = dist.all_reduce(tensor, async_op=True)
    future = work.get_future()
    if RANK == 0:
        assert not work.is_completed()
        dist.barrier(other)
    while not future.done():
        time.sleep(0.01)
    same(future.value()[0], pattern(1 << 20) * ALL_RANKS)


def case_a_wait_may_time_out():
    tensor = pattern(9)
    other = dist.new_group(backend="gloo")
    if RANK != 0:
        dist.barrier(other)
    work = dist.all_reduce(tensor, dist.ReduceOp.AVG, async_op=True)
    if RANK == 0:
        assert "not complete" in error_of(lambda: work.wait(timedelta(milliseconds=20)))
        dist.barrier(other)
    work.wait()
    torch.testing.assert_close(tensor, pattern(9))


def case_a_barrier_ends_earlier_sums():
    dist.all_reduce(tensor := pattern(1 << 22) * (RANK + 1), async_op=True)
    dist.barrier()
    same(tensor, pattern(1 << 22) * ALL_RANKS)


def case_a_callback_may_wait_for_another_sum():
    def again(done):
        return dist.all_reduce(done.value()[0], async_op=True).get_future().wait()

    time.sleep(0.1 * RANK)
    future = dist.all_reduce(pattern(9) * (RANK + 1), async_op=True).get_future().then(again)
    same(future.wait()[0], pattern(9) * ALL_RANKS * RANKS)


def case_errors_raise_in_wait_and_in_the_future():
    work = dist.all_reduce(pattern(4 + (RANK == 1)), async_op=True)
    for wait in (work.wait, work.get_future().wait):
        assert "rank 1 has 5" in error_of(wait)
    case_odd_tensors()


def case_no_tensor_is_kept():
    storages = []
    for _ in range(20):
        result = funcol.all_reduce(pattern(1000), "sum", dist.group.WORLD).wait()
        dist.all_reduce(result, async_op=True)
        storages.append(weakref.ref(result.untyped_storage()))
    dist.barrier()
    gc.collect()
    assert sum(storage() is not None for storage in storages) <= 2


def case_subgroups():
    groups = [dist.new_group(ranks) for ranks in ([0, RANKS - 1], [0], list(range(RANKS)))]
    if RANK in (0, RANKS - 1):
        with expecting_offloads(1):
            dist.all_reduce(tensor := pattern(9) * (RANK + 1), group=groups[0])
        same(tensor, pattern(9) * (1 + RANKS))
        dist.destroy_process_group(groups[0])
    if RANK == 0:
        dist.all_reduce(tensor := pattern(9), dist.ReduceOp.AVG, groups[1])
        same(tensor, pattern(9))
    with expecting_offloads(1):
        dist.all_reduce(tensor := pattern(9) * (RANK + 1), group=groups[2])
    same(tensor, pattern(9) * ALL_RANKS)


if DEVICE == "cuda":

    def case_coalescing_on_a_device():
        if "TEST_OWN_HOSTS" in os.environ:  # gloo cannot
            tensors = [pattern(1 << 22) * (RANK + 1) for _ in range(2)]
            with dist._coalescing_manager(device=tensors[0].device):
                for tensor in tensors:
                    dist.all_reduce(tensor)
            same(tensors, [pattern(1 << 22) * ALL_RANKS] * 2)

    def case_a_sum_follows_the_current_stream_alone():
        tensor, expected = torch.zeros(1 << 22, device=DEVICE), pattern(1 << 22) * ALL_RANKS
        mine = pattern(1 << 22) * (RANK + 1)
        dist.all_reduce(tensor)
        torch.cuda.synchronize()
        with torch.cuda.stream(stream := torch.cuda.Stream()):
            torch.cuda._sleep(400_000_000)
            work = dist.all_reduce(tensor.copy_(mine), async_op=True)
            assert not stream.query(), "posting has waited for the stream"
        torch.cuda._sleep(8_000_000_000)
        work.wait()
        assert not torch.cuda.current_stream().query(), "the sum has waited for another stream"
        same(tensor, expected)


if __name__ == "__main__":
    main(dict(globals()))
