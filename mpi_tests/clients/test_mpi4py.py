"""mpi4py 3 and 4 under the preload, and the winnow package on NumPy arrays."""

import re
import subprocess
import tomllib
from pathlib import Path

import pytest
from checks import calls_made, reasons
from launcher import SOURCE
from python_launcher import Python, unpreloaded

SHOW_LIBRARY = (
    "import sys, winnow; winnow.load(*sys.argv[1:]); print(winnow.version());"
    " assert 'mpi4py' not in sys.modules; print(open('/proc/self/maps').read())"
)


@pytest.fixture
def mpi4py4(mpi, request, tmp_path_factory):
    """Open MPI 5 or MPICH 4, each with a newer UCX than Winnow was built against."""
    name = {"openmpi": "openmpi5_env", "mpich": "horovod_mpich_env"}[mpi.family]
    return Python(mpi, request.getfixturevalue(name), tmp_path_factory)


@pytest.fixture
def mpi4py3(openmpi, tmp_path_factory):
    check = "import mpi4py, numpy; assert mpi4py.__version__.startswith('3.')"
    if subprocess.run(
        ["/usr/bin/python3", "-c", check], capture_output=True, check=False
    ).returncode:
        pytest.skip("the system has no mpi4py 3: install Debian 12's python3-mpi4py and -numpy")
    return Python(openmpi, Path("/usr"), tmp_path_factory, has_mpi=False)


@pytest.fixture
def python(openmpi, openmpi5_env, tmp_path_factory):
    return Python(openmpi, openmpi5_env, tmp_path_factory)


def assert_sums_offloaded(job):
    assert job.report["calls_offloaded"] == calls_made(job).eligible > 0, str(job)
    assert reasons(job) == {"op": 1}, str(job)
    assert job.messages == [], str(job)


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_mpi4py_4_is_offloaded(mpi4py4, transport):
    """On MPICH, every call is an MPI_Allreduce_c."""
    if (mpi4py4.family, transport) == ("mpich", "tcp"):
        pytest.skip("MPICH 4.3 on UCX 1.20 fails in its own MPI_Init over loopback tcp")
    hosts = "ab" if transport == "tcp" else None
    job = mpi4py4.script("mpi4py_sums.py", transport=transport, hosts=hosts)
    assert_sums_offloaded(job)
    assert int(re.search(r"mpi4py 4\S+, UCX 1\.(\d+)", job.stdout)[1]) >= 20, str(job)


def test_mpi4py_3_is_offloaded(mpi4py3):
    assert_sums_offloaded(mpi4py3.script("mpi4py_sums.py", ranks=3, hosts="aab"))


def assert_package_works(python, **options):
    job = python.script("package_cases.py", **options)
    assert "all checked" in job.stdout, str(job)
    assert all("disagree" in line for line in job.messages), str(job)


def test_package_loads_the_library_itself(mpi4py4):
    assert_package_works(mpi4py4, env=unpreloaded(mpi4py4), preload=False)


def test_package_under_the_preload(mpi4py3):
    assert_package_works(mpi4py3, ranks=3)


@pytest.mark.parametrize("way", ["preload", "argument", "variable", "pc", "command", "loader"])
def test_library_is_found(python, tmp_path, way):
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "pkg-config").symlink_to("/usr/bin/pkg-config")
    env = {
        "preload": {"LD_PRELOAD": python.library, "LIBWINNOW_PATH": tmp_path / "absent.so"},
        "argument": {"LIBWINNOW_PATH": tmp_path / "absent.so"},
        "variable": {"LIBWINNOW_PATH": python.library},
        "pc": {"PATH": tools, "PKG_CONFIG_PATH": python.prefix / "lib" / "pkgconfig"},
        "command": {"PATH": python.prefix / "bin"},
        "loader": {"LD_LIBRARY_PATH": python.library.parent},
    }[way]
    arguments = [python.library] * (way == "argument")
    done = python.alone("-c", SHOW_LIBRARY, *arguments, env={"PATH": tmp_path} | env)

    assert done.returncode == 0, done.stderr
    assert str(python.library.resolve()) in done.stdout
    project = tomllib.loads((SOURCE / "python" / "pyproject.toml").read_text())["project"]
    assert done.stdout.splitlines()[0] == project["version"]


def test_missing_library_names_the_cure(python, tmp_path):
    done = python.alone("-c", SHOW_LIBRARY, env={"PATH": tmp_path})
    if done.returncode == 0:
        pytest.skip("Winnow is installed on the loader's own path")
    assert re.search(r"cannot find libwinnow.so.*LIBWINNOW_PATH.*\n  pkg-config", done.stderr)


@pytest.mark.parametrize(
    ("path", "cause"), [("./absent.so", "No such file"), ("libm.so.6", "symbol: winnow_")]
)
def test_wrong_library_is_named(python, path, cause):
    done = python.alone("-c", SHOW_LIBRARY, path, env={"LD_LIBRARY_PATH": python.library.parent})
    assert re.search(f"cannot load Winnow from {path}: .*{cause}", done.stderr), done.stderr


def test_package_is_marked_as_typed(python):
    assert (python.package / "winnow" / "py.typed").exists()
