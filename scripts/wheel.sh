# shellcheck shell=bash
# Makes the wheel in build/wheel, and tests the torch.distributed backend from it.

WHEEL_PACKAGES=(autoconf automake binutils gcc libc6-dev libtool make pkg-config
    libinih-dev libjansson-dev libsodium-dev libucx-dev)

# The RDMA libraries must match the host's drivers, and so must CUDA's.
NOT_IN_WHEEL=(libcuda.so.1 libibverbs.so.1 libmlx5.so.1 libefa.so.1 'libnl-*')

wheel_build() {
    rm -rf build/wheel &&
        quietly build/wheel.log "$VENV/bin/pip" wheel --no-deps --wheel-dir build/wheel/plain . &&
        PATH=$PWD/$VENV/bin:$PATH quietly build/auditwheel.log auditwheel repair \
            "${NOT_IN_WHEEL[@]/#/--exclude=}" --wheel-dir build/wheel build/wheel/plain/*.whl &&
        rm -r build/wheel/plain
}

wheel_main() {
    need_packages "${WHEEL_PACKAGES[@]}"
    need_python_tools
    say "Making the wheel"
    wheel_build
    ls build/wheel/*.whl
}

# stage_torch [all] [PYTEST-ARGUMENT...]
stage_torch() {
    local choice=(-k 'short and current') options='--without-cuda CFLAGS=-O0'

    if [[ ${1:-} == all ]]; then
        choice=() options=
        shift
    fi
    say "The wheel, under torchrun"
    if LIBWINNOW_CONFIGURE=$options wheel_build; then
        pytest_stage torch mpi_tests/torch "${choice[@]}" "$@"
    else
        tally torch 1 0 0
    fi
}
