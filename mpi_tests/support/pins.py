"""Holds a build to what release 0.1.0 did. The programs and files are in mpi_tests/pinned/."""

import json
import subprocess

from checks import assert_all_offloaded
from launcher import SOURCE

PINNED = SOURCE / "mpi_tests" / "pinned"
EXPECTED = PINNED / "expected"

_programs = {}


class Pins:
    """The files in pinned/expected/. With `record`, each is written before it is compared."""

    def __init__(self, record):
        self.record = record

    def text(self, name, found):
        """Returns the release's text, for the caller to compare with `found`."""
        if self.record:
            (EXPECTED / name).write_text(found)
        return (EXPECTED / name).read_text()

    def assert_same_lines(self, name, found):
        assert found.splitlines() == self.text(name, found).splitlines()

    def assert_same_json(self, name, found):
        assert json.loads(found) == json.loads(self.text(name, found))

    def assert_none_removed(self, name, found):
        """Later releases may add to these lines."""
        pinned = self.text(name, "".join(f"{line}\n" for line in sorted(set(found)))).splitlines()
        assert pinned
        assert [line for line in pinned if line not in found] == []


def pinned_program(mpi, name):
    """Compiles pinned/NAME.c, once for each build, and links it by the release's library name."""
    if (mpi.build, name) not in _programs:
        library = mpi.library.parent
        command = [mpi.build.variable("MPICC"), "-O2", "-Wall", "-Wextra", "-Werror", f"-I{SOURCE}"]
        command += [PINNED / f"{name}.c", "-o", mpi.scratch / name]
        command += [f"-L{library}", f"-Wl,-rpath,{library}", "-l:libwinnow.so.0"]
        subprocess.run(command, check=True, timeout=120)
        _programs[mpi.build, name] = mpi.scratch / name
    return _programs[mpi.build, name]


def run_digests(mpi, hosts, *arguments, env=None, transport="shm"):
    """Runs digests.c with a rank for each letter of `hosts`. Returns the Job and its table."""
    # The MPI transport needs the check at Init.
    init_timeout = 300 if "mpi" in (transport, mpi.forced_transport) else 0
    job = mpi.run(
        pinned_program(mpi, "digests"),
        *arguments,
        ranks=len(hosts),
        hosts=hosts if len(set(hosts)) > 1 else None,
        transport=transport,
        # Many ranks on few cores are slow to start, and would starve any test beside them.
        env={"WINNOW_INIT_TIMEOUT": init_timeout, "WINNOW_STALL_WARNING": 0} | (env or {}),
        wrapper=["nice"] if len(hosts) > 16 else [],
        timeout=300,
    )
    assert_all_offloaded(job)
    assert job.messages == [], str(job)
    return job, job.stdout.rpartition("calls: ")[0]
