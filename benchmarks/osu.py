"""osu_allreduce on one host, on Winnow and on other MPIs.

OSU_OPENMPI and OSU_MPICH name two builds of it: one for Open MPI, and one for libmpi.so.12.
"""

from __future__ import annotations

import collections
import csv
import os
import statistics
import sys

from lab import DATA, ENVIRONMENTS, LIBRARY, SOURCE, Table, number, ratio, run, size_text

MPIS = SOURCE / "build/mpis"
RUNS = 5
PARTS = ["-m 8:16384 -i 10000", "-m 32768:1048576 -i 300", "-m 2097152:67108864 -i 10 -x 2"]
SHOWN = [8, 1 << 10, 16 << 10, 1 << 20, 64 << 20]


def commands() -> dict[str, str]:
    """The first is the baseline. Ranks are bound to cores."""
    if not {"OSU_OPENMPI", "OSU_MPICH"} <= os.environ.keys():
        sys.exit(f"figures: {__doc__}")
    openmpi5, hydra = ENVIRONMENTS / "openmpi5", "-launcher fork -hosts 127.0.0.1 -iface lo -np 2"
    ucc = "--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any --mca coll_ucc_enable 1"
    return {
        "Open MPI 4.1": "mpirun.openmpi -np 2 $OSU_OPENMPI",
        "Winnow over it": f"mpirun.openmpi -np 2 -x LD_PRELOAD={LIBRARY} $OSU_OPENMPI",
        "Intel MPI": f"I_MPI_ROOT={MPIS}/intel I_MPI_FABRICS=shm LD_LIBRARY_PATH={MPIS}/intel/lib"
        f" {MPIS}/intel/bin/mpiexec.hydra {hydra} $OSU_MPICH",
        "MPICH 5": f"LD_LIBRARY_PATH={MPIS}/mpich5/lib {MPIS}/mpich5/bin/mpirun {hydra}"
        " -bind-to core $OSU_MPICH",
        "Open MPI 5 with UCC": f"env -u OMPI_MCA_oob_tcp_if_include LD_LIBRARY_PATH={openmpi5}/lib"
        f" {openmpi5}/bin/mpirun -np 2 {ucc} --mca coll_ucc_priority 100 $OSU_OPENMPI",
    }


def osu() -> Table:
    libraries = commands()
    times: dict[int, dict[str, list[float]]] = collections.defaultdict(
        lambda: {name: [] for name in libraries}
    )
    for part in PARTS * RUNS:
        for name, command in libraries.items():
            for line in run(f"{command} -T mpi_float {part}").splitlines():
                if line[:1].isdigit():
                    times[int(line.split()[0])][name].append(float(line.split()[1]))

    medians = {size: list(map(statistics.median, times[size].values())) for size in sorted(times)}
    with (DATA / "osu-allreduce.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["bytes", *libraries])
        writer.writerows([size, *row] for size, row in medians.items())
    return [["Size", *(f"{name}, µs" for name in libraries), "Speed-up"]] + [
        [size_text(size), *map(number, medians[size]), ratio(medians[size][0], medians[size][1])]
        for size in SHOWN
    ]
