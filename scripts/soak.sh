# shellcheck shell=bash
# The long runs in mpi_tests/soak.

# stage_soak [MINUTES]
stage_soak() {
    [[ $# -le 1 && ${1:-1} =~ ^[1-9][0-9]*$ ]] || die "give the soak a number of minutes, or none"
    say "Soak, for ${1:-20} minutes"
    # The two churns share the time. The growth is timed, so it has the machine to itself.
    SOAK_MINUTES=${1:-20} pytest_stage soak -n 2 -rP mpi_tests/soak -k churn
    pytest_stage soak -rP mpi_tests/soak -k growth
}
