"""Private namespaces for a job, as commands to put before its own."""

import subprocess
from contextlib import contextmanager

from launcher import require


def with_shared_memory(size, afterwards=":"):
    """System V segments and a /dev/shm of the job's own."""
    script = f"""echo {size} > /proc/sys/kernel/shmmax &&
                 mount -t tmpfs -o size={size} tmpfs /dev/shm || exit
                 "$@"; status=$?; {afterwards}; exit $status"""
    return require(["unshare", "--ipc", "--mount", "sh", "-c", script, "sh"])


@contextmanager
def private_loopback(script):
    """A network of just a loopback, which `script` prepares, and several commands can enter."""
    script = f"ip link set lo up && {script}"
    require(["unshare", "--net", "sh", "-c", script])
    command = ["unshare", "--net", "sh", "-c", f"{script} && echo && read -r _"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
