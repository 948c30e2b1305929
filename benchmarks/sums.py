"""The tables that come from winnow-bench, which checks each sum that it times."""

from __future__ import annotations

import json
from collections.abc import Mapping

from lab import PREFIX, Table, number, on, ratio, run, size_text

BIN = PREFIX / "bin"
RING = "--mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_allreduce_algorithm 5"
BLOCKS = "--run-length 256"

Times = tuple[float, float]  # the milliseconds of the MPI, and of Winnow


def bench(
    hosts: int,
    rate: str,
    options: str,
    flags: str = "",
    before: str = "",
    env: Mapping[str, object] | None = None,
    spare_hosts: int = 0,
) -> list[Times]:
    """One rank on each host, or two on a single host. The `before` commands run first."""
    job = f"mpirun.openmpi -np {max(hosts, 2)} {flags} {BIN}/winnow-bench.openmpi -q -c {options}"
    output = run(on(hosts + spare_hosts, rate, f"{before}{job} --format json"), env)
    return [(row["mpi_us"] / 1e3, row["winnow_us"] / 1e3) for row in json.loads(output)]


def cells(times: Times) -> list[str]:
    return [*map(number, times), ratio(*times)]


def sparse() -> Table:
    cases = {
        "1%, in runs of 256": f"--density 1% {BLOCKS}",
        "1%, scattered": "--density 1% --run-length 1",
        "10%, in runs of 256": f"--density 10% {BLOCKS}",
        "All": "--density 1",
    }
    return [["Non-zero", "Open MPI's ring, ms", "Winnow, ms", "Speed-up"]] + [
        [name, *cells(bench(4, "1gbit", f"-l -m 32M:32M -i 7 -x 1 {options}", RING)[0])]
        for name, options in cases.items()
    ]


def sizes() -> Table:
    rounds = {64 << 10: 200, 1 << 20: 60, 16 << 20: 9}
    links = {
        "One host": (1, "none"),
        "2 hosts, unshaped": (2, "none"),
        "2 hosts, 10 Gbit/s": (2, "10gbit"),
        "2 hosts, 1 Gbit/s": (2, "1gbit"),
        "4 hosts, unshaped": (4, "none"),
        "4 hosts, 1 Gbit/s": (4, "1gbit"),
    }
    names = [f"{size_text(size)}, {kind}" for size in rounds for kind in ("1%", "dense")]
    return [["Ranks on", *names]] + [
        [name]
        + [
            ratio(*times)
            for size, count in rounds.items()
            for times in bench(*link, f"-m {size}:{size} -i {count} --density 1%,1 {BLOCKS}")
        ]
        for name, link in links.items()
    ]


def collectives() -> Table:
    links = {
        "One host": (1, "none"),
        "2 hosts, unshaped": (2, "none"),
        "4 hosts, 1 Gbit/s": (4, "1gbit"),
    }
    options = f"-m 16M:16M -i 5 -x 1 --density 1%,1 {BLOCKS} --collective"
    return [["Collective", *(f"{name}, {kind}" for name in links for kind in ("1%", "dense"))]] + [
        [f"`{name}`"]
        + [ratio(*times) for link in links.values() for times in bench(*link, f"{options} {name}")]
        for name in ("reduce", "reduce_scatter", "iallreduce")
    ]


def with_aggregators(count: int) -> list[Times]:
    hosts = range(5, 5 + count)
    start = "(umask 077; head -c 32 /dev/urandom | base64 >token); " + "".join(
        f"$NETLAB_SSH h{host} {BIN}/winnow-aggd --listen 10.77.0.{host}:7400 --token-file"
        " $PWD/token >/dev/null & "
        for host in hosts
    )
    addresses = ",".join(f"10.77.0.{host}:7400" for host in hosts)
    flags = f"{RING} -x WINNOW_AGGREGATORS={addresses} -x WINNOW_TOKEN_FILE=$PWD/token"
    options = "-l -m 32M:32M -i 5 -x 1 --density 1"
    return bench(4, "1gbit", options, flags, f"{start}sleep 1; ", spare_hosts=count)


def with_plan(rate: str, env: Mapping[str, object]) -> list[Times]:
    plan = f"mpirun.openmpi -np 4 {BIN}/winnow-probe.openmpi -q -r 0 >&2 && {BIN}/winnow plan"
    before = f"{plan} topology.json -o plan.json >&2 && "
    flags = f"{RING} -x WINNOW_PLAN=$PWD/plan.json"
    return bench(4, rate, "-l -m 8M:8M -i 5 -x 1 --density 1", flags, before, env)


def clusters() -> Table:
    cases = {
        "32 MiB at 1 Gbit/s, with 4 aggregators": with_aggregators(4),
        "8 MiB, with a plan for two racks of 2 Gbit/s hosts behind 500 Mbit/s uplinks": with_plan(
            "2gbit", {"RACKS": 2, "UPLINK": "500mbit"}
        ),
        "8 MiB, with a plan for one 250 Mbit/s host among 1 Gbit/s ones": with_plan(
            "1gbit,250mbit,1gbit,1gbit", {}
        ),
    }
    header = ["Dense sums on 4 hosts", "Open MPI's ring, ms", "Winnow, ms", "Speed-up"]
    return [header] + [[name, *cells(times[0])] for name, times in cases.items()]
