# shellcheck shell=bash
# The long run of the seeded simulation in unit_tests/agg/sim. The unit tests have a short one.

# stage_sim [COLLECTIVES [FIRST_SEED]]
stage_sim() {
    say "Simulation"
    if build/openmpi/unit_tests/agg/sim/scenarios "$@"; then
        tally sim 0 1 0
    else
        tally sim 1 0 1
    fi
}
