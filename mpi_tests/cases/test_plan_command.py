"""winnow plan."""

import json
import re

import pytest
from checks import assert_all_offloaded
from command import call

RACKS = [{"hosts": list(hosts), "uplink_mbit": 240} for hosts in ("ac", "bd")]


def plan(mpi, *arguments, rates=(955,) * 4, sketch=None, status=0, **rest):
    hosts = [{"name": name, "link_mbit": rate} for name, rate in zip("abcd", rates, strict=True)]
    topology = {"format": "winnow-topology", "version": 1, "hosts": hosts} | rest
    (mpi.scratch / "t.json").write_text(json.dumps(topology))
    if sketch is not None:
        sketch = {"format": "winnow-sketch", "version": 1} | sketch
        (mpi.scratch / "s.json").write_text(json.dumps(sketch))
        arguments += ("--sketch", "s.json")
    job = call(mpi, "plan", "t.json", "-o", "p.json", *arguments, status=status)
    path = mpi.scratch / "p.json"
    assert path.exists() == (status == 0)
    return json.loads(path.read_text()) if status == 0 else None, job.stdout + job.stderr


def roots(row):
    return "".join(host for host in "abcd" if row["weights"].get(host, row["default_weight"]))


def test_a_job_follows_the_plan_for_two_racks(openmpi):
    made, _ = plan(openmpi, "--dot", "p.dot", switches=RACKS)
    assert made["tree"] == [["a", "c"], ["b", "d"]]
    assert (openmpi.scratch / "p.dot").read_text().count("->") == 6
    env = {"WINNOW_PLAN": openmpi.scratch / "p.json"}
    job = openmpi.run(openmpi.program("planned"), "order", ranks=4, hosts="abcd", env=env)
    assert_all_offloaded(job)
    assert re.findall(r"first with (\d)", job.stdout) == ["2"], str(job)


def test_a_slow_host_adds_nothing(openmpi):
    made, _ = plan(openmpi, rates=(955, 239, 900, 990))
    assert roots(made["classes"][-1]) == "acd"


def test_only_relays_that_are_not_spared_add(openmpi):
    made, _ = plan(openmpi, sketch={"relays": list("abc"), "spare": ["a"]})
    assert set("".join(map(roots, made["classes"]))) == set("bc")


@pytest.mark.parametrize(
    ("switches", "mpi_us", "said"),
    [([], 700, "1048576 to 1048576"), ([], 950, "at no size"), (RACKS, 700, "at no size")],
)
def test_hybrid_needs_a_clear_win_over_the_plan(openmpi, switches, mpi_us, said):
    race = [{"bytes": 1 << 20, "density": 1, "mpi_us": mpi_us, "winnow_us": 1000}]
    made, output = plan(openmpi, "--hybrid", race=race, switches=switches)
    assert said in output
    assert ("hybrid" in made) == (said != "at no size")


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        ({"rates": (1, 0, 1, 1)}, "t.json: hosts[1].link_mbit must be"),
        ({"hosts": [{"name": "a", "link_mbit": 1}] * 2}, "has a twice"),
        ({"hosts": []}, 'no "hosts"'),
        ({"switches": RACKS, "sketch": {"switches": [{"hosts": ["a", "b"]}]}}, "overlaps"),
        ({"sketch": {"spare": ["x"]}}, "s.json: spare has x, which is not"),
        ({"sketch": {"spare": list("abcd")}}, "leaves no host"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(openmpi, flaw, cause):
    assert cause in plan(openmpi, status=1, **flaw)[1]


def test_an_input_is_not_overwritten(openmpi):
    assert "would be overwritten" in plan(openmpi, "--dot", "./t.json", status=2)[1]
