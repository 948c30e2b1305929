"""Winnow leaves the process that it is loaded into as it found it."""

import re
import subprocess

import pytest
from checks import assert_all_offloaded

OUR_VARIABLES = re.compile(r"variable (LD_PRELOAD|WINNOW_\w+)")


def test_process_without_mpi_is_left_alone(mpi):
    env = {"LD_PRELOAD": str(mpi.library), "WINNOW_LOG": "loud", "WINNOW_REPORT": "1"}
    cat = ["/bin/cat", "/proc/self/maps"]
    result = subprocess.run(cat, env=env, capture_output=True, text=True, check=True)
    libraries = set(re.findall(r"/(lib[^/]*)\.so[^/]*$", result.stdout, re.MULTILINE))
    assert [name for name in libraries if re.search(r"winnow|mpi|libuc", name)] == ["libwinnow"]
    assert result.stderr == ""


def test_signals_and_environment_are_as_without_winnow(openmpi):
    def surroundings(job):
        lines = re.findall(r"^(?:signal|variable) .*", job.stdout, re.MULTILINE)
        return {line for line in lines if not OUR_VARIABLES.fullmatch(line)}

    plain = openmpi.run(openmpi.program("guest"), "surroundings", preload=False, transport="ucx")
    job = openmpi.run(openmpi.program("guest"), "surroundings", transport="ucx")
    assert_all_offloaded(job)
    assert "signal 1 default" in surroundings(plain)
    assert surroundings(job) == surroundings(plain)


@pytest.mark.parametrize("transport", ["shm", "tcp"])
def test_memory_is_bounded_at_eight_ranks(openmpi, transport):
    job = openmpi.run(openmpi.program("guest"), "memory", ranks=8, transport=transport)
    assert_all_offloaded(job)
    assert job.stdout.count("growth") == 8


@pytest.mark.parametrize("hosts", [None, "ab"], ids=["one host", "two hosts"])
def test_the_mpi_keeps_its_memory_hooks(mpi, hosts):
    """Debian's Open MPI has hooks of its own, and its MPICH uses those of UCX."""
    assert_all_offloaded(
        mpi.run(mpi.program("guest"), "memory_hooks", hosts=hosts, transport="ucx")
    )


@pytest.mark.sweep(3)
def test_steady_sums_do_not_allocate_for_each_message(mpi, ranks, transport):
    """A sum has over 50 messages. A free list still grows when more are under way than before."""
    job = mpi.run(mpi.program("steady_state"), ranks=ranks, transport=transport)
    assert_all_offloaded(job)
    counts = re.findall(r"allocations: (\d+) at first, (\d+) in (\d+) sums", job.stdout)
    assert len(counts) == ranks, str(job)
    for at_first, later, sums in counts:
        assert int(at_first) > 0, str(job)
        assert int(later) < int(sums), str(job)


CALLER_CASES = "traps errno_and_locale small_stack faulting_thread signal_masks late_rank"


@pytest.mark.parametrize("hosts", [None, "ab"], ids=["one host", "two hosts"])
@pytest.mark.parametrize("case", CALLER_CASES.split())
def test_the_callers_state_is_neither_changed_nor_needed(mpi, case, hosts):
    job = mpi.run(mpi.program("caller"), case, hosts=hosts, env={"WINNOW_LOG": "info"})
    assert_all_offloaded(job)


@pytest.mark.needs_ucx
def test_a_session_may_follow_the_last_one(mpi):
    """MPICH 4.0 can itself open only one."""
    rounds = 2 if mpi.family == "openmpi" else 1
    job = mpi.run(mpi.program("sessions"), rounds, env={"OMPI_MCA_osc": "^ucx"}, transport="tcp")
    if "no sessions" in job.stdout:
        pytest.skip("this MPI has no sessions")
    assert job.report["calls_offloaded"] == rounds


@pytest.mark.needs_ucx
def test_a_transports_own_variable_takes_the_prefix(openmpi):
    env = {"WINNOW_UCX_TCP_PORT_RANGE": "nonsense", "WINNOW_FALLBACK": "warn"}
    job = openmpi.run(openmpi.program("network"), "large", transport="tcp", env=env)
    assert job.report["calls_offloaded"] == 0, str(job)
    env["WINNOW_UCX_TCP_PORT_RANGE"] = "20000-29999"
    job = openmpi.run(openmpi.program("network"), "large", transport="tcp", env=env)
    assert_all_offloaded(job)
    assert job.stderr == "", str(job)


@pytest.mark.needs_ucx
def test_the_transports_of_ucx_conf_are_kept(openmpi):
    (openmpi.scratch / "ucx.conf").write_text("UCX_TLS=tcp,self\n")
    env = {"WINNOW_LOG": "info"}
    job = openmpi.run(openmpi.program("network"), "large", transport="ucx", env=env)
    assert_all_offloaded(job)
    assert "transport UCX (tcp/lo)" in job.stderr, str(job)
