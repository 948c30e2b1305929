"""Runs the jobs that the figures come from, on this host or on emulated ones."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
PROGRAMS = SOURCE / "benchmarks/programs"
DATA = SOURCE / "docs/data"
PREFIX = SOURCE / "build/release/prefix"
ENVIRONMENTS = SOURCE / "build/clients"
SCRATCH = SOURCE / "build/figures"
LIBRARY = PREFIX / "lib/libwinnow.so"

# A header, and then the rows.
Table = list[list[str]]

ROOT = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
LOOPBACK = {
    "UCX_NET_DEVICES": "lo",
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_IB_DISABLE": "1",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def run(command: str, env: Mapping[str, object] | None = None) -> str:
    """Gives the standard output of a shell command. Of Winnow's settings, it has only `env`."""
    print("==", command, file=sys.stderr, flush=True)
    SCRATCH.mkdir(parents=True, exist_ok=True)
    own = {name: value for name, value in os.environ.items() if not name.startswith("WINNOW_")}
    job = subprocess.run(
        ["timeout", "600", "sh", "-c", command],
        cwd=SCRATCH,
        env=own | ROOT | LOOPBACK | {name: str(value) for name, value in (env or {}).items()},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if job.returncode != 0:
        sys.exit(f"{job.stdout}{job.stderr}figures: that failed with status {job.returncode}")
    return job.stdout


def on(hosts: int, rate: str, command: str) -> str:
    """The command for emulated hosts, or as it is for one host."""
    if hosts == 1:
        return command
    return f"{SOURCE}/scripts/netlab {hosts} {rate} sh -c {shlex.quote(command)}"


def torchrun(hosts: int, rate: str, python: Path | str, script: str) -> str:
    """Two ranks, on one host or two. The package is that of the wheel, in build/figures."""
    if hosts == 1:
        command = f"{python} -m torch.distributed.run --nproc-per-node=2 --master-addr=127.0.0.1"
    else:
        command = f"{SOURCE}/scripts/torchlab {python}"
    env = {"PYTHONPATH": SCRATCH / "package", "OMP_NUM_THREADS": 1}
    return run(on(hosts, rate, f"{command} {script}"), env)


def results(output: str) -> list[list[str]]:
    """The fields of the lines that start with "result:"."""
    return [line.split("\t")[1:] for line in output.splitlines() if line.startswith("result:\t")]


def number(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:#.3g}"


def ratio(before: float, after: float) -> str:
    """Losses of over 5% are bold."""
    value = before / after
    text = f"{value:.0f}x" if value >= 10 else f"{value:.1f}x" if value >= 2 else f"{value:.2f}x"
    return f"**{text}**" if round(value, 2) < 0.95 else text


def size_text(size: float) -> str:
    if size < 2**10:
        return f"{size:g} B"
    return f"{size / 2**20:g} MiB" if size >= 2**20 else f"{size / 2**10:g} KiB"
