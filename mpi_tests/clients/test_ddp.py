"""PyTorch's DDP with the package's hook. PyTorch is slow to import, so a job does much."""

import re
import socket

import pytest
from launcher import SOURCE
from python_launcher import Python, unpreloaded

EXAMPLE = SOURCE / "examples" / "train_ddp.py"

# Each rank tries both entry points, as torchrun would end the others when one failed.
UNDER_TORCHRUN = """
import sys, torch, winnow.torch

torch.distributed.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1))
for attempt in (winnow.torch.init_process_group, lambda: winnow.torch.register(model)):
    try:
        attempt()
    except winnow.Error as error:
        sys.stdout.write(f"{error}\\n")
"""


@pytest.fixture
def python(mpi, request, tmp_path_factory):
    if mpi.family != "mpich":
        pytest.skip("the environment that has PyTorch has MPICH")
    return Python(mpi, request.getfixturevalue("horovod_mpich_env"), tmp_path_factory)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize(("ranks", "preload"), [(2, False), (3, True)])
def test_hook_averages(python, ranks, preload):
    job = python.script("ddp_cases.py", ranks=ranks, preload=preload, env=unpreloaded(python))
    assert "all checked" in job.stdout, str(job)
    assert job.messages == [], str(job)


def test_sparsifiers_lose_nothing(python):
    job = python.script("sparsify_cases.py", "cpu")
    assert "all checked" in job.stdout, str(job)
    assert job.messages == [], str(job)


def test_example_ends_with_the_weights_of_gloo(python):
    small = ["--users", "20000", "--items", "5000", "--steps", "5", "--hook"]
    ours, gloos = (python.script(EXAMPLE, *small, hook) for hook in ("winnow", "gloo"))

    assert ours.report["bytes_reduced"] == 5 * 25000 * 64 * 4, str(ours)
    assert gloos.report["calls_offloaded"] == 0, str(gloos)
    assert len({re.search(r"weights: (\w+)", job.stdout)[1] for job in (ours, gloos)}) == 1


def test_torchrun_is_told_to_use_mpirun(python, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(UNDER_TORCHRUN)
    torchrun = f"-m torch.distributed.run --nproc-per-node 2 --master-port {free_port()}"
    done = python.alone(*torchrun.split(), script, env={"UCX_NET_DEVICES": "lo"})
    assert done.stdout.count("torchrun started these processes. Run `mpirun") == 4, done


def test_launcher_of_another_mpi_is_named(python):
    """MPICH ignores what Open MPI's launcher tells a rank, and runs alone."""
    env = {"OMPI_COMM_WORLD_SIZE": 2, "UCX_NET_DEVICES": "lo"}
    done = python.alone(EXAMPLE, env=env)
    assert "started 2 ranks, but MPI sees only this one" in done.stderr, done


def test_srun_without_pmi_is_an_error(python):
    done = python.alone(EXAMPLE, env={"SLURM_STEP_NUM_TASKS": 2, "UCX_NET_DEVICES": "lo"})
    assert done.returncode != 0, done
    assert "srun started 2 tasks, but MPI sees only this one" in done.stderr, done
