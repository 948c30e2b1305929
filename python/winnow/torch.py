"""Winnow's hook for PyTorch's DistributedDataParallel, and its sparsifiers.

On the winnow backend, a model needs the hook only to sparsify. Under an MPI launcher:

    winnow.torch.init_process_group()
    model = DistributedDataParallel(model)
    winnow.torch.register(model)
"""

from __future__ import annotations

import os
import socket
from datetime import timedelta
from typing import TYPE_CHECKING

import torch.distributed as dist
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from winnow import _backend, _hook, _mpi
from winnow._buffer import check_tensor
from winnow._library import Error, load
from winnow._sparsifier import RandomK, Sparsifier, Threshold, TopK

if TYPE_CHECKING:
    from mpi4py import MPI

__all__ = ["RandomK", "Sparsifier", "Threshold", "TopK", "init_process_group", "register"]

_NEEDS_MPIRUN = (
    "this needs an MPI launch, and torchrun started these processes. Run `mpirun -np N python"
    ' SCRIPT` instead, or call torch.distributed.init_process_group("winnow"), which needs no MPI'
)

_backend.register()


def _check_launch(comm: MPI.Intracomm) -> None:
    """Detects a launcher that is not the MPI's own, under which each process is a job of one."""
    if comm.size > 1:
        return
    if dist.is_torchelastic_launched() and os.environ.get("WORLD_SIZE", "1") != "1":
        raise Error(_NEEDS_MPIRUN)
    for name in ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE"):
        if os.environ.get(name, "1") != "1":
            raise Error(
                f"the launcher started {os.environ[name]} ranks, but MPI sees only this one: use"
                " the mpirun of the MPI that mpi4py was built for"
            )
    tasks = os.environ.get("SLURM_STEP_NUM_TASKS", "1")
    if tasks != "1" and not {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"} & os.environ.keys():
        raise Error(
            f"srun started {tasks} tasks, but MPI sees only this one, so each would train its own"
            " model: give srun the --mpi=pmix or --mpi=pmi2 that the MPI was built for"
        )


def _check_ranks(comm: MPI.Intracomm, group: dist.ProcessGroup) -> None:
    """Checks that MPI and torch number the ranks alike.

    The check runs over torch's group, so that all ranks fail together and none is left waiting.
    """
    size = dist.get_world_size(group)
    places = [(0, 0)] * size
    dist.all_gather_object(places, (comm.rank, comm.size), group)
    for rank, (mpi_rank, mpi_size) in enumerate(places):
        if (mpi_rank, mpi_size) != (rank, size):
            raise Error(
                f"torch's rank {rank} of {size} is MPI's rank {mpi_rank} of {mpi_size}. Start the"
                " job with mpirun and call winnow.torch.init_process_group(); for a model on a"
                " subgroup, pass a comm with the same ranks in the same order"
            )


def _check_model(model: DistributedDataParallel) -> None:
    if not isinstance(model, DistributedDataParallel):
        raise TypeError(f"wrap the {type(model).__name__} in DistributedDataParallel first")
    for parameter in model.parameters():
        if parameter.requires_grad:
            check_tensor(parameter)
    for name, module in model.module.named_modules():
        is_table = isinstance(module, (nn.Embedding, nn.EmbeddingBag))
        if is_table and module.sparse and module.weight.requires_grad:
            raise ValueError(
                f"{name or 'the model'} has sparse=True, and Winnow finds the zeros in dense"
                " gradients: make it with sparse=False, or leave this model to gloo"
            )


def _open_store(comm: MPI.Intracomm, timeout: timedelta) -> dist.Store:
    """Rank 0 opens torch's store, and broadcasts its address to the other ranks."""
    if comm.rank != 0:
        host, port = comm.bcast(None)
        return dist.TCPStore(host, port, comm.size, is_master=False, timeout=timeout)

    host = os.environ.get("MASTER_ADDR") or socket.gethostname()
    port = int(os.environ.get("MASTER_PORT") or 0)
    store = dist.TCPStore(
        host, port, comm.size, is_master=True, timeout=timeout, wait_for_workers=False
    )
    comm.bcast((host, store.port))
    return store


def init_process_group(timeout: timedelta = timedelta(minutes=30)) -> None:
    """Starts torch.distributed on gloo, with the ranks of MPI.COMM_WORLD.

    The ranks meet at rank 0's host name and a free port, or at its MASTER_ADDR and MASTER_PORT.
    """
    world = _mpi.communicator(None)
    _check_launch(world)
    store = _open_store(world, timeout)
    dist.init_process_group(
        "gloo", store=store, rank=world.rank, world_size=world.size, timeout=timeout
    )


def register(
    model: DistributedDataParallel,
    comm: MPI.Intracomm | None = None,
    *,
    sparsify: Sparsifier | None = None,
) -> None:
    """Has Winnow average the model's gradients. Every rank of the model must call this.

    `comm` has the ranks of the model's process group, and is MPI.COMM_WORLD unless given. A model
    on the winnow backend needs none, and uses its process group.

    The average is exact unless `sparsify` is given: a TopK, RandomK or Threshold. That sends only
    some blocks at each step, and adds the others to the next step's gradients.
    """
    if sparsify is not None and not isinstance(sparsify, Sparsifier):
        raise TypeError(f"sparsify must be a TopK, a RandomK or a Threshold, not {sparsify!r}")
    _check_model(model)
    if comm is None and dist.get_backend(model.process_group) == _backend.NAME:
        state = _hook.State(model.process_group, sparsify)
    else:
        _check_launch(_mpi.communicator(None))
        comm = _mpi.communicator(comm)
        _check_ranks(comm, model.process_group)
        load()
        # On its own communicator, the hook cannot be confused with another thread's collectives.
        state = _hook.State(comm.Dup(), sparsify)
    if sparsify is not None:
        sparsify._bind(model.module)
    model.register_comm_hook(state, _hook.average)
