# shellcheck shell=bash
# Measures with winnow-bench into docs/data/, and draws docs/img/ from that.

FIGURES_VENV=build/figures-venv

need_figure_tools() {
    cmp -s scripts/figures-requirements.txt "$FIGURES_VENV/requirements.txt" && return
    need_packages python3 python3-venv
    say "Installing matplotlib in $FIGURES_VENV"
    quietly build/figures-venv.log python3 -m venv --clear "$FIGURES_VENV"
    quietly build/figures-pip.log "$FIGURES_VENV/bin/pip" install -r scripts/figures-requirements.txt
    cp scripts/figures-requirements.txt "$FIGURES_VENV/requirements.txt"
}

figures_main() {
    case "$*" in
    --no-measure)
        need_figure_tools
        "$FIGURES_VENV/bin/python" scripts/figures.py
        ;;
    "")
        ((EUID == 0)) || die "emulating hosts takes root; --no-measure only redraws"
        need_packages "${BASE_PACKAGES[@]}" iproute2
        need_figure_tools
        say "Building in build/demo"
        build_configure demo MPICC=mpicc.openmpi
        quietly build/demo/make.log make -C build/demo -j"$JOBS" install
        "$FIGURES_VENV/bin/python" scripts/figures.py --measure build/demo/prefix/bin/winnow-bench
        ;;
    *) die "./dev figures takes only --no-measure, not \"$*\"" ;;
    esac
}
