"""A plain Horovod script, with nothing tuned for Winnow. It prints a step's median seconds."""

import statistics
import sys
import time

import horovod.torch as hvd
import torch

USERS, ITEMS, WIDTH, BATCH = 138493, 26744, 64, 1024

hvd.init()
torch.set_num_threads(1)
torch.manual_seed(hvd.rank())
tables = torch.nn.ModuleList(
    torch.nn.Embedding(rows, WIDTH, sparse="--sparse" in sys.argv) for rows in (USERS, ITEMS)
)
optimizer = hvd.DistributedOptimizer(
    torch.optim.SGD(tables.parameters(), lr=0.01), named_parameters=tables.named_parameters()
)

seconds = []
for _ in range(200 if "--sparse" in sys.argv else 8):
    users, items = torch.randint(USERS, (BATCH,)), torch.randint(ITEMS, (BATCH,))
    start = time.perf_counter()
    optimizer.zero_grad()
    (tables[0](users) * tables[1](items)).sum(dim=1).square().mean().backward()
    optimizer.step()
    seconds.append(time.perf_counter() - start)
if hvd.rank() == 0:
    print("result:", statistics.median(seconds[1:]), sep="\t")
