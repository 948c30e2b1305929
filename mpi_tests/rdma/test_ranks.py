"""Sums among ranks with no daemon, over verbs only."""

import re

import pytest
import softroce
from checks import assert_all_offloaded, reasons
from command import compile_library
from softroce import DEVICES, PROTOCOLS, RENDEZVOUS

SHOW_DEREGISTRATIONS = """
#include <dlfcn.h>
#include <stdio.h>
int ibv_dereg_mr(void *region)
{
    int (*real)(void *) = dlsym(dlopen("libibverbs.so.1", RTLD_NOW), "ibv_dereg_mr");
    fputs("deregistered ", stderr);
    return real(region);
}
"""


@pytest.mark.parametrize("protocol", PROTOCOLS.values(), ids=PROTOCOLS)
@pytest.mark.parametrize("ranks", [2, 3])
def test_sums(openmpi, any_wire, ranks, protocol):
    job = softroce.run(openmpi, "sizes", ranks=ranks, env=protocol)
    assert_all_offloaded(job)
    any_wire.assert_carried(job.report["bytes_sent"] // 2)


def test_small_sums_are_left_to_the_mpi(openmpi, wire):
    job = softroce.run(openmpi, "network", "small", env={"WINNOW_MIN_BYTES": None})
    assert reasons(job) == {"small": 1}, str(job)


def test_rendezvous_reads_packets_in_place(openmpi, wire):
    job = softroce.run(openmpi, "sizes", "dense_4m", env=RENDEZVOUS)
    assert_all_offloaded(job)
    size = 2 * job.report["bytes_sent"]
    wire.assert_carried(size)
    assert wire.count("rdma_sends") < size / 8256  # the most that UCX puts in a send


def test_a_sender_does_not_register_each_packet(openmpi, wire):
    """A receiver still does under UCX 1.13, which overlooks the handle that it is given."""
    spy = compile_library(openmpi.scratch / "spy.so", SHOW_DEREGISTRATIONS)
    env = RENDEZVOUS | {"LD_PRELOAD": f"{openmpi.library}:{spy}"}
    jobs = [softroce.run(openmpi, "sizes", *["dense_4m"] * sums, env=env) for sums in (1, 3)]
    assert_all_offloaded(jobs[1])
    few, many = (job.stderr.count("deregistered") for job in jobs)
    assert few > 0
    assert many - few < 1.25 * 256  # the two more sums have a little over 256 packets


@pytest.mark.parametrize("program", ["sums", "communicators", "progress"])
def test_programs(openmpi, any_wire, program):
    job = softroce.run(openmpi, program, env=RENDEZVOUS)
    assert_all_offloaded(job)
    any_wire.assert_carried(job.report["bytes_sent"] // 4)


def test_the_four_settings_reach_ucx(openmpi, wire):
    config = openmpi.scratch / "omnireduce.cfg"
    config.write_text(f"[omnireduce]\nib_hca = {DEVICES[1]}\nib_port = 1\ngid_idx = 0\nsl = 5\n")
    log = openmpi.scratch / "ucx.log"
    env = {"WINNOW_CONFIG": config, "WINNOW_IB_GID_INDEX": None}
    env |= {"UCX_LOG_LEVEL": "debug", "UCX_LOG_FILE": f"{log}.%p"}
    assert_all_offloaded(softroce.run(openmpi, "sizes", "sparse_4m", env=env, rank_env={}))

    assert wire.count("sent_pkts", [DEVICES[1]]) > 0
    assert wire.count("sent_pkts", [DEVICES[0]]) == 0
    text = "".join(path.read_text() for path in log.parent.glob("ucx.log.*"))
    assert set(re.findall(r" sl=(\d+) port=(\d+) .* sgid_index=(\d+)", text)) == {("5", "1", "0")}
    assert "invalid configuration" not in text


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("PORT", 2, "rxe_a has no RDMA port 2"), ("GID_INDEX", 9, "rxe_a has no GID 9")],
)
def test_a_bad_choice_is_named(openmpi, wire, name, value, cause):
    job = softroce.run(openmpi, "sizes", env={f"WINNOW_IB_{name}": value}, check=False)
    assert job.returncode != 0
    assert any(cause in line for line in job.messages), str(job)


def test_scant_locked_memory_falls_back_instead_of_hanging(openmpi, wire):
    env = {"WINNOW_FALLBACK": "warn", "OMPI_MCA_osc": "^ucx"}
    job = softroce.run(openmpi, "sizes", "sparse_4m", env=env, wrapper=softroce.memlock(8 << 20))
    assert reasons(job) == {"fallback": 1}
    assert any("ulimit -l unlimited" in line for line in job.messages), str(job)

    job = softroce.run(openmpi, "sizes", "dense_4m", env=env, wrapper=softroce.memlock(256 << 20))
    assert_all_offloaded(job)
    assert "ibv_reg_mr" not in job.stdout + job.stderr
