"""A minimal Debian in a directory, with one user, in which to follow the README."""

import shutil
import subprocess

from launcher import SOURCE

ROOTS = SOURCE / "build" / "clean-root"
USER = "newcomer"

# The mounts and the processes end with the command.
ENTER = """mount --bind "$0" "$0" && mount -t proc proc "$0/proc" && mount --rbind /sys "$0/sys" &&
    mount --rbind /dev "$0/dev" && mount -t tmpfs tmpfs "$0/dev/shm" && exec chroot "$0" "$@" """

# Every socket of a job stays on loopback.
ENVIRONMENT = [
    "PATH=/usr/sbin:/usr/bin",
    "DEBIAN_FRONTEND=noninteractive",
    "UCX_NET_DEVICES=lo",
    "OMPI_MCA_btl=self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism=none",
    "OMPI_MCA_oob_tcp_if_include=lo",
    "OMPI_MCA_rmaps_base_oversubscribe=1",
    "HYDRA_IFACE=lo",
]


class CleanRoot:
    def __init__(self, name):
        self.path = ROOTS / name
        self.home = self.path / "home" / USER

    def run(self, script, user=USER):
        """Runs a bash script in the user's home, and gives all that it printed."""
        command = [
            *("unshare", "--mount", "--pid", "--kill-child", "sh", "-c", ENTER, self.path),
            *("env", "-i", *ENVIRONMENT, "runuser", "-u", user, "--"),
            *("bash", "-euo", "pipefail", "-c", f"cd\n{script}"),
        ]
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        result = subprocess.run(command, text=True, timeout=1800, check=False, **pipes)
        assert result.returncode == 0, f"{script}\n{result.stdout[-6000:]}"
        return result.stdout

    def give(self, *files):
        subprocess.run(["cp", "-r", *files, self.home], check=True)
        self.run(f"chown -R {USER}: ~{USER}", user="root")

    def copy(self, name):
        other = CleanRoot(name)
        other.remove()
        subprocess.run(["cp", "-a", self.path, other.path], check=True)
        return other

    def remove(self):
        shutil.rmtree(self.path, ignore_errors=True)


def bootstrap():
    """The same release as this machine's. It is kept for the next run."""
    root = CleanRoot("base")
    if root.home.exists():
        return root
    root.remove()
    ROOTS.mkdir(parents=True, exist_ok=True)
    release = subprocess.check_output(". /etc/os-release; echo $VERSION_CODENAME", shell=True)
    command = ["debootstrap", "--variant=minbase", "--include=sudo", release.strip(), root.path]
    subprocess.run(["unshare", "--mount", *command], check=True, timeout=1800)
    shutil.copy("/etc/hosts", root.path / "etc")
    (root.path / "etc/apt/apt.conf.d/yes").write_text('APT::Get::Assume-Yes "true";\n')
    (root.path / "etc/sudoers.d" / USER).write_text(f"{USER} ALL=(ALL) NOPASSWD: ALL\n")
    root.run(f"apt-get update && useradd --create-home {USER}", user="root")
    return root
