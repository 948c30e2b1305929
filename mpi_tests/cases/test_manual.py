"""Runs the commands that the manual shows, as far as they need no cluster, GPU or Python."""

import re
import shlex

import pytest
from command import call, mock
from launcher import SOURCE

SHOWN = re.compile(r"^    ((?:winnow|winnow-codec-bench|mpirun) [^\n#>\\]*)", re.MULTILINE)
NEEDS_MORE = re.compile(r"\.\.\.|srun|horovod|python|cuda|status|winnow plan|-x |--map-by")
COMMANDS = {
    command.strip()
    for page in [SOURCE / "README.md", *SOURCE.glob("docs/*.md")]
    for command in SHOWN.findall(page.read_text())
    if not NEEDS_MORE.search(command)
}

# Later options replace earlier ones, so these make the timers quick.
BRIEFLY = {"winnow-bench": "-m 4K:4K -i1 -x0", "winnow-codec-bench": "--size 1M --iterations 1"}

# OSU takes its sizes in bytes, with no unit.
OSU = """for word; do
    [ "$last" != -m ] || echo "$word" | grep -qx '[0-9:]*' || exit 1
    last=$word
done
exec {}"""


def test_the_manual_shows_the_main_commands():
    assert {"run", "compare"} <= {command.split()[1] for command in COMMANDS}


@pytest.mark.parametrize("command", sorted(COMMANDS))
def test_a_command_of_the_manual_works(openmpi, command):
    mock(openmpi, "osu_allreduce", OSU.format(openmpi.program("latency")))
    mock(openmpi, "mpirun", f'exec {shlex.join(openmpi._mpirun())} "$@"')
    for name in ("program", "train"):
        mock(openmpi, name, f"exec {openmpi.program('latency')}")
    command += "".join(f" {flags}" for tool, flags in BRIEFLY.items() if tool in command)
    path = f"{openmpi.scratch}:{openmpi.prefix}/bin:/usr/bin:/bin"
    call(openmpi, "-c", re.sub(r"-np \d+", "-np 2", command), program="/bin/sh", PATH=path)
