# shellcheck shell=bash
# Builds the libFuzzer targets of unit_tests/fuzz in build/fuzz, and runs them.

FUZZ=build/fuzz
FUZZ_PACKAGES=(clang libclang-rt-dev libinih-dev libjansson-dev make)

# How many inputs each gets when no time is given.
declare -A FUZZ_RUNS=([aggregator]=5000 [codec]=3000 [frame]=30000 [plans]=4000 [settings]=1000)

fuzz_prepare() {
    need_packages "${FUZZ_PACKAGES[@]}" &&
        quietly "$FUZZ/make.log" make -f unit_tests/fuzz/fuzz.mk -j"$JOBS" OUT="$FUZZ"
}

# fuzz_run TARGET [SECONDS]: a search keeps its corpus for the next; a fixed run starts afresh.
fuzz_run() {
    local corpus=$FUZZ/corpus/$1 limits=(-max_total_time="${2:-}")

    if [[ -z ${2:-} ]]; then
        corpus+=-fixed
        limits=(-seed=1 -runs="${FUZZ_RUNS[$1]}" -reload=0)
        rm -rf "$corpus"
    fi
    mkdir -p "$corpus"
    FUZZ_SEEDS=$corpus quietly "$FUZZ/$1.log" "$FUZZ/$1" "${limits[@]}" -timeout=20 \
        -malloc_limit_mb=64 -close_fd_mask=3 -artifact_prefix="$FUZZ/$1-" "$corpus" &&
        echo "$1: $(grep '^Done' "$FUZZ/$1.log")"
}

# stage_fuzz [SECONDS]
stage_fuzz() {
    local target

    [[ $# -le 1 && ${1:-1} =~ ^[1-9][0-9]*$ ]] || die "give the fuzzers a number of seconds, or none"
    say "Fuzzers"
    if ! (fuzz_prepare); then
        tally fuzz 1 0 0
        return
    fi
    for target in "${!FUZZ_RUNS[@]}"; do
        if fuzz_run "$target" "$@"; then
            tally "fuzz-$target" 0 1 0
        else
            tally "fuzz-$target" 1 0 1
        fi
    done
}
