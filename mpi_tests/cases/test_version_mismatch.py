"""A daemon and a job whose protocols differ say so, and the job goes on without the daemon.

Both are real. A proxy between them rewrites the version numbers in their control frames.
"""

import hmac
import socket
import struct
import threading
from contextlib import suppress

import pytest
from aggregator import TIMEOUT, Aggregator
from checks import assert_all_offloaded

CHALLENGE, REFUSAL, RESPONSE, WELCOME, JOIN = range(5)
HEADER_SIZE, SEAL_SIZE = 8, 32
AT_VERSION, AT_KIND = 2, 3

# The versions of release 0.1.0.
CONTROL_VERSION, WIRE_VERSION = 1, 3


def read_frame(stream):
    header = stream.read(HEADER_SIZE)
    if len(header) < HEADER_SIZE:
        raise EOFError
    (size,) = struct.unpack_from("<I", header, 4)
    return bytearray(header + stream.read(size - HEADER_SIZE))


class Proxy:
    """Forwards the handshake of each control connection, and changes the versions that are given.

    `seen` gets the versions that the two sides really sent.
    """

    def __init__(self, daemon, *, daemon_control=None, job_control=None, job_wire=None):
        self.daemon = daemon
        self.controls = {"daemon": daemon_control, "job": job_control}
        self.job_wire = job_wire
        self.seen = {}
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.thread = threading.Thread(target=self._serve, daemon=True)

    def __enter__(self):
        self.thread.start()
        return self

    def __exit__(self, *exception):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.thread.join(TIMEOUT)
        self.listener.close()

    def _serve(self):
        with suppress(OSError):
            while True:
                job, _ = self.listener.accept()
                job.settimeout(TIMEOUT)
                daemon = socket.create_connection(("127.0.0.1", self.daemon.port), TIMEOUT)
                with job, daemon, suppress(EOFError, OSError):
                    self._forward(job, daemon)

    def _forward(self, job, daemon):
        """The two sides take turns, and the daemon speaks first."""
        nonces = b""
        with daemon.makefile("rb") as from_daemon, job.makefile("rb") as from_job:
            while True:
                for sender, stream, to in (("daemon", from_daemon, job), ("job", from_job, daemon)):
                    frame = read_frame(stream)
                    if frame[AT_KIND] in (CHALLENGE, RESPONSE):
                        nonces += frame[HEADER_SIZE : HEADER_SIZE + 32]
                    self._rewrite(sender, frame, nonces)
                    to.sendall(frame)

    def _rewrite(self, sender, frame, nonces):
        self.seen[f"{sender}_control"] = frame[AT_VERSION]
        frame[AT_VERSION] = self.controls[sender] or frame[AT_VERSION]
        if frame[AT_KIND] == JOIN:
            # The session request follows the job's name, its work, and the request's own size.
            request = HEADER_SIZE + 1 + frame[HEADER_SIZE] + 8 + 4
            (self.seen["job_wire"],) = struct.unpack_from("<H", frame, request)
            struct.pack_into("<H", frame, request, self.job_wire or self.seen["job_wire"])
        if sender == "job":
            token = self.daemon.token.read_bytes().strip()
            sealed = b"winnow client" + nonces + frame[:-SEAL_SIZE]
            frame[-SEAL_SIZE:] = hmac.digest(token, sealed, "sha256")


def run_through(mpi, daemon, **versions):
    """The program checks its own sums. Returns the Job and the Proxy."""
    with Proxy(daemon, **versions) as proxy:
        env = daemon.env | {"WINNOW_AGGREGATORS": proxy.address}
        job = mpi.run(mpi.program("digest"), ranks=3, env=env)
    assert_all_offloaded(job)
    return job, proxy


def assert_went_on_alone(job, proxy, reason):
    assert job.report["calls_aggregated"] == 0, str(job)
    assert len(job.messages) == 1, str(job)
    for words in ("warning", proxy.address, reason):
        assert words in job.messages[0], str(job)


def test_the_protocols_are_still_those_of_the_first_release(openmpi):
    with Aggregator(openmpi) as daemon:
        job, proxy = run_through(openmpi, daemon)
    assert job.report["calls_aggregated"] > 0, str(job)
    assert proxy.seen == {
        "daemon_control": CONTROL_VERSION,
        "job_control": CONTROL_VERSION,
        "job_wire": WIRE_VERSION,
    }


def test_a_job_names_a_daemon_of_another_control_protocol(openmpi):
    with Aggregator(openmpi) as daemon:
        job, proxy = run_through(openmpi, daemon, daemon_control=9)
    assert_went_on_alone(job, proxy, f"version 9, not {CONTROL_VERSION}")


@pytest.mark.parametrize(
    ("versions", "reason"),
    [
        ({"job_control": 9}, f"version 9, not {CONTROL_VERSION}"),
        ({"job_wire": 2}, f"the job has wire format 2 and the aggregator {WIRE_VERSION}"),
        ({"job_wire": 9}, f"the job has wire format 9 and the aggregator {WIRE_VERSION}"),
    ],
    ids=["control", "older-wire", "newer-wire"],
)
def test_a_daemon_refuses_a_job_of_another_version_and_both_say_why(openmpi, versions, reason):
    with Aggregator(openmpi) as daemon:
        job, proxy = run_through(openmpi, daemon, **versions)
        assert_went_on_alone(job, proxy, reason)
        assert reason in daemon.log
        assert sum(daemon.wait_for(lambda status: not status["jobs"])["refusals"].values()) > 0
