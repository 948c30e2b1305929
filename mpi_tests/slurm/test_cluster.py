"""winnow run under a real Slurm: `./dev test slurm` starts these on scripts/slurm-lab's nodes."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from launcher import SOURCE

AWKWARD = ["a b", "", "it's", '"$HOME"', "*", "x;y|z&", "`id`", "back\\slash", "%j", "--seed"]
AWKWARD += ["--export=NONE", "-x", "LD_PRELOAD=a.so", "mca_base_env_list", "A"]
SUMS = ["winnow-bench", "-m", "1M:1M", "-i", "2", "-x", "1", "--density", "1", "-c"]


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "waited for 30 s"
        time.sleep(0.1)


def daemons():
    """The lab has process ids of its own, so these are all ours."""
    return subprocess.run(["pgrep", "-x", "winnow-aggd"], capture_output=True, check=False).stdout


class Allocation:
    """The allocation outlasts each command, so that Slurm cannot clean up in winnow's place."""

    def __init__(self, mpi):
        self.scratch = mpi.scratch
        holder = ["salloc", "-N4", "--ntasks-per-node=1", "sh", "-c", "env -0; echo END; exec cat"]
        self.holder = subprocess.Popen(
            holder, env=with_path(mpi), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        text = ""
        while not text.endswith("\0END\n"):
            line = self.holder.stdout.readline()
            assert line, "salloc failed"
            text += line
        self.env = dict(entry.split("=", 1) for entry in text.split("\0")[:-1])

    def start(self, *arguments, winnow="winnow"):
        """A shell's background job ignores SIGINT, and winnow run would keep it so."""
        return subprocess.Popen(
            ["env", "--default-signal=INT", winnow, "run", *arguments],
            cwd=self.scratch,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def finish(self, job, status):
        out, err = job.communicate(timeout=60)
        assert job.returncode == status, out + err
        assert not daemons()
        assert not list(self.scratch.glob(".winnow-token-*"))
        until(lambda: not subprocess.check_output(["squeue", "--steps", "--noheader"]))
        return out, err

    def run(self, *arguments, status=0, **how):
        return self.finish(self.start(*arguments, **how), status)


def with_path(mpi):
    return os.environ | {"PATH": f"{mpi.prefix}/bin:{os.environ['PATH']}"}


@pytest.fixture
def slurm(openmpi):
    assert "/.lab/" in os.environ.get("SLURM_CONF", ""), "run these with ./dev test slurm"
    allocation = Allocation(openmpi)
    yield allocation
    allocation.holder.communicate(timeout=30)


def assert_aggregated(path):
    report = json.loads(path.read_text())
    assert report["ranks"] == 3
    assert report["calls_aggregated"] > 0
    assert report["calls_recovered"] == 0


@pytest.mark.parametrize("launcher", ["srun --mpi=pmix", "mpirun.openmpi"])
def test_sums_use_the_aggregator(slurm, launcher):
    slurm.run("--aggregators=1", "--report=report.json", "--", *launcher.split(), *SUMS)
    assert_aggregated(slurm.scratch / "report.json")


@pytest.mark.parametrize("launcher", ["srun", "mpirun.openmpi", "mpirun.mpich"])
def test_job_gets_the_other_nodes_and_its_own_arguments(slurm, launcher):
    script = 'printf "%s\\n" "$WINNOW_AGGREGATORS" "$(stat -c %a "$WINNOW_TOKEN_FILE")" "$@"'
    script += ' >"$(hostname).out"'
    slurm.run("--aggregators=2", "--", launcher, "sh", "-c", script, "sh", *AWKWARD)
    outputs = sorted(slurm.scratch.glob("*.out"))
    assert [path.stem for path in outputs] == ["h1", "h2"]
    for path in outputs:
        aggregators, mode, *arguments = path.read_text().splitlines()
        assert [each.split(":")[0] for each in aggregators.split(",")] == ["h3", "h4"]
        assert mode == "600"
        assert arguments == AWKWARD


def test_failed_trials_keep_their_status_and_get_fresh_tokens(slurm):
    script = 'cat "$WINNOW_TOKEN_FILE" >token-$TRIAL_SEED; exit 7'
    for seed in ("1", "2"):
        trials = ["--trials=1", "--log-dir=logs", "--seed", seed]
        slurm.run(
            "--aggregators=3", *trials, "srun", "--export=NONE", "/bin/sh", "-c", script, status=7
        )
    tokens = {path.read_text() for path in slurm.scratch.glob("token-*")}
    assert [len(token) for token in tokens] == [64, 64]
    kept = "".join(path.read_text() for path in slurm.scratch.glob("logs/*/*"))
    assert not any(token in kept for token in tokens)


def test_failed_job_keeps_its_status(slurm):
    slurm.run("--aggregators=1", "srun", "sh", "-c", "exit 9", status=9)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signal_ends_job_and_daemons(slurm, number):
    job = slurm.start("--aggregators=1", "srun", "sh", "-c", "touch started; exec sleep 100")
    until((slurm.scratch / "started").exists)
    assert daemons()
    job.send_signal(number)
    slurm.finish(job, 128 + number)


def test_daemon_that_does_not_start(openmpi, slurm):
    prefix = Path(shutil.copytree(openmpi.prefix, slurm.scratch / "prefix", symlinks=True))
    (prefix / "bin/winnow-aggd").write_text(
        f'#!/bin/sh\n[ "$(hostname)" != h4 ] && exec {openmpi.prefix}/bin/winnow-aggd "$@"\n'
    )
    command = ["--aggregators=2", "srun", "touch", "started"]
    _, err = slurm.run(*command, winnow=prefix / "bin/winnow", status=1)
    assert "winnow-aggd did not start on h4" in err
    assert not (slurm.scratch / "started").exists()


def test_too_few_nodes(slurm):
    _, err = slurm.run("--aggregators=4", "srun", "true", status=2)
    assert "none of the allocation's 4 node(s)" in err


def test_example(openmpi):
    subprocess.run(
        ["sbatch", SOURCE / "examples/winnow.sbatch", *SUMS],
        cwd=openmpi.scratch,
        env=with_path(openmpi),
        timeout=30,
        check=True,
    )
    for trial in (1, 2, 3):
        until((openmpi.scratch / f"results/run-001/trial-00{trial}.json").exists)
    until(lambda: not subprocess.check_output(["squeue", "--noheader"]))
    assert "3 of 3 trials passed" in next(openmpi.scratch.glob("slurm-*.out")).read_text()
    for report in openmpi.scratch.glob("results/run-001/*.json"):
        assert_aggregated(report)
    assert not list(openmpi.scratch.glob(".winnow-token-*"))
