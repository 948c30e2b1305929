"""Horovod's MPI backend under the preload. PyTorch is slow to import, so a job does much."""

import json
import os
import re
from pathlib import Path

import pytest
from checks import reasons
from launcher import MPIRUN_FLAGS, SOURCE, Job, Launcher

CASES = Path(__file__).with_name("horovod_cases.py")
RANKS = 3
TIMEOUT = 300

# The calls and bytes that each of the cases must hand to Winnow on rank 0.
COUNT, TABLE = 100_003, 5000 * 16
OFFLOADED = {
    "types": [4, (4 + 8 + 4 + 8) * COUNT],
    "average": [1, 4 * COUNT],
    "fusion": [2, 2 * 4 * 4 * COUNT],
    "process_sets": [1, 4 * COUNT],
    "join": [RANKS, RANKS * 4 * COUNT],
    "sparse_as_dense": [1, 4 * TABLE],
    "sparse_gathered": [0, 0],
    "fp16_sum": [2, 2 * 2 * COUNT],
    "fp16_compression": [1, 2 * TABLE],
    "fp16_other_ops": [0, 0],
}

# horovodrun writes the launcher's command line, so loopback is asked for in the environment.
LOOPBACK = (
    "UCX_NET_DEVICES=lo",
    "HYDRA_IFACE=lo",
    "HYDRA_LAUNCHER=fork",
    "OMPI_MCA_oob_tcp_if_include=lo",
    "OMPI_MCA_btl_vader_single_copy_mechanism=none",
    "OMPI_MCA_mpi_yield_when_idle=1",
)


class Horovod(Launcher):
    """Starts the Python of an environment with the MPI that its Horovod was built for."""

    def __init__(self, build, scratch, environment):
        super().__init__(build, scratch)
        self.programs = environment / "bin"

    def _mpirun(self):
        if self.family == "mpich":
            return [str(self.programs / "mpirun"), *MPIRUN_FLAGS["mpich"].split()]
        return super()._mpirun()

    def python(self, *arguments, **options):
        return self.run(self.programs / "python", *arguments, timeout=TIMEOUT, **options)

    def horovodrun(self, script):
        """Runs `script` as a user would: winnow run -- horovodrun --mpi ..."""
        report = self.scratch / "report.json"
        line = [
            *("env", f"PATH={self.programs}:{os.environ['PATH']}", *LOOPBACK),
            *(str(self.prefix / "bin" / "winnow"), "run", f"--report={report}"),
            *("--set", "MIN_BYTES=0", "--set", "FALLBACK=error", "--"),
            *f"horovodrun --mpi --disable-cache -np {RANKS} -H 127.0.0.1:{RANKS}".split(),
            *("python", str(script)),
        ]
        timed_out, *outcome = self._wait_for(line, TIMEOUT)
        job = Job(line, *outcome, report=None)
        assert (timed_out, job.returncode) == (False, 0), str(job)
        job.report = json.loads(report.read_text())
        return job


@pytest.fixture
def horovod(mpi, request):
    return Horovod(mpi.build, mpi.scratch, request.getfixturevalue(f"horovod_{mpi.family}_env"))


def assert_offloaded(horovod, job, wanted):
    assert json.loads((horovod.scratch / "cases.json").read_text()) == wanted, str(job)
    assert job.report["calls_offloaded"] == sum(calls for calls, _ in wanted.values()), str(job)
    assert job.report["bytes_reduced"] == sum(size for _, size in wanted.values()), str(job)
    assert set(reasons(job)) == {"op"}, str(job)


def test_cases_under_mpirun(horovod):
    job = horovod.python(CASES, ranks=RANKS)
    assert_offloaded(horovod, job, OFFLOADED)


def test_cases_under_horovodrun(horovod):
    assert_offloaded(horovod, horovod.horovodrun(CASES), OFFLOADED)


def test_fp16_sum_can_be_left_to_horovod(horovod):
    job = horovod.python(CASES, ranks=RANKS, env={"WINNOW_HOROVOD_FP16": 0})
    assert_offloaded(horovod, job, OFFLOADED | {"fp16_sum": [0, 0], "fp16_compression": [0, 0]})


@pytest.mark.parametrize("model", ["embeddings", "cnn", "language"])
def test_example_learns_the_same_weights(horovod, model):
    """Two ranks, as there is then only one order to add in."""
    command = (SOURCE / "examples" / f"train_{model}.py", "--steps", 4)
    plain, winnowed = (horovod.python(*command, preload=preload) for preload in (False, True))

    digests = [re.search(r"weights: (\w+)", job.stdout)[1] for job in (plain, winnowed)]
    assert digests[0] == digests[1]
    first, last = map(float, re.findall(r"loss (\S+)", winnowed.stdout))
    assert last < first, str(winnowed)

    parameters = int(re.search(r"(\d+) parameters", winnowed.stdout)[1])
    assert winnowed.report["bytes_reduced"] == 4 * 4 * parameters, str(winnowed)
    if model == "embeddings":
        assert winnowed.report["bytes_sent"] < winnowed.report["bytes_dense_ring"] / 20
