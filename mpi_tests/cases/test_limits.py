"""Where a resource is scarce, all ranks do with less together, and the job goes on."""

import subprocess

import pytest
from checks import assert_all_offloaded, calls_made
from command import environment
from launcher import require

DEFAULTS = {"WINNOW_MIN_BYTES": None, "WINNOW_FALLBACK": None}


def limited(limit, *command):
    return ["sh", "-c", f'ulimit {limit} && exec "$@"', "sh", *command]


@pytest.mark.parametrize("hosts", ["aa", "aab"])
@pytest.mark.parametrize("limit", ["-n 24", "-n 32", "-n 64", "-v 240000", "-v 400000", "-d 60000"])
def test_a_job_that_fits_a_limit_alone_fits_it_with_winnow(openmpi, limit, hosts):
    command = limited(limit, openmpi.program("network"), "small", "communicators_in_turn")
    # Each further arena would take 64 MiB if it fits, and could leave the program nothing.
    options = {"ranks": len(hosts), "hosts": hosts, "env": DEFAULTS | {"MALLOC_ARENA_MAX": 1}}
    if openmpi.run(*command, **options, preload=False, check=False).returncode != 0:
        pytest.skip(f"the MPI alone cannot run under ulimit {limit}")
    job = openmpi.run(*command, **options)
    assert job.report["calls_offloaded"] + job.report["calls_passed"] == calls_made(job).eligible


@pytest.mark.needs_ucx
def test_no_rank_opens_ucx_if_one_cannot_afford_it(openmpi):
    script = '[ "$LOW" ] && ulimit -n 64; exec "$@"'
    command = ["sh", "-c", script, "sh", openmpi.program("network"), "large"]
    env = {"WINNOW_LOG": "debug"}
    job = openmpi.run(*command, hosts="ab", env=env, rank_env={1: {"LOW": 1}})
    assert_all_offloaded(job)
    assert job.report["transport"]["name"] == "MPI"
    assert "opened UCX" not in job.stderr
    assert "ulimit -n leaves" in job.stderr


@pytest.mark.parametrize("chosen", [None, "sm,tcp,self", "^cma"])
def test_nothing_is_taken_from_dev_shm(openmpi, chosen):
    script = 'mount -t tmpfs -o size=64k tmpfs /dev/shm && exec "$@"'
    wrapper = require(["unshare", "--ipc", "--mount", "sh", "-c", script, "sh"])
    env = {"OMPI_MCA_btl": "self,tcp", "WINNOW_TRANSPORT": "ucx", "UCX_TLS": chosen}
    job = openmpi.run(
        openmpi.program("network"), "large", ranks=4, hosts="aabb", env=env, wrapper=wrapper
    )
    assert_all_offloaded(job)
    assert job.stderr == "", str(job)


def test_the_doctor_names_a_low_limit_and_a_small_dev_shm(openmpi):
    script = 'mount -t tmpfs -o size=64m tmpfs /dev/shm && ulimit -n 25 && exec "$@"'
    wrapper = require(["unshare", "--mount", "sh", "-c", script, "sh"])
    command = [*wrapper, openmpi.prefix / "bin/winnow", "doctor"]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert "ulimit -n leaves" in done.stdout
    assert "/dev/shm has only 64 MiB" in done.stdout
