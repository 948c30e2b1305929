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

is_compiled_for() {
    grep -qF "/$2\"" "build/$1/compile_commands.json"
}

# Pairs each C file with a build that compiles it; with both, if it tells the MPIs apart.
tidy_jobs() {
    local file

    for file in $(source_files | grep '\.c$'); do
        if is_compiled_for openmpi "$file"; then
            echo "-p=build/openmpi $file"
            grep -qE 'MPICH|OPEN_MPI|HAVE_MPI_' "$file" || continue
        fi
        if is_compiled_for mpich "$file"; then
            echo "-p=build/mpich $file"
        elif ! is_compiled_for openmpi "$file"; then
            echo "clang-tidy leaves out $file, which is not compiled on this machine" >&2
        fi
    done
}

lint_clang_tidy() {
    tidy_jobs | xargs -L 1 -P "$JOBS" clang-tidy --quiet \
        --extra-arg=-Wno-unknown-warning-option --extra-arg=-fno-caret-diagnostics
}

lint_clang_format() {
    with_files '\.(c|h|cu)$' clang-format --dry-run --Werror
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
    with_files '\.(c|h|cu)$' clang-format -i
    with_files '\.py$' "$VENV/bin/ruff" check --quiet --select I --fix
    with_files '\.py$' "$VENV/bin/ruff" format --quiet
}
