# shellcheck shell=bash
# Runs the stages of ./dev test and adds up their results.

USUAL_STAGES=(unit arm fuzz mpi asan torch lint)
OTHER_STAGES=(sim tsan soak clients compat matrix rdma slurm install)

passed=0
failed=0
skipped=0
failed_stages=()

# tally STAGE STATUS PASSED FAILED [SKIPPED]: a bad status with no failure to show is a failure.
tally() {
    local failures=$(($2 != 0 && $4 == 0 ? 1 : $4))

    passed=$((passed + $3))
    failed=$((failed + failures))
    skipped=$((skipped + ${5:-0}))
    ((failures == 0)) || failed_stages+=("$1")
}

# check_counts LOG...: prints the cases passed and failed, from Check's summary lines.
check_counts() {
    awk -F '[:,]' '/^[0-9]+%: Checks: / { all += $3; bad += $5 + $7 }
        END { print all - bad, bad + 0 }' "$@" </dev/null
}

# junit_counts FILE: prints the tests passed, failed and skipped.
junit_counts() {
    "$VENV/bin/python" - "$1" <<'END'
import sys
from xml.etree import ElementTree

tags = [{part.tag for part in case} for case in ElementTree.parse(sys.argv[1]).iter("testcase")]
failed = sum(bool(parts & {"failure", "error"}) for parts in tags)
skipped = sum("skipped" in parts for parts in tags)
print(len(tags) - failed - skipped, failed, skipped)
END
}

# check_stage BUILD [MAKE-ARGUMENT...]: runs its Check suites.
check_stage() {
    local status=0 good bad logs

    find "build/$1/unit_tests" -name '*.log' -delete
    VERBOSE=1 make -s -C "build/$1" -j"$JOBS" check "${@:2}" || status=$?
    mapfile -t logs < <(find "build/$1/unit_tests" -name '*.log')
    read -r good bad < <(check_counts "${logs[@]}")
    ((good > 0)) || status=1
    grep -H '^skipped: ' "${logs[@]}" </dev/null || true
    tally "unit-$1" "$status" "$good" "$bad" "$(cat "${logs[@]}" </dev/null | grep -c '^skipped: ')"
}

# The unit tests use no MPI, so one build's are enough.
stage_unit() {
    say "Unit tests"
    check_stage openmpi
}

# pytest_stage STAGE ARGUMENT...
pytest_stage() {
    local status=0 good bad skips results=build/junit.xml

    rm -f "$results"
    "$VENV/bin/pytest" --junitxml="$results" "${@:2}" || status=$?
    read -r good bad skips < <(junit_counts "$results") || status=1
    tally "$1" "$status" "${good:-0}" "${bad:-0}" "${skips:-0}"
}

# stage_mpi [all] [PYTEST-ARGUMENT...]
stage_mpi() {
    local marks=(-m 'not long')

    if [[ ${1:-} == all ]]; then
        marks=()
        shift
    fi
    say "MPI tests"
    # A job spends much of its time starting and waiting, so two run at once.
    pytest_stage mpi -n 2 --dist worksteal "${marks[@]}" "$@"
}

stage_lint() {
    local linter

    for linter in clang-format clang-tidy shellcheck ruff mypy; do
        say "$linter"
        if "lint_${linter//-/_}"; then
            tally "$linter" 0 1 0
        else
            tally "$linter" 1 0 1
        fi
    done
}

# Called as a condition, where `set -e` does not hold, so it checks each step.
test_prepare() {
    local mpi

    [[ $1 != arm && $1 != fuzz ]] || return 0
    need_packages "${TEST_PACKAGES[@]}" clang-format clang-tidy shellcheck || return
    if [[ $1 == unit || $1 == sim ]]; then
        build_for openmpi
        return
    fi
    [[ $1 != clients ]] || clients_prepare || return
    need_python_tools || return
    [[ ! $1 =~ ^(asan|tsan|torch|install|matrix)$ ]] || return 0
    for mpi in "${MPIS[@]}"; do
        [[ ! $1 =~ ^(compat|rdma|slurm|soak)$ || $mpi == openmpi ]] || continue
        build_for "$mpi" || return
    done
}

test_summarise() {
    local summary="$passed passed, $failed failed"

    ((skipped == 0)) || summary+=", $skipped skipped"
    ((failed == 0)) || say "Failures in: ${failed_stages[*]}"
    echo "$summary"
    ((failed == 0))
}

test_main() {
    local choice=${1:-all} stage stages=("${USUAL_STAGES[@]}")

    [[ " all ${USUAL_STAGES[*]} ${OTHER_STAGES[*]} " == *" $choice "* ]] ||
        die "no tests are called \"$choice\": try one of ${USUAL_STAGES[*]} ${OTHER_STAGES[*]}"
    [[ ! $choice =~ ^(all|unit|arm|lint)$ ]] || (($# <= 1)) ||
        die "./dev test $choice takes no more arguments"
    [[ $choice == all ]] || stages=("$choice")

    # In a subshell, so that the summary is printed even if a step gives up with `die`.
    if (test_prepare "$choice"); then
        for stage in "${stages[@]}"; do
            "stage_$stage" "${@:2}"
        done
    else
        tally build 1 0 0
    fi
    test_summarise
}
