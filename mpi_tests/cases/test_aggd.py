"""winnow-aggd's control plane, and `winnow status`. The client here is written from the protocol's
description, with Python's HMAC."""

import hmac
import os
import re
import secrets
import signal
import socket
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from aggregator import TIMEOUT, Aggregator, clean_environment, make_token

CHALLENGE, REFUSAL, RESPONSE, WELCOME, JOIN, QUERY, GRANT, STATS, DENIAL = range(9)
CONNECTIONS_MAX, UNAUTHENTICATED_MAX, JOBS_MAX = 256, 128, 64


def header(kind, size, version=1):
    return struct.pack("<2sBBI", b"WN", version, kind, size)


class Client(socket.socket):
    def __init__(self, daemon, source="127.0.0.1"):
        super().__init__()
        self.token = daemon.token.read_bytes().strip()
        self.settimeout(TIMEOUT)
        self.bind((source, 0))
        self.connect(("127.0.0.1", daemon.port))
        self.first_kind, self.nonces = self.hear()

    def take(self, size):
        data = b""
        while len(data) < size:
            data += (part := self.recv(size - len(data)))
            assert part, "the daemon hung up"
        return data

    def seal(self, sender, data):
        return hmac.digest(self.token, b"winnow " + sender + self.nonces + data, "sha256")

    def hear(self):
        head = self.take(8)
        kind, size = struct.unpack("<BI", head[3:])
        body = self.take(size - 8)
        if kind in (CHALLENGE, REFUSAL):
            return kind, body
        assert body[-32:] == self.seal(b"daemon", head + body[:-32])
        return kind, body[:-32]

    def frame(self, kind, fields=b""):
        data = header(kind, 8 + len(fields) + 32) + fields
        return data + self.seal(b"client", data)

    def response(self):
        self.nonces += secrets.token_bytes(32)
        return self.frame(RESPONSE, self.nonces[32:])

    def ask(self, data):
        self.sendall(data)
        return self.hear()

    def log_in(self):
        assert self.ask(self.response()) == (WELCOME, b"")
        return self


@pytest.fixture
def daemon(openmpi):
    with Aggregator(openmpi) as aggregator:
        yield aggregator
        assert aggregator.stop() == 0, aggregator.log


def run(launcher, program, *arguments, env=None):
    return subprocess.run(
        [launcher.prefix / "bin" / program, *map(str, arguments)],
        cwd=launcher.scratch,
        env=clean_environment(env),
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
        check=False,
    )


@contextmanager
def running_job(launcher, daemon, case, **env):
    """Runs a job while the block lasts. Gives a future of the launcher.Job."""
    with ThreadPoolExecutor() as pool:
        job = pool.submit(
            launcher.run,
            launcher.program("lane_holder"),
            case,
            transport="tcp",
            env=daemon.env | {"WINNOW_FALLBACK": "warn", "WINNOW_REPORT": None} | env,
        )
        try:
            yield job
        finally:
            (launcher.scratch / "release").touch()
        job.result()


def have_summed(count):
    def condition(status):
        return sum(job["calls"] > 0 and job["state"] == "idle" for job in status["jobs"]) == count

    return condition


def refusals(daemon):
    return {cause: count for cause, count in daemon.status()["refusals"].items() if count}


def threads(daemon):
    return list(Path(f"/proc/{daemon.process.pid}/task").iterdir())


def test_help_and_version(openmpi):
    assert "--policy" in run(openmpi, "winnow-aggd", "--help").stdout
    assert re.fullmatch(r"winnow-aggd [\d.]+\n", run(openmpi, "winnow-aggd", "--version").stdout)


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("winnow-aggd --token-file token", 2, "give --listen"),
        ("winnow-aggd --listen 127.0.0.1:0", 2, "give --token-file"),
        ("winnow-aggd --listen :7400", 2, "expected ADDR:PORT"),
        ("winnow-aggd --listen 127.0.0.1:65536", 2, "expected ADDR:PORT"),
        ("winnow-aggd --listen", 2, "needs a value"),
        ("winnow-aggd --memory 0", 2, "above 0"),
        ("winnow-aggd --policy best", 2, "fair|fifo|pack|srtf"),
        ("winnow-aggd --threads 65", 2, "1..64"),
        ("winnow-aggd --colour", 2, "--colour is not an option"),
        ("winnow-aggd stray", 2, "unexpected argument 'stray'"),
        ("winnow-aggd --listen 127.0.0.1:0 --token-file absent", 1, "No such file"),
        ("winnow status", 2, "no daemon to ask"),
        ("winnow status 127.0.0.1", 2, "expected ADDR:PORT"),
        ("winnow status --format xml", 2, "table|json|prometheus"),
    ],
)
def test_mistakes_are_explained(openmpi, command, status, words):
    make_token(openmpi.scratch / "token")
    result = run(openmpi, *command.split())
    assert (result.returncode, result.stdout) == (status, "")
    assert words in result.stderr


