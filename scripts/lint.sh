# shellcheck shell=bash
# The linters and formatters. Each lint_NAME function fails if its linter finds anything.

# The project's own files, one a line, whether or not this is a git checkout.
source_files() {
    find . \( -name '.?*' ! -name .ci -o -name __pycache__ -o -name autom4te.cache \
        -o -path ./build -o -path ./prefix -o -path ./config/aux -o -path './config.*' \
        -o -path './configure*' -o -path ./libtool \
        -o -type d -exec test -f {}/pyvenv.cfg \; \) -prune \
        -o -type f -printf '%P\n' | sort
}

# with_files REGEX COMMAND...: runs the command on the source files that match, if any do.
with_files() {
    source_files | { grep -E "$1" || true; } | xargs -r -d '\n' "${@:2}"
}

# make_variable MPI NAME: its value in that build.
make_variable() {
    sed -n "s/^$2 = *//p" "build/$1/Makefile"
}

# Prints clang-tidy's arguments for each C file: with both MPIs if it tells them apart, and with
# each of this machine's instruction sets if it is a kernel.
tidy_jobs() {
    local file mpi isa isa_flags
    local -A flags

    for mpi in "${MPIS[@]}"; do
        flags[$mpi]="-std=gnu11 -I. -Isrc -Iinclude -Ibuild/$mpi -include config.h"
        flags[$mpi]+=" $(make_variable "$mpi" MPI_CPPFLAGS) $(make_variable "$mpi" CUDA_CPPFLAGS)"
        flags[$mpi]+=" -fno-caret-diagnostics"
        flags[$mpi]+=" -DBINDIR=__FILE__ -DLIBDIR=__FILE__ -DPKGLIBDIR=__FILE__"
        # With its default of 225000, the analyser alone would take a third of CI's time.
        flags[$mpi]+=" -Xclang -analyzer-config -Xclang max-nodes=20000"
    done
    for file in $(source_files | grep '\.c$'); do
        if grep -q '<cuda.h>' "$file" && ! grep -q 'define HAVE_CUDA' build/openmpi/config.h; then
            continue
        fi
        echo "$file -- ${flags[openmpi]}"
        if grep -qE 'MPICH|OPEN_MPI|HAVE_MPI_' "$file"; then
            echo "$file -- ${flags[mpich]}"
        fi
        grep -q 'WN_KERNEL(' "$file" || continue
        for isa in AVX2 AVX512; do
            isa_flags=$(make_variable openmpi "${isa}_CFLAGS")
            [[ -z $isa_flags ]] || echo "$file -- ${flags[openmpi]} $isa_flags -DWN_BUILD_$isa"
        done
    done
}

lint_clang_tidy() {
    tidy_jobs | xargs -L 1 -P "$JOBS" clang-tidy --quiet
}

lint_clang_format() {
    with_files '\.(c|h|cu|cuh)$' clang-format --dry-run --Werror
}

lint_shellcheck() {
    {
        source_files | grep '\.sh$'
        with_files . awk 'FNR == 1 && /^#!.*[\/ ](ba)?sh$/ { print FILENAME } { nextfile }'
    } | sort -u | xargs -d '\n' shellcheck --external-sources
}

lint_ruff() {
    with_files '\.py$' "$VENV/bin/ruff" check --quiet &&
        with_files '\.py$' "$VENV/bin/ruff" format --quiet --diff
}

lint_mypy() {
    source_files | { grep '\.py$' | grep -v '^mpi_tests/' || true; } |
        xargs -r -d '\n' "$VENV/bin/mypy" --no-error-summary
}

format_main() {
    need_packages clang-format
    need_python_tools
    with_files '\.(c|h|cu|cuh)$' clang-format -i
    with_files '\.py$' "$VENV/bin/ruff" check --quiet --select I --fix
    with_files '\.py$' "$VENV/bin/ruff" format --quiet
}
