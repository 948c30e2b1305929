# shellcheck shell=bash
# Builds the codec's suites for 64-bit Arm and runs them under qemu-user. The codec needs no MPI
# and no UCX, which configure insists on, so the compiler is called directly.

ARM=build/arm
ARM_CC=aarch64-linux-gnu-gcc
ARM_PACKAGES=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user)
ARM_CFLAGS=(-O2 -std=gnu11 -pthread -Wall -Wextra -Wshadow -Werror -fno-fast-math -ffp-contract=off
    -D_GNU_SOURCE -DHAVE_NEON -I. -Isrc -isystem "$ARM/check/usr/include")

# Prints why the stage cannot or need not run here, if so.
arm_reason_to_skip() {
    if [[ $(uname -m) == aarch64 ]]; then
        echo "this machine runs the NEON kernels itself, in the unit tests"
    elif ! command -v apt-get >/dev/null; then
        echo "it takes apt-get to fetch Check for arm64"
    fi
}

# With lists of its own, so that the machine's architectures stay as they are.
arm_fetch_check() (
    local lists=$PWD/$ARM/apt package
    local apt=(apt-get -q -oAPT::Architecture=arm64 -oAPT::Architectures=arm64
        -oDir::State::Lists="$lists" -oDir::State::status=/dev/null -oDir::Cache="$lists")

    rm -rf "$lists" && mkdir -p "$lists/partial" && cd "$lists" || return
    # One unreachable source fails the update, yet the others may have all that is needed.
    "${apt[@]}" update || true
    "${apt[@]}" download check libsubunit-dev || return
    for package in *.deb; do
        dpkg-deb -x "$package" unpacked || return
    done
    mv unpacked ../check && rm -rf "$lists"
)

# arm_jobs: prints the compiler's arguments for each object, one a line.
arm_jobs() {
    local source name

    for source in src/codec/*.c unit_tests/codec/*.c unit_tests/main.c; do
        name=$(basename "$source" .c)
        if [[ $name == test_* ]]; then
            echo "$source -o $ARM/objects/$name.o"
            continue
        fi
        echo "$source -o $ARM/objects/shared-$name.o"
        if grep -q 'WN_KERNEL(' "$source"; then
            echo "$source -o $ARM/objects/shared-neon-$name.o -DWN_BUILD_NEON"
        fi
    done
}

arm_build() {
    local object

    rm -rf "$ARM/objects" "$ARM"/test_* && mkdir -p "$ARM/objects" || return
    arm_jobs | xargs -L 1 -P "$JOBS" "$ARM_CC" "${ARM_CFLAGS[@]}" -c || return
    for object in "$ARM"/objects/test_*.o; do
        "$ARM_CC" -static -pthread -o "$ARM/$(basename "$object" .o)" "$object" \
            "$ARM"/objects/shared-*.o -L"$ARM/check/usr/lib/aarch64-linux-gnu" \
            -lcheck_pic -lsubunit -lm || return
    done
}

arm_prepare() {
    need_packages "${ARM_PACKAGES[@]}" || return
    [[ -d $ARM/check ]] || quietly "$ARM/fetch.log" arm_fetch_check || return
    quietly "$ARM/make.log" arm_build
}

# Each suite holds every kernel set against the same oracle, bit for bit.
arm_run() {
    # shellcheck disable=SC2016 # the inner shell expands it
    printf '%s\n' "$ARM"/test_* |
        xargs -n 1 -P "$JOBS" sh -c 'qemu-aarch64 -cpu cortex-a72 "$0" >"$0.log" 2>&1'
}

stage_arm() {
    local status=0 good bad reason

    say "NEON kernels, under qemu-user"
    reason=$(arm_reason_to_skip)
    if [[ -n $reason ]]; then
        echo "Skipped: $reason"
        tally arm 0 0 0 1
    elif (arm_prepare); then
        arm_run || status=$?
        cat "$ARM"/test_*.log
        read -r good bad < <(check_counts "$ARM"/test_*.log)
        ((good > 0)) || status=1
        tally arm "$status" "$good" "$bad"
    else
        tally arm 1 0 0
    fi
}
