# shellcheck shell=bash
# The tests of real clients. They install gigabytes, so they run only when asked for by name.

clients_prepare() {
    # The first two are for pip to compile Horovod.
    need_packages cmake g++ python3-mpi4py python3-numpy
}

stage_clients() {
    say "Client tests; a first run takes some minutes to fill build/clients"
    # A test path among the arguments narrows the run, as it does for the MPI tests.
    pytest_stage clients -o testpaths=mpi_tests/clients "$@"
}
