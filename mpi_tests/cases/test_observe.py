"""WINNOW_MODE=observe, and WINNOW_TRACE."""

import json

import pytest
from checks import UNCODED, assert_all_offloaded, calls_made, reasons

OBSERVE = {"WINNOW_MODE": "observe"}


def events_in(path):
    return json.loads(path.read_text())


def names(events):
    return [event["name"] for event in events]


def test_observing_leaves_the_sum_to_the_real_mpi(mpi):
    env = OBSERVE | {"WINNOW_TRACE": "trace.json"}
    job = mpi.run(mpi.program("observe"), "negative_zeros", "sparse_in_place", env=env)
    assert job.report["calls_offloaded"] == 0
    assert job.report["calls_would_offload"] == calls_made(job).eligible
    assert reasons(job) == {"observed": 2}
    assert "set-up" not in names(events_in(mpi.scratch / "trace.json"))


def test_observing_prints_a_summary_unasked(openmpi):
    job = openmpi.run(openmpi.program("sizes"), env=OBSERVE | {"WINNOW_REPORT": None})
    assert any("would have offloaded 4" in line for line in job.messages), str(job)


def test_the_forecast_follows_the_placement(openmpi):
    env = OBSERVE | {"WINNOW_MIN_BYTES": None}
    assert openmpi.run(openmpi.program("sizes"), env=env).report["calls_would_offload"] == 4
    job = openmpi.run(openmpi.program("sizes"), env=env, hosts="ab")
    assert job.report["calls_would_offload"] == 2
    assert job.report["bytes_reduced"] == 8 << 20
    small, large = job.report["sizes"]
    assert small == {"up_to_bytes": 4 << 10, "calls": 2, "density": 1}
    assert large == {"up_to_bytes": 4 << 20, "calls": 2, "density": pytest.approx(0.505, abs=0.01)}


def test_communicators_that_are_never_served_are_not_forecast(openmpi):
    env = OBSERVE | {"WINNOW_MIN_BYTES": None}
    job = openmpi.run(openmpi.program("observe"), "alone", "between_groups", env=env)
    assert job.report["calls_would_offload"] == 0
    assert reasons(job) == {"communicator": 2}


@pytest.mark.parametrize(
    ("program", "case", "ranks"),
    [("sizes", "sparse_4m", 2), ("sizes", "dense_4m", 3), ("observe", "sparse_in_place", 4)],
)
def test_forecast_is_close_to_what_is_sent(openmpi, program, case, ranks):
    options = {"ranks": ranks, "hosts": "abcd"[:ranks], "transport": "tcp"}
    real = openmpi.run(openmpi.program(program), case, env=UNCODED, **options)
    forecast = openmpi.run(openmpi.program(program), case, env=OBSERVE, **options).report
    assert_all_offloaded(real)
    for key in ("bytes_reduced", "bytes_dense_ring"):
        assert forecast[key] == real.report[key], key
    assert forecast["density"] == pytest.approx(real.report["density"], rel=0.01)
    assert forecast["bytes_sent"] == pytest.approx(real.report["bytes_sent"], rel=0.2)


def test_every_collective_is_observed(mpi):
    rows = mpi.run(mpi.program("collectives"), "large", env=OBSERVE).report["forecast"]["sums"]
    calls = [(row["collective"], row["calls"]) for row in rows]
    assert calls == [("allreduce", 3), ("reduce", 1), ("reduce_scatter", 2)]
    assert all(row["density"] == pytest.approx(0.1, abs=0.03) and row["seconds"] for row in rows)

    job = mpi.run(mpi.program("iallreduce"), "waits_for_nobody", env=OBSERVE)
    assert job.report["forecast"]["sums"][0]["collective"] == "iallreduce"
    assert "MPI_Iallreduce calls cannot be seen" in job.stderr


def test_waiting_for_a_late_rank_is_shown_apart(openmpi):
    job = openmpi.run(openmpi.program("observe"), "late_reduces", env=OBSERVE)
    forecast = job.report["forecast"]
    assert forecast["seconds"] >= forecast["seconds_waiting"] + forecast["seconds_saved"]
    assert forecast["seconds_waiting"] > forecast["seconds"] / 2
    assert f"winnow: {forecast['verdict']}" in job.messages
    assert job.report["calls_passed"] == job.report["calls_would_offload"] == 0


def test_a_program_without_sums_is_told_so(openmpi):
    job = openmpi.run(openmpi.program("iallreduce"), "thread_level", env=OBSERVE)
    assert job.report["forecast"]["verdict"] == "Winnow will not help: sums are 0% of the run."


@pytest.mark.parametrize(
    ("mode", "counter"), [("observe", "calls_would_offload"), ("offload", "calls_offloaded")]
)
def test_a_job_that_is_killed_leaves_its_report(openmpi, mode, counter):
    script = f""""$@" & until grep -qs '"{counter}": 1' report.json; do sleep 0.1; done
        kill -KILL $!; wait"""
    command = ["sh", "-c", script, "sh", openmpi.program("observe"), "never_ends"]
    job = openmpi.run(*command, env={"WINNOW_MODE": mode}, check=False)
    assert (job.report[counter], job.report["complete"]) == (1, False)


def test_each_rank_can_write_a_trace(mpi):
    env = {"WINNOW_TRACE": "trace-%r.json", "WINNOW_MIN_BYTES": "4K"}
    job = mpi.run(mpi.program("sizes"), env=env)
    for rank in range(2):
        label, *events = events_in(mpi.scratch / f"trace-{rank}.json")
        assert label["args"] == {"name": f"rank {rank}"}
        assert {(event["ph"], event["pid"]) for event in events} == {("X", rank)}
        assert names(events[:2]) == ["passed on", "set-up"]
        assert events[0]["args"] == {"reason": "small", "count": 1023}

        sums, waits = events[2::2], events[3::2]
        assert names(sums) == ["offloaded"] * job.report["calls_offloaded"]
        assert [event["args"]["bytes"] for event in sums] == [4 << 10, 4 << 20, 4 << 20]
        for whole, wait in zip(sums, waits, strict=True):
            assert wait["ts"] == whole["ts"]
            assert 0 <= wait["dur"] <= whole["dur"]


def test_one_trace_file_is_rank_zeros_and_takes_all_threads(openmpi):
    env = {"WINNOW_TRACE": "trace.json"}
    job = openmpi.run(openmpi.program("applications"), "overlapping", ranks=3, env=env)
    events = events_in(openmpi.scratch / "trace.json")
    sums = [event for event in events if event["name"] == "offloaded"]
    assert {event["pid"] for event in events} == {0}
    assert len(sums) == calls_made(job).eligible
    assert len({event["tid"] for event in sums}) == 3


@pytest.mark.parametrize("path", ["missing/trace.json", "1"])
def test_bad_trace_path_stops_the_job(openmpi, path):
    job = openmpi.run(openmpi.program("sizes"), env={"WINNOW_TRACE": path}, check=False)
    assert job.returncode != 0
    assert "case " not in job.stdout
    assert any(f"WINNOW_TRACE={path}" in line for line in job.messages), str(job)
