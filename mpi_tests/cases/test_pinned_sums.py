"""An offloaded sum has the bits that it had in release 0.1.0."""

import pytest
from aggregator import Aggregator
from pins import EXPECTED, run_digests

# Each letter is a rank, and names its host.
SHAPES = {
    "3-ranks": "a" * 3,
    "9-ranks": "a" * 9,
    "17-ranks": "a" * 17,
    "65-ranks": "a" * 65,
    "4-hosts": "abcd",
    "9-hosts": "abcdefghi",
    "2-hosts-of-3": "aaabbb",
    "uneven-hosts": "abacabaad",
}


def floating_point_digests(table, pattern):
    rows = [line.split() for line in table.splitlines()]
    return [cell for row in rows if "float" in row[0] and row[1] == pattern for cell in row[2:]]


@pytest.mark.parametrize("transport", ["ucx", "tcp"])
def test_two_ranks(mpi, pins, transport):
    pins.assert_same_lines("sums-2-ranks.txt", run_digests(mpi, "aa", transport=transport)[1])


@pytest.mark.parametrize("shape", SHAPES)
def test_a_shape(openmpi, pins, shape):
    pins.assert_same_lines(f"sums-{shape}.txt", run_digests(openmpi, SHAPES[shape])[1])


@pytest.mark.parametrize("ranks", [2, 3, 9, 17, pytest.param(65, marks=pytest.mark.long)])
def test_shared_memory_with_the_default_threshold(openmpi, ranks):
    """It needs the check at Init, which the other tests skip. UCX would fail."""
    env = {
        "WINNOW_INIT_TIMEOUT": 300,
        "WINNOW_LOG": "error",
        "WINNOW_MIN_BYTES": None,
        "WINNOW_UCX_TLS": "none",
    }
    _, table = run_digests(openmpi, "a" * ranks, env=env)
    assert table == (EXPECTED / f"sums-{ranks}-ranks.txt").read_text()


@pytest.mark.parametrize("shape", ["4-hosts", "uneven-hosts"])
def test_over_the_mpi_transport(openmpi, shape):
    _, table = run_digests(openmpi, SHAPES[shape], transport="mpi")
    assert table == (EXPECTED / f"sums-{shape}.txt").read_text()


def test_under_a_plan(openmpi, pins):
    _, table = run_digests(openmpi, "abcda", env={"WINNOW_PLAN": EXPECTED / "plan.json"})
    pins.assert_same_lines("sums-planned.txt", table)


def test_with_an_aggregator(openmpi):
    with Aggregator(openmpi) as daemon:
        job, table = run_digests(openmpi, SHAPES["4-hosts"], env=daemon.env)
    assert job.report["calls_aggregated"] > 0 == job.report["calls_recovered"], str(job)
    assert table == (EXPECTED / "sums-4-hosts.txt").read_text()


def test_the_digests_depend_on_the_order_of_addition(openmpi):
    """Both the order of ranks and their grouping change every dense floating-point digest."""
    one_host = (EXPECTED / "sums-9-ranks.txt").read_text()
    regrouped = (EXPECTED / "sums-uneven-hosts.txt").read_text()
    in_order = (EXPECTED / "sums-4-hosts.txt").read_text()
    _, backwards = run_digests(openmpi, SHAPES["4-hosts"], "reversed")
    for tables in ((one_host, regrouped), (in_order, backwards)):
        first, second = (floating_point_digests(table, "dense") for table in tables)
        assert len(first) == 32
        assert [one for one, other in zip(first, second, strict=True) if one == other] == []