def test_options_win_over_settings(openmpi):
    core = min(os.sched_getaffinity(0))
    env = {"WINNOW_THREADS": 3, "WINNOW_AGGREGATOR_CORES": core}
    with Aggregator(openmpi, env=env) as daemon:
        assert (daemon.status()["threads"], daemon.status()["policy"]) == (3, "fair")
        daemon.wait_for(
            lambda _: any(os.sched_getaffinity(int(t.name)) == {core} for t in threads(daemon))
        )
    with Aggregator(openmpi, "--threads=2", "--policy=SRTF", "--memory=64M", env=env) as daemon:
        status = daemon.status()
        assert (status["threads"], status["policy"]) == (2, "srtf")
        assert status["memory"] == {"limit_bytes": 64 << 20, "reserved_bytes": 0}


def test_the_systemd_unit_starts_the_installed_daemon(openmpi):
    program = openmpi.prefix / "bin" / "winnow-aggd"
    unit = (openmpi.prefix / "lib/systemd/system/winnow-aggd.service").read_text()
    assert f"ExecStart={program} " in unit


def test_a_token_that_all_can_read_is_warned_of(openmpi):
    make_token(openmpi.scratch / "token").chmod(0o644)
    with Aggregator(openmpi) as daemon:
        assert "other users can read" in daemon.log


def test_a_wrong_token_is_refused(openmpi, daemon):
    env = {"WINNOW_TOKEN_FILE": make_token(openmpi.scratch / "other")}
    result = run(openmpi, "winnow", "status", daemon.address, env=env)
    assert (result.returncode, result.stdout) == (1, "")
    assert "tokens differ" in result.stderr
    assert refusals(daemon) == {"token": 1}


def test_status_takes_a_name_and_the_settings(openmpi, daemon):
    result = run(openmpi, "winnow", "status", f"localhost:{daemon.port}", env=daemon.env)
    assert "policy    fair" in result.stdout


def test_a_frame_holds_for_one_connection_and_unaltered(daemon):
    with Client(daemon) as first, Client(daemon) as second:
        response = first.response()
        assert second.ask(response)[0] == REFUSAL
        assert first.ask(response)[0] == WELCOME
        assert first.ask(first.frame(QUERY)[:-32] + bytes(32))[0] == DENIAL
    assert refusals(daemon) == {"token": 2}


@pytest.mark.parametrize(
    ("is_known", "data", "words"),
    [
        (False, b"GET / HTTP/1.0\r\n\r\n", b"not Winnow's"),
        (False, header(RESPONSE, 72, version=2), b"version 2"),
        (False, header(QUERY, 40), b"no place"),
        (False, header(JOIN, 1 << 20), b"no place"),
        (False, header(RESPONSE, 73), b"73 bytes"),
        (False, header(RESPONSE, 0), b"0 bytes"),
        (False, header(RESPONSE, 41) + bytes(33), b"malformed"),
        (True, header(JOIN, 5 << 20), b"5242880 bytes"),
        (True, header(RESPONSE, 72), b"no place"),
        (True, header(JOIN, 42) + b"\xff" * 34, b"malformed"),
    ],
)
def test_a_bad_frame_is_refused(daemon, is_known, data, words):
    with Client(daemon) as client:
        kind, cause = (client.log_in() if is_known else client).ask(data)
    assert kind == (DENIAL if is_known else REFUSAL)
    assert words in cause
    assert refusals(daemon) == {"frame": 1}


@pytest.mark.parametrize("size", [0, 3, 4 << 20])
def test_a_bad_request_gets_no_lane(daemon, size):
    with Client(daemon).log_in() as client:
        fields = b"\3job" + struct.pack("<QI", 0, size) + bytes(size)
        assert client.ask(client.frame(JOIN, fields))[0] == DENIAL
    assert refusals(daemon) == {"lane": 1}
    assert daemon.status()["memory"]["reserved_bytes"] == 0


