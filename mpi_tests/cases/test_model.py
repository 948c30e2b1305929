"""Model-checks the flags of the one-host path with Spin. No job runs."""

import re
import subprocess

import pytest
from launcher import SOURCE

FLAT = "EXCHANGE RANKS=3 GROUP=1"
TREE = "EXCHANGE RANKS=4 GROUP=2"
PAIR = "BULK RANKS=2"
SCATTER = "BULK RANKS=3"


def count_errors(defines, directory):
    model = SOURCE / "unit_tests/agg/local.pml"
    command = ["spin", *(f"-D{name}" for name in defines.split()), "-run", "-O0", model]
    output = subprocess.check_output(command, cwd=directory, text=True, timeout=120)
    errors = int(re.search(r"errors: (\d+)", output)[1])
    assert errors > 0 or not re.search("Search not completed|too small", output), output
    return errors


@pytest.mark.parametrize("defines", [FLAT, TREE, PAIR, SCATTER])
def test_the_protocol_has_no_race_and_no_deadlock(defines, tmp_path):
    assert count_errors(defines, tmp_path) == 0


@pytest.mark.parametrize(
    "defines", [f"{TREE} RELAXED", f"{FLAT} TURNS=1", f"{PAIR} SHORT=1", f"{SCATTER} SHORT=1"]
)
def test_the_model_finds_out_a_broken_protocol(defines, tmp_path):
    assert count_errors(defines, tmp_path) > 0
