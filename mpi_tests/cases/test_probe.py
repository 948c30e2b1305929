"""winnow-probe: the file that it writes, and its refusals. Loopback has no rates to expect."""

import json

import pytest


def probe(mpi, *flags, **launch):
    return mpi.run(mpi.prefix / "bin" / "winnow-probe", *flags, preload=False, **launch)


def test_the_file_describes_each_host_and_the_race(openmpi):
    job = probe(openmpi, "-o", "t.json", "--race=0.2", ranks=3, hosts="aba")
    topology = json.loads((openmpi.scratch / "t.json").read_text())
    assert (topology["format"], topology["version"]) == ("winnow-topology", 1)
    a, b = topology["hosts"]
    assert (a.pop("name"), a["ranks"], b.pop("name"), b["ranks"]) == ("a", 2, "b", 1)
    assert set(b) == {"ranks", "link_mbit", "latency_us", "copy_mbit"}
    assert set(a) == set(b) | {"local_mbit", "local_latency_us"}
    assert topology["switches"] == []
    timing = topology["race"][0]
    assert timing["density"] == 1
    assert min(*a.values(), *b.values(), timing["mpi_us"], timing["winnow_us"]) > 0
    assert "each host's link" in job.stderr
    assert not list(openmpi.scratch.glob("*.tmp"))


def test_the_race_ignores_a_plan_and_no_other_setting(openmpi):
    settings = "plan = missing.json\nmin_bytes = 1G\nfallback = error\nreport = race.json\n"
    (openmpi.scratch / "a.ini").write_text(settings)
    probe(openmpi, "-q", "--race=0.01", env={"WINNOW_CONFIG": "a.ini", "WINNOW_PLAN": "gone.json"})
    assert json.loads((openmpi.scratch / "topology.json").read_text())["race"]
    assert json.loads((openmpi.scratch / "race.json").read_text())["calls_offloaded"] > 0


def test_a_quiet_run_on_one_host_replaces_the_file(mpi):
    path = mpi.scratch / "topology.json"
    path.write_text("old")
    assert probe(mpi, "-q", "-r0").messages == []
    topology = json.loads(path.read_text())
    assert ([host["ranks"] for host in topology["hosts"]], topology["race"]) == ([2], [])


@pytest.mark.parametrize(
    ("flag", "status", "words"),
    [
        ("--fast", 2, "--fast is not an option"),
        ("--race=soon", 2, "bad --race 'soon': expected seconds"),
        ("--output=missing/t.json", 1, "No such file or directory"),
        ("--output=.", 1, "not a regular file"),
    ],
)
def test_a_mistake_is_named_once_before_any_measuring(openmpi, flag, status, words):
    job = probe(openmpi, flag, check=False)
    (message,) = job.messages
    assert job.returncode == status
    assert words in message
