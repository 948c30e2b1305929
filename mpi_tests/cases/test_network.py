"""Sums across hosts: which are taken, and over which transport and interface."""

import glob
import json
import socket
import subprocess

import pytest
from aggregator import Aggregator, make_token
from checks import UNCODED, assert_all_offloaded, reasons
from launcher import SOURCE, Job, inherited_environment, require
from namespaces import private_loopback

NO_UCX = {"WINNOW_UCX_TLS": "none"}
INFO = {"WINNOW_LOG": "info"}
SIZE = 4 << 20

needs_no_rdma = pytest.mark.skipif(
    bool(glob.glob("/sys/class/infiniband/*")), reason="small sums are passed on beside RDMA"
)


def run(mpi, *cases, hosts="ab", env=None, **options):
    env = {"WINNOW_MIN_BYTES": None} | (env or {})
    program = mpi.program("network")
    return mpi.run(program, *cases, ranks=len(hosts), hosts=hosts, env=env, **options)


def run_in_lab(openmpi, rate, script, *cases):
    """Two emulated hosts, with no choice of interface made for UCX. `script` runs first."""
    lab = require([str(SOURCE / "scripts" / "netlab"), "2", rate])
    report = openmpi.scratch / "report.json"
    exported = f"-x LD_PRELOAD={openmpi.library} -x WINNOW_REPORT={report} -x WINNOW_LOG=info"
    script = f'set -e; {script}; unset UCX_NET_DEVICES; mpirun.openmpi -np 2 {exported} "$@"'
    command = [*lab, "sh", "-c", script, "sh", str(openmpi.program("network")), *cases]
    done = subprocess.run(
        command,
        env=inherited_environment(),
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    job = Job(command, done.returncode, done.stdout, done.stderr, None)
    assert done.returncode == 0, str(job)
    job.report = json.loads(report.read_text())
    assert_all_offloaded(job)
    assert "UCX" not in job.stdout, str(job)
    return job


def second_interface(name, first_address, second_address, is_joined=False):
    """Unless they are joined, each leads only to a dead end on its own host."""
    if is_joined:
        links = [f"ip link add {name} netns h1 type veth peer name {name} netns h2"]
    else:
        links = [f"ip -n h{i} link add {name} type veth peer name end" for i in (1, 2)]
        links += [f"ip -n h{i} link set end up" for i in (1, 2)]
    for host, address in enumerate((first_address, second_address), 1):
        links += [f"ip -n h{host} addr add {address}/24 dev {name}"]
        links += [f"ip -n h{host} link set {name} up"]
    return "; ".join(links)


@needs_no_rdma
def test_sums_are_taken_from_64_kib(mpi):
    job = run(mpi, "under_64k", "small")
    assert (job.report["calls_offloaded"], reasons(job)) == (1, {"small": 1}), str(job)


@needs_no_rdma
def test_a_small_sum_is_not_thinned(openmpi):
    assert_all_offloaded(run(openmpi, "tiny_values", env={"WINNOW_THRESHOLD": 1}))


def test_a_small_sum_is_passed_on_if_any_rank_has_a_timeout(openmpi):
    job = run(openmpi, "small", "last_is_late", "small", rank_env={0: {"WINNOW_TIMEOUT": 1}})
    assert reasons(job) == {"small": 2}, str(job)


def test_a_small_sum_is_passed_on_if_set_up_fails(openmpi):
    job = run(openmpi, "small", env=NO_UCX | {"WINNOW_TRANSPORT": "ucx"})
    assert reasons(job) == {"small": 1}, str(job)


@pytest.mark.parametrize("name", ["UCX", "MPI"])
def test_the_report_and_the_log_name_the_transport(mpi, name):
    job = run(mpi, "large", env=INFO | {"WINNOW_TRANSPORT": name, "WINNOW_UCX_TLS": "tcp"})
    assert_all_offloaded(job)
    device = {"UCX": "tcp/lo", "MPI": "the MPI's own"}[name]
    reason = "WINNOW_TRANSPORT asks for it"
    assert job.report["transport"] == {"name": name, "device": device, "reason": reason}
    assert any(f"transport {name} ({device}), as {reason}" in line for line in job.messages)


@pytest.mark.parametrize("rank", [0, 2])
@pytest.mark.needs_ucx
def test_all_take_the_mpi_if_one_rank_has_no_ucx(mpi, rank):
    job = run(mpi, "communicators_in_turn", hosts="aab", env=INFO, rank_env={rank: NO_UCX})
    assert_all_offloaded(job)
    assert job.report["transport"]["name"] == "MPI", str(job)
    assert job.report["transport"]["reason"].startswith("UCX has failed"), str(job)
    assert sum("doing without UCX" in line for line in job.messages) == 1, str(job)

    # MPICH has loaded UCX itself, and so has the say on where that prints.
    assert mpi.family == "mpich" or "UCX" not in job.stdout, str(job)


def test_the_mpi_transport_takes_no_communicator_for_a_team(mpi):
    env = {"WINNOW_TRANSPORT": "mpi", "WINNOW_MIN_BYTES": 0}
    assert_all_offloaded(run(mpi, "many_communicators", env=env))


def test_the_mpi_transport_needs_the_check_at_init(openmpi):
    env = {"WINNOW_TRANSPORT": "mpi", "WINNOW_INIT_TIMEOUT": 0, "WINNOW_FALLBACK": "warn"}
    job = run(openmpi, "large", env=env)
    assert reasons(job) == {"fallback": 1}, str(job)
    assert ["check at MPI_Init" in line for line in job.messages] == [True], str(job)


@pytest.mark.parametrize(
    "addresses", [("172.17.0.1", "172.17.0.1"), ("10.1.1.1", "10.2.2.2")], ids=["same", "no_route"]
)
def test_ucx_leaves_out_an_interface_that_leads_nowhere(openmpi, addresses):
    script = second_interface("docker0", *addresses) + "; export WINNOW_TRANSPORT=ucx"
    job = run_in_lab(openmpi, "none", script, "communicators_in_turn")
    assert job.report["transport"]["device"] == "tcp/lab0", str(job)


def test_a_dead_link_costs_one_wait_at_most(openmpi):
    script = second_interface("dead0", "10.1.1.1", "10.1.1.2")
    job = run_in_lab(openmpi, "none", script, "communicators_in_turn")
    assert sum("doing without UCX" in line for line in job.messages) <= 1, str(job)


def test_the_mpi_is_taken_where_it_has_a_faster_network(openmpi):
    """The difference is far beyond what a busy machine can hide."""
    script = second_interface("fab0", "10.88.0.1", "10.88.0.2", is_joined=True)
    script += "; export OMPI_MCA_btl_tcp_if_include=fab0 WINNOW_UCX_NET_DEVICES=lab0"
    job = run_in_lab(openmpi, "50mbit", script, "communicators_in_turn")
    assert job.report["transport"]["name"] == "MPI", str(job)
    assert "probe" in job.report["transport"]["reason"], str(job)


@pytest.mark.long
@pytest.mark.parametrize("hosts", ["ab", "abc"])
@pytest.mark.needs_ucx
def test_several_streams_leave_nothing_behind_in_small_socket_buffers(openmpi, hosts):
    env = INFO | {"WINNOW_STREAMS": 4}
    with private_loopback("echo 4096 16384 16384 > /proc/sys/net/ipv4/tcp_wmem") as enter:
        options = {"ranks": len(hosts), "hosts": hosts, "transport": "tcp", "wrapper": enter}
        job = openmpi.run(openmpi.program("progress"), env=env, **options)
    assert_all_offloaded(job)
    assert any("streams 4," in line for line in job.messages), str(job)


@pytest.mark.parametrize("transport", ["tcp", "mpi"])
@pytest.mark.parametrize("hosts", ["ab", "abc", "abcde"])
def test_filling_own_shares_costs_an_allgather(openmpi, hosts, transport):
    job = run(openmpi, "own_shares", hosts=hosts, env=UNCODED, transport=transport)
    assert_all_offloaded(job)
    allgather = SIZE * (len(hosts) - 1) / len(hosts)
    assert job.report["bytes_sent"] == pytest.approx(allgather, rel=0.03), str(job)


@pytest.mark.parametrize("transport", ["shm", "ucx"])
@pytest.mark.needs_ucx
def test_one_host_does_not_use_aggregators(openmpi, transport):
    with Aggregator(openmpi) as daemon:
        job = run(openmpi, "large", hosts="aaa", env=daemon.env, transport=transport)
        lanes = daemon.wait_for(lambda status: not status["jobs"])["totals"]["lanes"]
    assert_all_offloaded(job)
    assert (job.report["calls_aggregated"], lanes) == (0, 0), str(job)


def test_communicators_of_the_same_ranks_share_their_connections_to_an_aggregator(openmpi):
    with Aggregator(openmpi) as daemon:
        job = run(openmpi, "live_communicators", hosts="abc", env=daemon.env)
        lanes = daemon.wait_for(lambda status: not status["jobs"])["totals"]["lanes"]
    assert_all_offloaded(job)
    assert (job.report["calls_aggregated"], lanes, job.messages) == (10, 5, []), str(job)


def test_a_silent_aggregator_is_asked_once(openmpi):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {
            "WINNOW_AGGREGATORS": f"127.0.0.1:{silent.getsockname()[1]}",
            "WINNOW_TOKEN_FILE": make_token(openmpi.scratch / "token"),
            "WINNOW_AGGREGATOR_TIMEOUT": 2,
        }
        job = run(openmpi, "communicators_in_turn", hosts="abc", env=env)
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert_all_offloaded(job)
    assert len(job.messages) == 1, str(job)
