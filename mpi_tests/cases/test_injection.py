"""Each allocation and each call to UCX at set-up fails in turn, on one rank.

The program checks that all ranks then take the same path, and that their sums are right. Much is
set up only once in a process, so jobs follow each other until one finds no new place to fail at.
"""

import json
import re
import subprocess
from collections import Counter

import pytest
from aggregator import Aggregator
from launcher import SOURCE
from namespaces import with_shared_memory

SET_UP = {"wn_comm_get", "attach_progress", "wn_local_offload"}
JOBS_MAX = 80

# These cannot fail, or serve only a sum or the daemon.
NOT_AT_SET_UP = re.compile(
    "destroy|release|free|cleanup|close|unmap|print|version$(?<!init_version)|string"
    "|progress|recv_data|arm|efd"
)


def functions_in_scope(mpi):
    engine = mpi.prefix / "lib" / "winnow" / f"engine-{mpi.family}.so"
    listing = subprocess.check_output(["nm", "--print-size", engine], text=True)
    rows = [row for row in map(str.split, listing.splitlines()) if row[-1] in SET_UP]
    assert len(rows) == len(SET_UP)
    return " ".join(f"{start} {size}" for start, size, *_ in rows)


def fail_everywhere(mpi, victim, env, transport="ucx", **options):
    """Counts the outcomes by the function that failed."""
    outcomes = Counter()
    env = {"WINNOW_FALLBACK": "warn"} | env
    env |= {"TEST_VICTIM": victim, "TEST_FUNCTIONS": functions_in_scope(mpi)}
    for _ in range(JOBS_MAX):
        job = mpi.run(mpi.program("injection/set_up"), env=env, transport=transport, **options)
        found = re.findall(r"^(\w+) fails: (.*)$", job.stdout, re.MULTILINE)
        if not found:
            assert "nothing new: offloaded" in job.stdout, str(job)
            return outcomes
        assert job.messages or all(outcome == "offloaded" for _, outcome in found), str(job)
        outcomes.update(found)
    raise AssertionError(f"there is no end of places: {outcomes}")


@pytest.mark.long
@pytest.mark.needs_ucx
def test_every_failure_at_set_up_is_survived_by_all_ranks_alike(openmpi):
    """The parts share one file of places, so that each tries only the places that are new to it."""
    plan = {"format": "winnow-plan", "version": 1, "tree": ["a", "b"]}
    (openmpi.scratch / "plan.json").write_text(json.dumps(plan))

    plain = fail_everywhere(openmpi, 1, {})
    scant = with_shared_memory(1 << 20)
    plain += fail_everywhere(openmpi, 1, {"OMPI_MCA_btl": "self,tcp"}, wrapper=scant)
    env = {"WINNOW_PLAN": "plan.json", "WINNOW_THREADS": 1, "WINNOW_FALLBACK": "error"}
    planned = fail_everywhere(openmpi, 0, env, ranks=3, hosts="aba")
    with Aggregator(openmpi) as daemon:
        aggregated = fail_everywhere(openmpi, 0, daemon.env)
        status = daemon.wait_for(lambda status: not status["jobs"])
    print(
        *(f"{sum(part.values())} places: {part}" for part in (plain, planned, aggregated)), sep="\n"
    )

    used = re.findall(r"X\((ucp_\w+)\)", (SOURCE / "src/net/ucx/library.h").read_text())
    expected = {name for name in used if not NOT_AT_SET_UP.search(name)} | {"malloc", "calloc"}
    assert expected <= {function for function, _ in plain}
    assert {outcome for _, outcome in plain} >= {"offloaded", "passed on"}
    assert {outcome for _, outcome in planned} == {"offloaded", "refused"}
    assert aggregated["ucp_ep_create", "offloaded"] > 0
    assert status["memory"]["reserved_bytes"] == 0


def test_a_sum_takes_the_network_path_if_shared_memory_cannot_be_set_up(openmpi):
    outcomes = fail_everywhere(openmpi, 1, {}, transport="shm")
    assert {"malloc", "calloc"} <= {function for function, _ in outcomes}
    assert {outcome for _, outcome in outcomes} <= {"offloaded", "passed on"}
