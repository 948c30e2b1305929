# shellcheck shell=bash
# Runs mpi_tests/rdma on Soft-RoCE, in one boot of an emulated machine.

RDMA=build/rdma
RDMA_PACKAGES=(cpio ibverbs-providers iproute2 qemu-system-x86)

stage_rdma() {
    local status=0 good bad skips

    say "RDMA tests, in an emulated machine"
    rm -rf "$RDMA/out"
    if (need_packages "${RDMA_PACKAGES[@]}"); then
        GUEST_CACHE=$RDMA GUEST_OUT=$RDMA/out GUEST_TIMEOUT=${GUEST_TIMEOUT:-1800} \
            scripts/rdma-guest "$VENV/bin/pytest" -v --junitxml=/out/junit.xml \
            --build=build/openmpi mpi_tests/rdma "$@" || status=$?
    fi
    read -r good bad skips < <(junit_counts "$RDMA/out/junit.xml") || status=1
    tally rdma "$status" "${good:-0}" "${bad:-0}" "${skips:-0}"
}
