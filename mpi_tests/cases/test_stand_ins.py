"""A call reaches the function that it would reach without Winnow, even if that is no MPI's."""

import subprocess
import sys

import pytest

# As sequential MUMPS has. The handles mean nothing to a real MPI.
STAND_INS = """
int MPI_Init(int *argc, char ***argv) { return 0; }
int MPI_Allreduce(const int *in, int *out, int n, int type, int op, int comm)
{ *out = *in + OFFSET; return 0; }
int MPI_Finalize(void) { return 0; }
void mpi_init_(int *error) { *error = 0; }
void mpi_allreduce_(int *in, int *out, int *n, int *type, int *op, int *comm, int *error)
{ *out = *in + OFFSET; *error = 0; }
void mpi_finalize_(int *error) { *error = 0; }
"""

SOLVER = """
int MPI_Init(), MPI_Allreduce(), MPI_Finalize();
void mpi_init_(), mpi_allreduce_(), mpi_finalize_();
int solve(void)
{
    int in = 40, c = 0, fortran = 0, one = 1, handle = 9999, errors[3];
    int failed = MPI_Init(0, 0) | MPI_Allreduce(&in, &c, 1, 7, 7, 7) | MPI_Finalize();
    mpi_init_(&errors[0]);
    mpi_allreduce_(&in, &fortran, &one, &handle, &handle, &handle, &errors[1]);
    mpi_finalize_(&errors[2]);
    return failed || errors[0] || errors[1] || errors[2] || c != fortran ? -1 : c;
}
"""

REAL = """
#include <mpi.h>
int start(void) { return MPI_Init(0, 0) != MPI_SUCCESS; }
int finish(void)
{
    int one = 1, sum = 0;
    MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();
    return sum;
}
"""

# A binding whose integers have 8 bytes, as Intel MPI's ILP64 has.
WIDE_BINDING = """
#include <mpi.h>
void mpi_init_(long *error) { *error = PMPI_Init(0, 0); }
void mpi_finalize_(long *error) { *error = PMPI_Finalize(); }
"""

WIDE_PROGRAM = """
void mpi_init_(long *), mpi_finalize_(long *);
int main(void)
{
    long errors[] = {-1, -1};
    mpi_init_(&errors[0]);
    mpi_finalize_(&errors[1]);
    return errors[0] != 0 || errors[1] != 0;
}
"""


def build(mpi, name, source, *flags, compiler="gcc"):
    command = [compiler, "-O1", "-fPIC", "-o", name, "-xc", "-", "-L.", "-Wl,-rpath,$ORIGIN"]
    command += ["-shared"] * name.endswith(".so") + list(flags)
    subprocess.run(command, input=source, text=True, cwd=mpi.scratch, check=True)


def solver(mpi, offset):
    build(mpi, f"libserial{offset}.so", STAND_INS, f"-DOFFSET={offset}")
    build(mpi, f"solver{offset}.so", SOLVER, f"-lserial{offset}")
    return f"CDLL('./solver{offset}.so')"


def python(*lines):
    return [sys.executable, "-c", "\n".join(["from ctypes import *", *lines])]


def test_each_private_library_gets_its_own_stand_ins(openmpi):
    command = python(f"print({solver(openmpi, 1)}.solve(), {solver(openmpi, 2)}.solve())")
    job = openmpi.run(*command, ranks=1)
    assert (job.stdout, job.stderr) == ("41 42\n", ""), str(job)


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_stand_ins_serve_beside_an_mpi_that_is_not_started(mpi, scope):
    build(mpi, "real.so", REAL, compiler=mpi.build.variable("MPICC"))
    load = solver(mpi, 1).replace(")", f", {scope})")
    job = mpi.run(
        *python(f"serial = {load}", "CDLL('./real.so')", "print(serial.solve())"), ranks=1
    )
    assert (job.stdout, job.stderr) == ("41\n", ""), str(job)


def test_stand_ins_serve_beside_an_mpi_that_is_running(mpi):
    build(mpi, "real.so", REAL, compiler=mpi.build.variable("MPICC"))
    command = python(
        f"serial = {solver(mpi, 1)}",
        "real = CDLL('./real.so')",
        "assert (real.start(), serial.solve(), real.finish()) == (0, 41, 2)",
    )
    assert mpi.run(*command).report["calls_offloaded"] == 1


def test_a_binding_with_wide_integers_gets_a_whole_ierror(mpi):
    build(mpi, "libwide.so", WIDE_BINDING, compiler=mpi.build.variable("MPICC"))
    build(mpi, "program", WIDE_PROGRAM, "-lwide")
    assert mpi.run("./program").report["ranks"] == 2


def test_a_stand_in_is_reached_by_a_jump(mpi):
    source = "int MPI_Allreduce(); int add(int *in, int *out) { return MPI_Allreduce(in, out); }"
    build(mpi, "real.so", REAL, compiler=mpi.build.variable("MPICC"))
    build(mpi, "libserial.so", STAND_INS, "-DOFFSET=1")
    build(mpi, "jumper.so", source, "-O2", "-lserial")
    command = python(
        "real, out = CDLL('./real.so'), c_int()",
        "CDLL('./jumper.so').add(byref(c_int(40)), byref(out))",
        "print(out.value)",
    )
    assert mpi.run(*command, ranks=1).stdout == "41\n"


def test_stand_ins_may_have_a_loader_of_their_own(openmpi):
    extra = "void *dlsym(); void *load() { return dlsym(0, 0); } void MPI_Comm_rank() {}"
    build(openmpi, "libserial.so", STAND_INS + extra, "-DOFFSET=1")
    build(openmpi, "program", SOLVER + "int main() { return solve() != 41; }", "-lserial")
    assert openmpi.run("./program", ranks=1).stderr == ""
