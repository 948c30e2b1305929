# shellcheck shell=bash
# Installs what the benchmarks need, measures the manual's tables, and draws its plots.

FIGURES_VENV=build/figures-venv

need_figure_tools() {
    cmp -s benchmarks/requirements.txt "$FIGURES_VENV/requirements.txt" && return
    need_packages python3 python3-venv
    say "Installing matplotlib in $FIGURES_VENV"
    quietly build/figures-venv.log python3 -m venv --clear "$FIGURES_VENV"
    quietly build/figures-pip.log "$FIGURES_VENV/bin/pip" install -r benchmarks/requirements.txt
    cp benchmarks/requirements.txt "$FIGURES_VENV/requirements.txt"
}

# need_environment NAME: one of those that the tests use too.
need_environment() {
    PYTHONPATH=mpi_tests/support "$VENV/bin/python" -c \
        "import environments; environments.conda_environment('$1')"
}

need_wheel_unpacked() {
    wheel_main
    rm -rf build/figures/package
    quietly build/pip.log "$VENV/bin/pip" install --no-deps --target build/figures/package \
        build/wheel/*.whl
}

# figures_main [NAME...]
figures_main() {
    local names=("$@") python=$FIGURES_VENV/bin/python

    ((EUID == 0)) || die "emulating hosts takes root"
    (($# > 0)) || names=(osu sparse sizes collectives clusters programs digits)
    need_packages "${BASE_PACKAGES[@]}" iproute2 libmpich-dev
    need_figure_tools
    release_build
    [[ ! ${names[*]} =~ osu ]] || need_environment openmpi5
    [[ ! ${names[*]} =~ programs|digits|gpu ]] || need_wheel_unpacked
    [[ ! ${names[*]} =~ programs|digits ]] || need_environment transformers
    if [[ ${names[*]} =~ programs ]]; then
        need_packages lammps quantum-espresso quantum-espresso-data
        need_environment openmc
        need_environment horovod-mpich
    fi
    # The GPU's figures use the PyTorch that the host has.
    [[ ! ${names[*]} =~ gpu ]] || python=python3
    "$python" -B benchmarks/figures.py "${names[@]}"
    "$FIGURES_VENV/bin/python" -B benchmarks/draw.py
}
