"""One installation serves every MPI. The test programs are compiled anew for each."""

import subprocess
from collections import namedtuple

import pytest
from checks import assert_all_offloaded
from launcher import MPIRUN_FLAGS, SOURCE, Build, Launcher, inherited_environment, require

OTHERS = SOURCE / "build" / "mpis"
Mpi = namedtuple("Mpi", "mpicc mpirun flags library env", defaults=[{}])

# Open MPI 5 refuses loopback for its daemons, and on one host it starts none.
OPENMPI5_FLAGS = MPIRUN_FLAGS["openmpi"].replace("--mca oob_tcp_if_include lo", "")
INTEL = {"I_MPI_ROOT": f"{OTHERS}/intel", "I_MPI_FABRICS": "shm"}
MPIS = {
    "openmpi4": Mpi("mpicc.openmpi", "mpirun.openmpi", MPIRUN_FLAGS["openmpi"], "libmpi.so.40"),
    "openmpi5": Mpi(
        OTHERS / "openmpi5/bin/mpicc",
        OTHERS / "openmpi5/bin/mpirun",
        OPENMPI5_FLAGS,
        "openmpi5/lib",
    ),
    "mpich4": Mpi("mpicc.mpich", "mpirun.mpich", MPIRUN_FLAGS["mpich"], "libmpich.so.12"),
    "mpich5": Mpi(
        OTHERS / "mpich5/bin/mpicc",
        OTHERS / "mpich5/bin/mpirun",
        MPIRUN_FLAGS["mpich"],
        "mpich5/lib",
    ),
    "abi": Mpi(
        OTHERS / "mpich5/bin/mpicc_abi",
        OTHERS / "mpich5/bin/mpirun",
        MPIRUN_FLAGS["mpich"],
        "libmpi_abi.so.1",
    ),
    "intel": Mpi(
        OTHERS / "intel/bin/mpicc",
        OTHERS / "intel/bin/mpiexec.hydra",
        "-launcher fork -hosts 127.0.0.1 -iface lo",
        "intel/lib",
        INTEL,
    ),
}
# The UCX that comes with some of these MPIs finds no route over the loopback interface.
LINK = """ip link add lab0 type veth peer lab1 && ip address add 10.77.0.1/24 dev lab0 &&
    ip link set lab0 up && ip link set lab1 up && ip link set lo up &&
    mount -t sysfs sysfs /sys && exec "$@" """
CASES = {
    "sums": [],
    "communicators": [],
    "progress": [],
    "collectives": ["every_type", "every_shape", "mismatches"],
    "iallreduce": [],
}


class OnMpi(Launcher):
    def __init__(self, build, scratch, mpi):
        super().__init__(build, scratch)
        self.mpi = mpi

    def program(self, name):
        return self.scratch / name

    def _mpirun(self):
        variables = [f"{name}={value}" for name, value in self.mpi.env.items()]
        return ["env", *variables, str(self.mpi.mpirun), *self.mpi.flags.split()]

    def compile(self, *arguments):
        flags = ["-O1", "-w", "-D_GNU_SOURCE", f"-I{SOURCE}", f"-I{SOURCE}/src"]
        command = [self.mpi.mpicc, *flags, *arguments]
        subprocess.run(
            command, cwd=self.scratch, env=inherited_environment() | self.mpi.env, check=True
        )


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in MPIS],
)
def on_mpi(request, tmp_path_factory):
    build = Build(request.config.getoption("build")[0].resolve())
    launcher = OnMpi(build, tmp_path_factory.mktemp(request.param), MPIS[request.param])
    launcher.compile("-c", *SOURCE.glob("mpi_tests/support/*.c"))
    support = list(launcher.scratch.glob("*.o"))
    for name in CASES:
        launcher.compile("-o", name, SOURCE / f"mpi_tests/programs/{name}.c", *support, "-lm")
    launcher.compile("-o", "histogram", SOURCE / "examples/histogram.c")
    assert launcher.mpi.library in subprocess.check_output(
        ["ldd", launcher.program("sums")], text=True
    )
    return launcher


@pytest.mark.parametrize("transport", ["shm", "tcp", "mpi"])
@pytest.mark.parametrize("program", CASES)
def test_every_sum_is_offloaded_and_right(on_mpi, program, transport):
    env = {"WINNOW_COLLECTIVES": "all"} if program in ("collectives", "iallreduce") else {}
    command = [on_mpi.program(program), *CASES[program]]
    env["UCX_NET_DEVICES"] = "lab0"
    wrapper = require(["unshare", "--net", "--mount", "sh", "-c", LINK, "sh"])
    assert_all_offloaded(on_mpi.run(*command, transport=transport, env=env, wrapper=wrapper))


def test_a_program_gives_the_same_result_with_default_settings(on_mpi):
    env = {"WINNOW_MIN_BYTES": None, "WINNOW_FALLBACK": None}
    plain = on_mpi.run(on_mpi.program("histogram"), preload=False)
    ours = on_mpi.run(on_mpi.program("histogram"), env=env)
    assert plain.stdout.partition("checksum")[2] == ours.stdout.partition("checksum")[2] != ""
    assert ours.report["calls_offloaded"] > 0
    assert ours.messages == []
