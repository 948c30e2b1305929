"""Runs the installed tools outside any MPI job, and stands in for the programs that they start."""

import subprocess

from launcher import TRANSPORTS, inherited_environment


def environment(**extra):
    kept = inherited_environment("SLURM_")
    return kept | TRANSPORTS["shm"] | {"UCX_NET_DEVICES": "lo"} | extra


def call(mpi, *arguments, program="winnow", status=0, **env):
    job = subprocess.run(
        ["timeout", "60", mpi.prefix / "bin" / program, *arguments],
        cwd=mpi.scratch,
        env=environment(**env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    assert job.returncode == status, job.stdout + job.stderr
    return job


def compile_library(path, source, *flags):
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", path, *flags]
    subprocess.run(command, input=source, text=True, timeout=60, check=True)
    return path


def mock(mpi, name, script):
    path = mpi.scratch / name
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)
