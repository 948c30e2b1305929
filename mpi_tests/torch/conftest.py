"""Runs scripts under torchrun, with the wheel of build/wheel installed beside some PyTorch.

With --python, the tests use that Python as it is, as on a GPU host that has no network.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from environments import conda_environment
from launcher import SOURCE, Job, inherited_environment

HERE = Path(__file__).parent
PYTORCHES = ["current", "old"]


class Torchrun:
    def __init__(self, python, package, scratch):
        self.python, self.package, self.scratch = python, package, scratch

    def environment(self, env=None):
        variables = {
            "UCX_NET_DEVICES": "lo",
            "GLOO_SOCKET_IFNAME": "lo",
            "NCCL_SOCKET_IFNAME": "lo",
            "NCCL_IB_DISABLE": 1,
            "OMP_NUM_THREADS": 1,
            "WINNOW_REPORT": self.scratch / "report.json",
            "WINNOW_FALLBACK": "error",
            "PYTHONPATH": self.package,
        } | (env or {})
        return inherited_environment() | {
            name: str(value) for name, value in variables.items() if value is not None
        }

    def __call__(self, *arguments, ranks=2, env=None, check=True, timeout=240):
        command = [self.python, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
        command += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
        command = [str(word) for word in (*command, *arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=HERE, env=self.environment(env), **pipes) as process:
            try:
                output = process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                process.send_signal(signal.SIGTERM)  # torchrun then ends its ranks
                pytest.fail(f"no end after {timeout} s: {''.join(process.communicate())}")
        report = self.scratch / "report.json"
        job = Job(command, process.returncode, *output, None)
        job.report = json.loads(report.read_text()) if report.exists() else None
        assert not check or job.returncode == 0, str(job)
        return job


def pytest_generate_tests(metafunc):
    if "python" in metafunc.fixturenames and not metafunc.config.getoption("python"):
        metafunc.parametrize("python", PYTORCHES, indirect=True, scope="session")


@pytest.fixture(scope="session")
def python(request):
    if given := request.config.getoption("python"):
        return given
    if not shutil.which("micromamba"):
        pytest.skip("PyTorch is installed with micromamba, which is not on PATH")
    return conda_environment(f"torch-{request.param}") / "bin/python"


@pytest.fixture(scope="session")
def wheel(request):
    wheels = list((SOURCE / request.config.getoption("wheels")).glob("*.whl"))
    assert len(wheels) == 1, "run ./dev wheel"
    return wheels[0]


@pytest.fixture(scope="session")
def package(wheel, tmp_path_factory):
    target = tmp_path_factory.mktemp("package")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index"]
    subprocess.run([*pip, "--target", target, wheel], check=True, timeout=120)
    return os.pathsep.join(filter(None, [str(target), os.environ.get("PYTHONPATH")]))


@pytest.fixture
def torchrun(python, package, tmp_path):
    return Torchrun(python, package, tmp_path)