def test_a_frame_may_come_in_pieces(daemon):
    with Client(daemon) as client:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in client.response():
            client.sendall(bytes([byte]))
            time.sleep(0.001)
        assert client.hear()[0] == WELCOME
        assert client.ask(client.frame(QUERY))[0] == STATS


def test_idle_unauthenticated_clients_displace_only_each_other(daemon):
    with ExitStack() as stack:
        slow = stack.enter_context(Client(daemon, source="127.0.0.2"))
        idle = [stack.enter_context(Client(daemon)) for _ in range(UNAUTHENTICATED_MAX + 20)]
        assert b"too many connections" in idle[0].hear()[1]
        assert slow.log_in().ask(slow.frame(QUERY))[0] == STATS
        assert refusals(daemon) == {"connections": 21}
    assert daemon.log.count("refused") < 10


def test_connections_and_handshakes_are_limited(daemon):
    with ExitStack() as stack:
        known = [stack.enter_context(Client(daemon)).log_in() for _ in range(CONNECTIONS_MAX - 1)]
        newcomer = stack.enter_context(Client(daemon))
        known.append(stack.enter_context(Client(daemon)).log_in())
        assert b"too many connections" in newcomer.hear()[1]
        assert stack.enter_context(Client(daemon)).first_kind == REFUSAL
        assert all(b"took over 5 s" in client.hear()[1] for client in known)
    assert refusals(daemon) == {"connections": 2, "timeout": CONNECTIONS_MAX}


def test_it_outlasts_a_lack_of_descriptors(openmpi):
    with Aggregator(openmpi, wrapper=["prlimit", "--nofile=16"]) as daemon:
        with ExitStack() as stack:
            for _ in range(16):
                stack.enter_context(socket.create_connection(("127.0.0.1", daemon.port)))
            deadline = time.monotonic() + TIMEOUT
            while "ulimit -n" not in daemon.log:
                assert time.monotonic() < deadline
                time.sleep(0.01)
        assert daemon.status()["jobs"] == []


def test_a_port_is_exclusive_and_free_again_at_once(openmpi):
    with Aggregator(openmpi) as first, Client(first).log_in():
        first.status()
        result = run(openmpi, "winnow-aggd", "--listen", first.address, env=first.env)
        assert result.returncode == 1
        assert "choose another port" in result.stderr
        first.kill()
        result = run(openmpi, "winnow", "status", first.address, env=first.env)
        assert result.returncode == 1
        assert "cannot connect" in result.stderr
        with Aggregator(openmpi, port=first.port) as second:
            assert second.status()["totals"]["lanes"] == 0


def read_metrics(text):
    """Every sample must follow its own metric's TYPE line."""
    samples = {}
    declared = []
    for line in text.splitlines():
        if line.startswith("# TYPE"):
            declared.append(line.split()[2])
        elif not line.startswith("# HELP"):
            match = re.fullmatch(r'(\w+)(\{(?:\w+="(?:[^"\\]|\\.)*",?)+\})? ([\d.]+)', line)
            assert match[1] == declared[-1]
            samples[match[1].removeprefix("winnow_aggd_") + (match[2] or "")] = float(match[3])
    assert len(set(declared)) == len(declared)
    return samples


def test_status_follows_a_job(openmpi):
    env = {"WINNOW_JOB_NAME": 'a"b\\c\x1b[2J', "WINNOW_JOB_WORK": "1G"}
    with Aggregator(openmpi, "--threads=2", env={"WINNOW_LOG": "info"}) as daemon:
        with running_job(openmpi, daemon, "two", **env):
            status = daemon.wait_for(have_summed(2))
            table = daemon.status_text()
            metrics = read_metrics(daemon.status_text("--format", "prometheus"))
        after = daemon.wait_for(lambda status: not status["jobs"])
    jobs = status["jobs"]
    assert [(job["lane"], job["thread"]) for job in jobs] == [(1, 0), (2, 0)]  # one net
    for job in jobs:
        assert (job["name"], job["ranks"], job["work_bytes"]) == ('a"b\\c?[2J', 2, 1 << 30)
        assert (job["calls"], job["reduced_bytes"]) == (1, 1 << 20)
        assert min(job["received_bytes"], job["sent_bytes"]) > 0
    assert status["memory"]["reserved_bytes"] == sum(job["memory_bytes"] for job in jobs)
    assert re.search(r'^ +2 +a"b\\c\?\[2J +idle +2 .* 1 +1\.0 MiB', table, re.MULTILINE)
    assert metrics['lane_calls_total{lane="2",name="a\\"b\\\\c?[2J"}'] == 1
    assert (metrics["lanes"], metrics["reduced_bytes_total"]) == (2, 2 << 20)
    assert (after["totals"]["lanes"], after["totals"]["calls"]) == (2, 2)
    assert after["memory"]["reserved_bytes"] == 0
    assert "c?[2J" in daemon.log
    assert "warning" not in daemon.log


