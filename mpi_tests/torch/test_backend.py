"""The torch.distributed backend, from the wheel. CI runs the tests whose names have "short"."""

import functools
import re
import subprocess

import pytest
from checks import reasons
from environments import conda_environment
from launcher import SOURCE

PASSING = {"TEST_PASSES_ON": 1, "WINNOW_FALLBACK": None}
ANY_WAY = ["types_and_ops", "odd_tensors", "lists_and_coalesced_forms", "subgroups"]
ANY_WAY += ["a_wait_may_time_out"]
TRAINING = "ddp bucket_views_and_no_sync unused_parameters join fsdp2 hybrid_sharding compiled"
HOOK = "the_hook_and_copies the_python_reducer a_sparsifier_loses_nothing"


@functools.cache
def has_gpu(python):
    probe = "import torch; assert torch.cuda.is_available()"
    return subprocess.run([python, "-c", probe], capture_output=True, check=False).returncode == 0


@pytest.fixture
def gpu(python):
    if not has_gpu(python):
        pytest.skip(f"the PyTorch of {python} sees no GPU")


def check(torchrun, *arguments, ranks=2, **options):
    job = torchrun(*arguments, ranks=ranks, **options)
    assert job.stdout.count("all checked") == ranks, str(job)
    return job


def test_short_ddp_and_fsdp2_end_as_on_gloo(torchrun):
    job = check(torchrun, "training_cases.py", "cpu", "ddp", "fsdp2")
    assert job.messages == [], str(job)
    assert job.report["bytes_sent"] < job.report["bytes_dense_ring"] / 10


@pytest.mark.parametrize("ranks", [2, 3])
def test_every_form_of_a_sum(torchrun, ranks):
    job = check(torchrun, "sum_cases.py", "cpu", ranks=ranks)
    assert reasons(job) == {"op": 1, "datatype": 1, "communicator": 1}
    assert job.messages == [], str(job)


@pytest.mark.parametrize("ranks", [2, 4])
def test_training_ends_as_on_gloo(torchrun, ranks):
    check(torchrun, "training_cases.py", "cpu", *TRAINING.split(), *HOOK.split(), ranks=ranks)


@pytest.mark.parametrize(
    ("env", "reason", "warnings"),
    [
        ({"UCX_NET_DEVICES": "absent", "UCX_TLS": "tcp"}, "fallback", 3),
        ({"WINNOW_DISABLE": 1}, "disabled", 0),
        ({"WINNOW_MIN_BYTES": "1G"}, "small", 0),
    ],
)
def test_gloo_makes_the_sums_that_we_do_not(torchrun, env, reason, warnings):
    job = check(torchrun, "sum_cases.py", "cpu", *ANY_WAY, env=PASSING | env)
    assert job.report["calls_offloaded"] == 0
    assert reasons(job).keys() == {reason, "communicator"}
    assert len(job.messages) == warnings, str(job)


def test_a_stopped_peer_ends_the_job_and_torchrun_restarts_it(torchrun):
    job = check(torchrun, "--max-restarts=1", "fault_cases.py", "cpu", "a_rank_stops_once")
    assert "giving up after waiting 4 s for rank 1" in job.stderr


def test_ranks_may_end_at_different_times(torchrun):
    job = check(
        torchrun,
        "fault_cases.py",
        "cpu",
        "a_rank_goes_on_alone",
        env={"UCX_TLS": "tcp", "WINNOW_MIN_BYTES": 0},
    )
    assert job.stdout.startswith("rank 1")
    assert job.messages == []
    assert "UCX" not in job.stderr


def test_an_exception_does_not_wait_for_pending_sums(torchrun):
    job = torchrun("fault_cases.py", "cpu", "a_rank_raises", check=False, timeout=45)
    assert "the program's own mistake" in job.stderr


@pytest.mark.parametrize("preload", [None, "libucp.so.0"])
def test_another_ucx_in_the_process_does_no_harm(torchrun, preload):
    check(torchrun, "fault_cases.py", "cpu", "two_copies_of_ucx", env={"LD_PRELOAD": preload})


def test_the_launcher_moves_an_unchanged_script(torchrun):
    flags = ["--users", "20000", "--items", "5000", "--steps", "5", "--backend", "gloo"]
    script = SOURCE / "examples/train_ddp.py"
    gloos, ours = torchrun(script, *flags), torchrun("-m", "winnow", script, *flags)
    assert gloos.report is None
    assert ours.report["bytes_reduced"] == 5 * 25000 * 64 * 4, str(ours)
    assert len({re.search(r"weights: (\w+)", job.stdout)[1] for job in (ours, gloos)}) == 1


def test_the_launcher_moves_trainer_and_accelerate(torchrun, request):
    if request.config.getoption("python") is None:
        torchrun.python = conda_environment("transformers") / "bin/python"
    command = ["trainer.py", torchrun.scratch]
    gloos, ours = torchrun(*command), torchrun("-m", "winnow", *command)
    assert ours.report["calls_offloaded"] >= 3
    assert re.search(r"backend gloo(, weights \S+)", gloos.stdout)[1] in ours.stdout
    assert "backend winnow" in ours.stdout


@pytest.mark.parametrize("has_nccl", [False, True])
@pytest.mark.parametrize(
    "cases", ["sum_cases.py", f"training_cases.py {TRAINING} {HOOK}"], ids=["sums", "training"]
)
@pytest.mark.usefixtures("gpu")
def test_gpu_tensors(torchrun, cases, has_nccl):
    script, *names = cases.split()
    job = check(torchrun, script, "cuda", *names, env={"TEST_OWN_HOSTS": has_nccl or None})
    assert job.report["calls_on_device"] > 0


@pytest.mark.usefixtures("gpu")
def test_gpu_hybrid_dispatch_follows_size_and_density(torchrun):
    env = {"TEST_OWN_HOSTS": 1, "WINNOW_GPU_SUMS": "hybrid"}
    job = check(torchrun, "fault_cases.py", "cuda", "nccl_keeps_what_is_dense", env=env)
    assert reasons(job) == {"nccl": 44}


@pytest.mark.usefixtures("gpu")
def test_gpu_sums_can_all_go_to_nccl(torchrun):
    env = PASSING | {"TEST_OWN_HOSTS": 1, "WINNOW_GPU_SUMS": "nccl"}
    job = check(torchrun, "training_cases.py", "cuda", "ddp", "fsdp2", env=env)
    assert job.report["calls_offloaded"] == 0
    assert reasons(job).keys() == {"nccl"}
