# shellcheck shell=bash
# Runs mpi_tests/slurm at the head of a private Slurm cluster of four nodes.

# SYSTEMD_OFFLINE keeps the installation from starting the machine's own services.
slurm_install() {
    SYSTEMD_OFFLINE=1 need_packages iproute2 munge procps slurm-wlm
}

stage_slurm() {
    local status=0 good bad skips results=build/junit.xml

    say "Slurm tests, on a private cluster"
    rm -f "$results"
    if ((EUID != 0)); then
        echo "dev: the Slurm tests make namespaces, so run them as root" >&2
    elif (slurm_install); then
        scripts/slurm-lab 4 "$VENV/bin/pytest" --junitxml="$results" --build=build/openmpi \
            mpi_tests/slurm "$@" || status=$?
    fi
    read -r good bad skips < <(junit_counts "$results") || status=1
    tally slurm "$status" "${good:-0}" "${bad:-0}" "${skips:-0}"
}
