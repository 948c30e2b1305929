"""Jobs under WINNOW_PLAN."""

import json
import re

import pytest
from aggregator import Aggregator
from checks import UNCODED, assert_all_offloaded, calls_made, reasons
from command import compile_library

HEAD = {"format": "winnow-plan", "version": 1}


def write_plan(mpi, tree, **rest):
    path = mpi.scratch / "plan.json"
    path.write_text(json.dumps(HEAD | {"tree": tree} | rest))
    return path


def run(mpi, hosts, *cases, program="planned", **options):
    env = {"WINNOW_PLAN": mpi.scratch / "plan.json"} | options.pop("env", {})
    return mpi.run(mpi.program(program), *cases, ranks=len(hosts), hosts=hosts, env=env, **options)


@pytest.mark.parametrize(
    ("tree", "first"), [([["a", "c"], ["b", "d"]], "2"), ([["b", "c"], ["d", "a"]], "3")]
)
def test_the_tree_fixes_the_order_of_addition(openmpi, tree, first):
    write_plan(openmpi, tree)
    job = run(openmpi, "abcd", "order")
    assert_all_offloaded(job)
    assert re.findall(r"first with (\d)", job.stdout) == [first], str(job)


@pytest.mark.parametrize(("weights", "buffers"), [({}, 1.5), ({"a": 0}, 1), ({"a": 3}, 2)], ids=str)
def test_weights_decide_who_adds(openmpi, weights, buffers):
    """Of 4 hosts, one with the share w sends 1 + 2w buffers."""
    write_plan(openmpi, list("abcd"), classes=[{"weights": weights}])
    job = run(openmpi, "abcd", "dense", env=UNCODED)
    assert_all_offloaded(job)
    sent = job.report["bytes_sent"] / job.report["bytes_reduced"]
    assert sent == pytest.approx(buffers, rel=0.04), str(job)


def test_a_plan_serves_subsets_of_its_hosts_at_every_size(mpi):
    hosts = ["a", "b.example", "a", "c", "e"] if mpi.family == "openmpi" else ["a", "c"]
    classes = [
        {"up_to_bytes": 10000, "default_weight": 0, "weights": {"d": 1}},
        {"up_to_bytes": 500000, "span_bytes": 5000, "weights": {"a": 5, "e": 0}},
        {"weights": {"b": 0}},
    ]
    write_plan(mpi, [["a", ["b", "d"]], [["c"]], "e"], classes=classes, comment="by hand")
    job = run(mpi, hosts, "sizes", "subsets")
    assert_all_offloaded(job)
    assert job.messages == [], str(job)


def test_aggregators_follow_the_plan(openmpi):
    write_plan(openmpi, [["a", "c"], "b", "d"], classes=[{"weights": {"b": 0, "c": 2}}])
    with Aggregator(openmpi) as daemon:
        job = run(openmpi, "abcd", "order", "sizes", env=daemon.env)
    assert re.findall(r"first with (\d)", job.stdout) == ["2"], str(job)
    assert job.report["calls_aggregated"] == job.report["calls_offloaded"] > 0, str(job)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "No such file"),
        ("[" * 100000, "nested"),
        (" " * 5000000, "4 MiB"),
        (json.dumps(HEAD | {"tree": ["a", "b"]}), "lacks c"),
    ],
    ids=["absent", "deep", "large", "short"],
)
def test_all_ranks_do_without_a_bad_plan(openmpi, text, cause):
    if text is not None:
        (openmpi.scratch / "plan.json").write_text(text)
    job = run(openmpi, "abc", "dense", "subsets", env={"WINNOW_FALLBACK": "warn"})
    assert_all_offloaded(job)
    assert any("default plan" in line and cause in line for line in job.messages), str(job)


def test_a_bad_plan_is_an_error_on_request(openmpi):
    write_plan(openmpi, ["a", ["b", "a"]])
    job = run(openmpi, "ab", "dense", check=False)
    assert job.returncode != 0, str(job)
    assert any("a is in the tree twice" in line for line in job.messages), str(job)


def test_only_the_first_rank_needs_the_file(openmpi):
    write_plan(openmpi, [["a", "c"], "b"])
    rank_env = {1: {"WINNOW_PLAN": "absent.json"}, 2: {"WINNOW_PLAN": None}}
    job = run(openmpi, "abc", "order", rank_env=rank_env)
    assert re.findall(r"first with (\d)", job.stdout) == ["2"], str(job)


def test_a_programs_own_json_symbols_are_left_alone(openmpi):
    names = ["json_loadb", "json_object_get", "json_delete", "json_object", "json_array_size"]
    source = "".join(f"void {name}(void) {{ __builtin_trap(); }}\n" for name in names)
    rival = compile_library(openmpi.scratch / "rival.so", source)
    write_plan(openmpi, [["a", "c"], "b"])
    job = run(openmpi, "abc", "order", env={"LD_PRELOAD": f"{rival}:{openmpi.library}"})
    assert re.findall(r"first with (\d)", job.stdout) == ["2"], str(job)


@pytest.mark.parametrize(
    ("case", "passed"),
    [("dense_then_sparse", 6), ("in_turn", 0), ("one_dense_rank", 2), ("outside_the_range", 0)],
)
def test_hybrid_dispatch_follows_the_results(openmpi, case, passed):
    write_plan(openmpi, list("abc"), hybrid={"from_bytes": 100000})
    job = run(openmpi, "abc", case, program="hybrid")
    assert reasons(job) == ({"dense": passed} if passed else {}), str(job)
    assert job.report["calls_offloaded"] == calls_made(job).eligible - passed, str(job)