def test_it_sleeps_beside_idle_jobs(openmpi, daemon):
    def activity():
        """The clock ticks that the daemon has used, and how often it has been woken."""
        stat = Path(f"/proc/{daemon.process.pid}/stat").read_text().split()
        text = "".join((thread / "status").read_text() for thread in threads(daemon))
        return int(stat[13]) + int(stat[14]), sum(map(int, re.findall(r"switches:\s+(\d+)", text)))

    with running_job(openmpi, daemon, "two"):
        daemon.wait_for(have_summed(2))
        time.sleep(0.3)
        before = activity()
        time.sleep(1)
        ticks, wakes = (now - then for now, then in zip(activity(), before, strict=True))
    assert ticks <= 2
    assert wakes <= 20


def test_a_job_that_does_not_fit_is_told_the_figures(openmpi):
    with Aggregator(openmpi, "--memory=1M") as daemon:
        with running_job(openmpi, daemon, "two") as job:
            daemon.wait_for(lambda status: status["refusals"]["memory"] == 2)
        assert re.search(r"needs \d+ KiB, and 1024 of 1024 KiB are free", job.result().stderr)


def test_jobs_are_limited(openmpi, daemon):
    with running_job(openmpi, daemon, "crowd") as job:
        status = daemon.wait_for(lambda status: status["refusals"]["jobs"] == 1)
    assert len(status["jobs"]) == JOBS_MAX
    assert f"all {JOBS_MAX} lanes are taken" in job.result().stderr


@pytest.mark.parametrize(("policy", "count"), [("fair", 2), ("fifo", 1)])
def test_busy_jobs_all_get_on_and_sigterm_drains_them(openmpi, policy, count):
    with (
        Aggregator(openmpi, "--policy", policy, "--threads", count) as daemon,
        running_job(openmpi, daemon, "busy"),
        running_job(openmpi, daemon, "busy"),
    ):
        daemon.wait_for(lambda status: sum(job["calls"] > 2 for job in status["jobs"]) == 2)
        assert daemon.stop() == 0
        assert "did not finish" not in daemon.log


@contextmanager
def stalled_call(launcher, daemon):
    """Stops a rank in the middle of a call, for as long as the block lasts."""
    with running_job(launcher, daemon, "busy", WINNOW_AGGREGATOR_TIMEOUT=TIMEOUT):
        daemon.wait_for(lambda status: status["totals"]["calls"] > 0)
        rank = int((launcher.scratch / "pid").read_text())
        try:
            for _ in range(200):
                os.kill(rank, signal.SIGSTOP)
                time.sleep(0.05)
                if daemon.status()["jobs"][0]["state"] == "stalled":
                    break
                os.kill(rank, signal.SIGCONT)
                time.sleep(0.01)
            else:
                pytest.fail("no call was caught in progress")
            yield
        finally:
            os.kill(rank, signal.SIGCONT)


def begin_stopping(daemon):
    daemon.signal(signal.SIGTERM)
    deadline = time.monotonic() + TIMEOUT
    while "stopping" not in daemon.log:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_sigterm_stops_accepting_and_waits_for_a_call(openmpi):
    with Aggregator(openmpi, env={"WINNOW_LOG": "info"}) as daemon:
        with stalled_call(openmpi, daemon):
            begin_stopping(daemon)
            result = run(openmpi, "winnow", "status", daemon.address, env=daemon.env)
            assert "cannot connect" in result.stderr
            time.sleep(0.2)
            assert daemon.process.poll() is None
        assert daemon.wait() == 0
        assert "warning" not in daemon.log


def test_a_second_signal_ends_it_at_once(openmpi):
    with Aggregator(openmpi, env={"WINNOW_LOG": "info"}) as daemon, stalled_call(openmpi, daemon):
        begin_stopping(daemon)
        daemon.signal(signal.SIGINT)
        assert daemon.wait() == 128 + signal.SIGINT
