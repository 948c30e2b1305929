"""winnow run's --trials and --aggregators, with mocks for srun and scontrol."""

import csv
import json
import os
import shlex

import pytest
from command import call, mock
from launcher import MPIRUN_FLAGS

TRIALS = ["run", "--trials=3", "--log-dir", "my logs/new"]


def mock_srun(mpi, script):
    return mock(mpi, "srun", f'[ "$1" = --version ] && echo mock 1.0 && exit\n{script}')


def summary(directory):
    rows = csv.DictReader((directory / "summary.csv").read_text().splitlines())
    return [(int(row["seed"]), int(row["status"])) for row in rows]


def test_each_trial_has_its_seed_log_and_report(mpi):
    script = 'echo "seed $TRIAL_SEED $0"; exec "$@"'
    bench = [mpi.prefix / "bin/winnow-bench", "-m", "1M:1M", "-i", "1", "--density", "1%"]
    launcher = [f"mpirun.{mpi.family}", *MPIRUN_FLAGS[mpi.family].split(), "-np", "2"]
    trials = ["run", "--trials=2", "--log-dir=logs", "--seed=41", "--set=MIN_BYTES=0"]
    call(mpi, *trials, *launcher, "sh", "-c", script, "a 'b' $c *", *bench, MY_KEY="hush-hush")
    results = mpi.scratch / "logs/run-001"
    assert summary(results) == [(41, 0), (42, 0)]
    for trial in (1, 2):
        log = (results / f"trial-00{trial}.log").read_text()
        assert log.count(f"seed {40 + trial} a 'b' $c *") == 2
        assert "TRIAL_" not in log
        assert json.loads((results / f"trial-00{trial}.json").read_text())["calls_offloaded"] > 0
    record = (results / "system.txt").read_text()
    for fact in ("seed: 41", os.uname().nodename, shlex.quote(script), "WINNOW_MIN_BYTES"):
        assert fact in record
    assert "hush-hush" not in record


def test_failure_shows_and_earlier_results_stay(openmpi):
    srun = mock_srun(openmpi, 'echo $TRIAL_SEED >&2; [ "$TRIAL_NUMBER" != 2 ] || exit 5')
    assert "2 of 3 trials passed" in call(openmpi, *TRIALS, srun, status=5).stdout
    first = openmpi.scratch / "my logs/new/run-001"
    seed = int((first / "trial-001.log").read_text())
    assert summary(first) == [(seed, 0), (seed + 1, 5), (seed + 2, 0)]
    before = {path: path.read_bytes() for path in first.iterdir()}
    call(openmpi, *TRIALS, "--seed=0", srun, status=5)
    assert {path: path.read_bytes() for path in first.iterdir()} == before
    assert summary(first.with_name("run-002")) == [(0, 0), (1, 5), (2, 0)]


def test_signal_ends_the_series(openmpi):
    srun = mock_srun(openmpi, "kill -TERM $PPID; exec sleep 30")
    call(openmpi, *TRIALS, "--seed=1", srun, status=143)
    assert summary(openmpi.scratch / "my logs/new/run-001") == [(1, 143)]


def test_dry_run_shows_the_split_and_makes_nothing(openmpi):
    mock(openmpi, "scontrol", 'case $2 in node) echo " NodeAddr=ib-$3 X=1";; *) seq -f n%g 4; esac')
    slurm = {
        "PATH": f"{openmpi.scratch}:{os.environ['PATH']}",
        "SLURM_JOB_ID": "1",
        "SLURM_JOB_NODELIST": "n[1-4]",
        "SLURM_TASKS_PER_NODE": "4,2(x3)",
        "SLURM_NTASKS": "10",
    }
    job = call(openmpi, *TRIALS, "--seed=7", "--aggregators=1", "--dry-run", "srun", "x", **slurm)
    step, *trials = (shlex.split(line) for line in job.stdout.splitlines())
    assert "--nodelist=n4" in step
    assert len(trials) == 3
    assert set(trials[2]) >= {
        "--exclude=n4",
        "SLURM_JOB_NODELIST=n1,n2,n3",
        "SLURM_TASKS_PER_NODE=4(x1),2(x2)",
        "SLURM_NTASKS=8",
        "WINNOW_AGGREGATORS=ib-n4:PORT",
        "TRIAL_SEED=9",
    }
    assert [path.name for path in openmpi.scratch.iterdir()] == ["scontrol"]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("--aggregators=1", 2, "needs a Slurm allocation"),
        ("--aggregators=17", 2, "from 0 to 16"),
        ("--trials=0", 2, "from 1 to"),
        ("--trials=2", 2, "add --log-dir"),
        ("--seed=2", 2, "add --trials"),
        ("--trials=2 --log-dir=d --report", 2, "leave out --report"),
        ("--trials=2 --log-dir=/dev/null/d", 1, "choose another --log-dir"),
    ],
)
def test_refusals(openmpi, options, status, message):
    assert message in call(openmpi, "run", *options.split(), "srun", "x", status=status).stderr
    assert not list(openmpi.scratch.iterdir())
