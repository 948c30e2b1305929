# shellcheck shell=bash
# Runs examples/histogram on two ranks of this host, without and with Winnow.

# demo_run LOG [MPIRUN-ARGUMENT...]
demo_run() {
    local log=$1
    shift
    timeout 300 mpirun.openmpi --allow-run-as-root --oversubscribe -np 2 -x UCX_NET_DEVICES=lo \
        --mca btl self,vader --mca btl_vader_single_copy_mechanism none \
        "$@" build/demo/examples/histogram </dev/null | tee "$log"
}

# demo_result LOG: prints the milliseconds and the checksum.
demo_result() {
    sed -n 's/^allreduce: \([0-9.]*\) ms, checksum: \([0-9a-f]*\)$/\1 \2/p' "$1" | grep .
}

demo_compare() {
    local plain_ms plain_sum winnow_ms winnow_sum

    if ! read -r plain_ms plain_sum < <(demo_result build/demo/plain.log) ||
        ! read -r winnow_ms winnow_sum < <(demo_result build/demo/winnow.log); then
        die "examples/histogram printed no result"
    fi
    [[ $plain_sum == "$winnow_sum" ]] ||
        die "the checksum is $plain_sum without Winnow, but $winnow_sum with it"
    LC_ALL=C awk -v plain="$plain_ms" -v winnow="$winnow_ms" 'BEGIN {
        printf "\n%s ms without Winnow, %s ms with it: %.2fx the speed, and the same checksum.\n",
            plain, winnow, plain / winnow
    }'
}

demo_main() {
    local library=$PWD/build/demo/prefix/lib/libwinnow.so

    need_packages "${BASE_PACKAGES[@]}"
    say "Building in build/demo"
    build_configure demo MPICC=mpicc.openmpi
    quietly build/demo/make.log make -C build/demo -j"$JOBS" install

    say "mpirun -np 2 examples/histogram"
    demo_run build/demo/plain.log
    say "mpirun -np 2 -x LD_PRELOAD=libwinnow.so -x WINNOW_REPORT=1 examples/histogram"
    demo_run build/demo/winnow.log -x LD_PRELOAD="$library" -x WINNOW_REPORT=1
    demo_compare
}
