"""A user who is not root installs Winnow on a clean Debian, in each way, and runs a job with it.

The commands are the README's own. ./dev test install first puts the packages in build/package.
"""

import re
import subprocess
import sys

import pytest
from clean_root import bootstrap
from environments import conda_environment
from launcher import SOURCE

PACKAGE = SOURCE / "build" / "package"
HISTOGRAM = SOURCE / "examples" / "histogram.c"


def readme(start):
    """The README's one command that starts so."""
    text = (SOURCE / "README.md").read_text().replace("\\\n", "")
    (command,) = re.findall(rf"^    ({re.escape(start)}.*)$", text, re.M)
    return command


def assert_main_job(root, plain, preloaded):
    without, with_winnow = root.run(plain), root.run(preloaded)
    checksums = [re.search(r"checksum: (\w+)", output)[1] for output in (without, with_winnow)]
    assert checksums[0] == checksums[1]
    sums = re.search(r"(\d+) sums of", without)[1]
    assert f": {sums} calls offloaded" in with_winnow, with_winnow


@pytest.fixture(scope="module")
def base():
    return bootstrap()


@pytest.fixture(scope="module")
def packaged(base):
    """Has only what the packages depend on."""
    root = base.copy("packaged")
    for mpi in ("openmpi", "mpich"):
        program = root.home / f"program.{mpi}"
        subprocess.run([f"mpicc.{mpi}", "-O2", "-o", program, HISTOGRAM], check=True)
    root.give(*PACKAGE.glob("*.deb"))
    root.run("sudo apt-get install --no-install-recommends ./winnow*.deb")
    yield root
    root.remove()


@pytest.fixture(scope="module")
def sources(base):
    root = base.copy("sources")
    subprocess.run(["git", "clone", "-q", "--bare", SOURCE, root.home / "winnow.git"], check=True)
    root.give(HISTOGRAM, *PACKAGE.glob("*.tar.gz"))
    root.run("sudo apt-get install --no-install-recommends git")
    root.run('git clone "file://$HOME/winnow.git" winnow')
    yield root
    root.remove()


@pytest.mark.parametrize(("family", "export"), [("openmpi", "-x {}={}"), ("mpich", "-genv {} {}")])
def test_the_packages_serve_both_mpis(packaged, family, export):
    mpirun = f"mpirun.{family} -np 2"
    exports = f"{export.format('LD_PRELOAD', 'libwinnow.so')} {export.format('WINNOW_REPORT', 1)}"
    job = f"./program.{family}"
    assert_main_job(packaged, f"{mpirun} {job}", f"{mpirun} {exports} {job}")
    assert_main_job(packaged, f"{mpirun} {job}", f"winnow run --report -- {mpirun} {job}")
    bench = packaged.run(f"WINNOW_REPORT=1 {mpirun} winnow-bench.{family} -c -m 4M:4M -i 2 -x 0")
    assert re.search(r": [1-9]\d* calls offloaded", bench), bench


def test_the_packages_give_a_program_no_run_path(packaged):
    assert "rpath" not in packaged.run("cat /usr/lib/*/pkgconfig/winnow{,-team}.pc")


def test_one_mpis_package_can_go_and_then_all(packaged):
    assert "engines: abi mpich openmpi" in packaged.run("winnow info")
    packaged.run("sudo apt-get remove winnow-openmpi")
    assert packaged.run("realpath /usr/bin/winnow-probe") == "/usr/bin/winnow-probe.mpich\n"
    output = packaged.run("winnow run -- mpirun.openmpi -np 2 ./program.openmpi")
    assert "the package winnow-openmpi" in output
    assert "checksum" in output

    packaged.run("sudo apt-get purge winnow winnow-openmpi winnow-mpich")
    assert packaged.run("find /usr /etc -name '*winnow*'", user="root") == ""


def test_the_demo_sets_up_a_clean_machine(sources):
    assert "and the same checksum" in sources.run(f"cd winnow && {readme('./dev demo')}")


@pytest.mark.parametrize("origin", ["git", "tarball"])
def test_the_readme_installs_from_source(sources, origin):
    build = readme("./autogen.sh")
    if origin == "tarball":
        build = build.removeprefix("./autogen.sh && ")
    enter = "cd winnow" if origin == "git" else "tar -xf winnow-*.tar.gz && cd winnow-*/"
    sources.run(f"rm -rf opt; {readme('sudo apt-get')}; {enter}; export MAKEFLAGS=-j2; {build}")
    sources.run(f"{enter} && make distclean")
    sources.run("mpicc -O2 -o program histogram.c")
    assert_main_job(sources, "mpirun -np 2 ./program", readme("mpirun"))


def test_the_module_leads_to_the_command_and_the_manual(sources):
    sources.run("sudo apt-get install --no-install-recommends environment-modules man-db")
    load = (
        "set +u; . /etc/profile.d/modules.sh;"
        " module use opt/winnow/share/modulefiles; module load winnow"
    )
    job = "mpirun -np 2 ./program"
    assert_main_job(sources, job, f"{load}; winnow run --report -- {job}")
    assert "WINNOW_MIN_BYTES" in sources.run(f"{load}; man 7 winnow")
    assert sources.run(f"{load}; pkg-config --libs winnow").split()[-1] == "-lwinnow"


def train(root, package):
    """Runs DDP with forked loaders, and FSDP2. Of this machine, the root gets only a PyTorch."""
    pytorch = conda_environment("torch-current")
    subprocess.run(["cp", "-al", pytorch, root.path / "opt/pytorch"], check=True)
    root.give(SOURCE / "mpi_tests/torch")
    torchrun = "/opt/pytorch/bin/python -m torch.distributed.run --master-addr=127.0.0.1"
    output = root.run(
        f"cd torch; PYTHONPATH=$HOME/{package} GLOO_SOCKET_IFNAME=lo WINNOW_FALLBACK=error"
        f" {torchrun} --nproc-per-node=2 training_cases.py cpu ddp fsdp2"
    )
    assert output.count("all checked") == 2, output


def test_the_wheel_needs_no_mpi_no_ucx_and_no_root(base):
    root = base.copy("wheel")
    (wheel,) = SOURCE.glob("build/wheel/*.whl")
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", root.home / "package"]
    subprocess.run([*pip, wheel], check=True)
    train(root, "package")
    assert root.run("find /usr /opt -name 'libucp*.so*' -o -name 'libmpi*.so*'", user="root") == ""
    root.remove()


def test_pip_installs_from_a_git_url(sources):
    needs = [
        sys.executable,
        "-m",
        "pip",
        "download",
        "--only-binary=:all:",
        "setuptools",
        "patchelf",
    ]
    subprocess.run([*needs, "--dest", sources.home / "wheels"], check=True)
    sources.run(f"{readme('sudo apt-get')} python3-venv; python3 -m venv venv")
    options = "--no-deps --no-index --find-links wheels --target package"
    sources.run(f'venv/bin/pip install {options} "git+file://$HOME/winnow.git"')
    train(sources, "package")
