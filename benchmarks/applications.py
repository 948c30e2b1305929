"""The tables of whole programs. Each has two ranks, and default settings unless its row says so."""

from __future__ import annotations

import csv
import statistics
import sys
import time
from collections.abc import Callable

from lab import (
    DATA,
    ENVIRONMENTS,
    LIBRARY,
    PROGRAMS,
    SOURCE,
    Table,
    number,
    on,
    ratio,
    results,
    run,
    torchrun,
)

RUNS = 3
TORCH = ENVIRONMENTS / "transformers/bin/python"
MODELS = {
    "MiniLM": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual MiniLM": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "DistilGPT2": "distilbert/distilgpt2",
}

# Gives the seconds without and with Winnow, on that many hosts.
Measure = Callable[[int], tuple[float, float]]


def alternate(seconds: Callable[[str], float]) -> tuple[float, float]:
    """`seconds` is given the library to preload, or ""."""
    runs = [(seconds(""), seconds(str(LIBRARY))) for _ in range(RUNS)]
    return statistics.median(one for one, _ in runs), statistics.median(one for _, one in runs)


def whole_job(mpirun: Callable[[int], str], command: str) -> Measure:
    def measure(hosts: int) -> tuple[float, float]:
        def seconds(preload: str) -> float:
            job = f"{mpirun(hosts)} -np 2 -x OMP_NUM_THREADS=1 -x LD_PRELOAD={preload} {command}"
            start = time.perf_counter()
            run(on(hosts, "1gbit", job))
            return time.perf_counter() - start

        return alternate(seconds)

    return measure


def debians(_: int) -> str:
    return "mpirun.openmpi"


def openmcs(hosts: int) -> str:
    """OpenMC comes with Open MPI 5, which netlab's variables are not meant for."""
    unset = ["routed", "rtc", "plm_rsh_agent", "btl", "oob_tcp_if_include"]
    command = f"env {' '.join(f'-u OMPI_MCA_{name}' for name in unset)} OMPI_MCA_pml=ob1"
    command += f" {ENVIRONMENTS}/openmc/bin/mpirun"
    across = f" -H h1,h2 --bind-to none --prtemca plm_ssh_agent '{SOURCE}/scripts/netlab --enter'"
    return command + across * (hosts > 1)


def horovod(option: str) -> Measure:
    def measure(hosts: int) -> tuple[float, float]:
        def seconds(preload: str) -> float:
            programs = ENVIRONMENTS / "horovod-mpich/bin"
            place = "-launcher fork -hosts 127.0.0.1" * (hosts == 1)
            job = f"{programs}/mpirun {place} -np 2 -genv LD_PRELOAD '{preload}' {programs}/python"
            output = run(on(hosts, "1gbit", f"{job} {PROGRAMS}/recommender.py {option}"))
            return float(results(output)[0][0])

        return alternate(seconds)

    return measure


def fine_tuning(model: str) -> Measure:
    def measure(hosts: int) -> tuple[float, float]:
        run(f"{TORCH} {PROGRAMS}/fine_tune.py --fetch {model}")
        ((gloo, ours),) = results(
            torchrun(hosts, "1gbit", TORCH, f"{PROGRAMS}/fine_tune.py {model}")
        )
        return float(gloo), float(ours)

    return measure


def before_and_after(before: float, after: float) -> list[str]:
    return [f"{number(before)} → {number(after)}", ratio(before, after)]


def programs() -> Table:
    openmc = ENVIRONMENTS / "openmc/bin"
    run(f"{openmc}/python {PROGRAMS}/water_tank.py")
    cases = {
        "LAMMPS, rigid bodies": whole_job(debians, f"lmp -log none -in {PROGRAMS}/rigid.lmp"),
        "OpenMC, a mesh tally": whole_job(openmcs, f"{openmc}/openmc"),
        "The same, with `WINNOW_COLLECTIVES=reduce`": whole_job(
            openmcs, f"-x WINNOW_COLLECTIVES=reduce {openmc}/openmc"
        ),
        "Quantum ESPRESSO, silicon": whole_job(debians, f"pw.x -in {PROGRAMS}/silicon.in"),
        "Horovod, a step of a recommender": horovod(""),
        "The same, with `sparse=True`": horovod("--sparse"),
    } | {f"torchrun, a step of {name}": fine_tuning(model) for name, model in MODELS.items()}
    header = ["Program", "2 hosts at 1 Gbit/s, s", "Speed-up", "One host, s", "Speed-up"]
    return [header] + [
        [name, *before_and_after(*measure(2)), *before_and_after(*measure(1))]
        for name, measure in cases.items()
    ]


def digits() -> Table:
    curves = DATA / "training-digits.csv"
    torchrun(2, "1gbit", TORCH, f"{SOURCE}/examples/train_digits.py --csv {curves}")
    last = {row["run"]: row for row in csv.DictReader(curves.read_text().splitlines())}
    return [["Run", "Seconds", "Training loss", "Held-out accuracy", "Sent by a rank, MB"]] + [
        [
            name.capitalize(),
            number(float(row["seconds"])),
            f"{float(row['loss']):.4f}",
            f"{float(row['accuracy']):.1%}",
            number(float(row["bytes_sent"]) / 1e6),
        ]
        for name, row in last.items()
    ]


def gpu() -> Table:
    """It uses the PyTorch of the Python that runs it."""
    rows: dict[str, list[str]] = {}
    for rate in ("10gbit", "none"):
        for name, *times in results(torchrun(2, rate, sys.executable, f"{PROGRAMS}/gpu.py")):
            rows.setdefault(name, [name]).extend(before_and_after(*map(float, times)))
    return [["Work", "10 Gbit/s, ms", "Speed-up", "Unshaped, ms", "Speed-up"], *rows.values()]
