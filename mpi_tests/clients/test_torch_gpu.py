"""The package on a GPU, with the PyTorch and mpi4py of the Python that runs pytest.

Nothing is installed, so these run on a host without a network. Ranks may share a GPU.
"""

import functools
import os
import re
import subprocess
import sys

import pytest
from launcher import SOURCE
from python_launcher import HERE, TIMEOUT

PROBE = "import mpi4py, torch; assert torch.cuda.is_available(), 'PyTorch sees no GPU'"


@functools.cache
def obstacle():
    done = subprocess.run(
        [sys.executable, "-c", PROBE], capture_output=True, text=True, timeout=TIMEOUT, check=False
    )
    return done.stderr.strip().rpartition("\n")[2] if done.returncode else None


@pytest.fixture
def script(openmpi):
    """Gives a function that runs a script on every rank."""
    if not openmpi.build.defines("HAVE_CUDA"):
        pytest.skip("this build has no CUDA")
    if obstacle() is not None:
        pytest.skip(f"needs a GPU, and PyTorch and mpi4py in {sys.executable}: {obstacle()}")
    paths = filter(None, [str(SOURCE / "python"), os.environ.get("PYTHONPATH")])
    env = {
        "PYTHONPATH": os.pathsep.join(paths),
        "MASTER_ADDR": "127.0.0.1",
        "GLOO_SOCKET_IFNAME": "lo",
        "OMP_NUM_THREADS": 1,
    }
    return functools.partial(openmpi.run, sys.executable, "-m", "mpi4py", env=env, timeout=TIMEOUT)


def assert_all_on_device(job):
    assert job.report["calls_on_device"] == job.report["calls_offloaded"] > 0, str(job)
    assert job.report["calls_passed"] == 0, str(job)


@pytest.mark.parametrize("ranks", [2, 4])
def test_gpu_tensors_and_gradients_are_summed(script, ranks):
    job = script(HERE / "gpu_cases.py", ranks=ranks)
    assert "all checked" in job.stdout, str(job)
    assert_all_on_device(job)


def test_gpu_sparsifiers_lose_nothing(script):
    job = script(HERE / "sparsify_cases.py", "cuda")
    assert "all checked" in job.stdout, str(job)
    assert "winnow_sparsify: a buffer is on a GPU" in str(job)
    assert_all_on_device(job)


def test_gpu_example_ends_with_the_weights_of_gloo(script):
    flags = ["--device", "cuda", "--users", "20000", "--items", "5000", "--steps", "5", "--hook"]
    example = SOURCE / "examples" / "train_ddp.py"
    ours, gloos = (script(example, *flags, hook) for hook in ("winnow", "gloo"))

    assert_all_on_device(ours)
    assert ours.report["bytes_reduced"] == 5 * 25000 * 64 * 4, str(ours)
    assert len({re.search(r"weights: (\w+)", job.stdout)[1] for job in (ours, gloos)}) == 1
