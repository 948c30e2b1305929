"""Measures Winnow's speed-up into DOCS/data/, and draws it in DOCS/img/. ./dev figures runs it."""

import argparse
import csv
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

SCRIPTS = Path(__file__).resolve().parent
MPIRUN = ["timeout", "120", "mpirun.openmpi", "--allow-run-as-root"]
ONE_HOST = "-np 2 -x UCX_NET_DEVICES=lo --mca btl self,vader"
RING = "-np 4 --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_allreduce_algorithm 5"
CURVE_COLOURS = ["black", "#0072b2", "#d55e00"]

Row = dict[str, str]


@dataclass(frozen=True)
class Machine:
    name: str
    label: str
    colour: str
    launcher: list[str]


MACHINES = [
    Machine(
        "one-host",
        "2 ranks on one host, against Open MPI's default",
        "#0072b2",
        [*MPIRUN, *ONE_HOST.split()],
    ),
    Machine(
        "four-hosts",
        "4 emulated hosts at 1 Gbit/s, against the ring",
        "#d55e00",
        [str(SCRIPTS / "netlab"), "4", "1gbit", *MPIRUN, *RING.split()],
    ),
]

# The runs of winnow-bench behind each figure. Short calls vary more, so they get more rounds.
SWEEPS = {
    "density": ["-m 32M:32M -i 7 -x 1 --density 0.1%,0.3%,1%,3%,10%,30%,1"],
    "size": [
        "-m 4K:512K -i 101 -x 5 --density 1%,1",
        "-m 1M:64M -i 7 -x 1 --density 1%,1",
    ],
}


def data_path(docs: Path, sweep: str, machine: Machine) -> Path:
    return docs / "data" / f"speedup-by-{sweep}-{machine.name}.csv"


def run_bench(bench: Path, machine: Machine, options: str) -> list[str]:
    """The lines of one run's CSV, under Winnow's default settings."""
    command = [*machine.launcher, str(bench), "--in-place", "-q", "--format=csv", *options.split()]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("WINNOW_")}
    print("==", shlex.join(command), flush=True)
    job = subprocess.run(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if job.returncode != 0:
        sys.exit(f"figures: the run above failed with status {job.returncode}")
    return job.stdout.splitlines(keepends=True)


def measure(bench: Path, docs: Path) -> None:
    """Writes nothing until all runs have succeeded, so that old and new data never mix."""
    tables = {}
    for machine in MACHINES:
        for sweep, runs in SWEEPS.items():
            outputs = [run_bench(bench, machine, options) for options in runs]
            rows = [line for output in outputs for line in output[1:]]
            tables[data_path(docs, sweep, machine)] = [outputs[0][0], *rows]
    (docs / "data").mkdir(parents=True, exist_ok=True)
    for path, lines in tables.items():
        path.write_text("".join(lines))


def read_rows(path: Path, source: str = "./dev figures") -> list[Row]:
    if not path.exists():
        sys.exit(f"figures: {path} is missing: {source} measures it")
    rows = list(csv.DictReader(path.read_text().splitlines()))
    if not rows:
        sys.exit(f"figures: {path} has no rows: {source} measures it")
    return rows


def size_text(size: float) -> str:
    if size < 2**10:
        return f"{size:g} B"
    return f"{size / 2**20:g} MiB" if size >= 2**20 else f"{size / 2**10:g} KiB"


def density_text(density: float) -> str:
    return "dense" if density == 1 else f"{density * 100:g}%"


def column(rows: list[Row], name: str) -> list[float]:
    return [float(row[name]) for row in rows]


def draw_by_density(axes: Axes, machine: Machine, rows: list[Row]) -> None:
    densities = column(rows, "density")
    axes.loglog(densities, column(rows, "speedup"), "o-", color=machine.colour, label=machine.label)
    axes.set_xticks(densities, [density_text(density) for density in densities])
    axes.set_xlabel(f"non-zero share of each rank's input, in runs of {rows[0]['run_length']}")
    axes.set_title(f"MPI_Allreduce of {size_text(float(rows[0]['bytes']))} of floats, in place")


def draw_by_size(axes: Axes, machine: Machine, rows: list[Row]) -> None:
    for density in sorted(set(column(rows, "density"))):
        series = [row for row in rows if float(row["density"]) == density]
        axes.loglog(
            column(series, "bytes"),
            column(series, "speedup"),
            "s--" if density == 1 else "o-",
            color=machine.colour,
            label=f"{density_text(density)}: {machine.label}",
        )
    sizes = sorted(set(column(rows, "bytes")))[::2]
    axes.set_xticks(sizes, [size_text(size) for size in sizes])
    axes.set_xlabel("size of the buffer")
    axes.set_title("MPI_Allreduce of floats, in place")


def draw(docs: Path, sweep: str) -> Figure:
    figure = Figure(figsize=(7, 4.6), layout="constrained")
    axes = figure.add_subplot()
    draw_machine = {"density": draw_by_density, "size": draw_by_size}[sweep]
    for machine in MACHINES:
        draw_machine(axes, machine, read_rows(data_path(docs, sweep, machine)))

    axes.axhline(1, color="black", linewidth=0.8)
    low, high = axes.get_ylim()
    steps = [digit * 10.0**power for power in range(-2, 4) for digit in (1, 2, 5)]
    ticks = [step for step in steps if low <= step <= high]
    axes.set_yticks(ticks, [f"{tick:g}x" for tick in ticks])
    axes.set_ylabel("speed-up; below 1x, Winnow is slower")
    axes.minorticks_off()
    axes.grid(color="0.9")
    figure.legend(loc="outside lower center", frameon=False)
    return figure


def draw_training(docs: Path) -> Figure:
    """The curves that examples/train_digits.py wrote."""
    path = docs / "data" / "training-digits.csv"
    rows = read_rows(path, "examples/train_digits.py --csv")
    figure = Figure(figsize=(8, 4), layout="constrained")
    by_step, by_time = figure.subplots(1, 2, sharey=True)
    for index, run in enumerate(dict.fromkeys(row["run"] for row in rows)):
        series = [row for row in rows if row["run"] == run]
        losses, colour = column(series, "loss"), CURVE_COLOURS[index % len(CURVE_COLOURS)]
        label = f"{run}: {float(series[-1]['accuracy']):.1%} of held-out digits right"
        by_step.semilogy(column(series, "step"), losses, color=colour, label=label)
        by_time.semilogy(column(series, "seconds"), losses, color=colour)
    by_step.set(xlabel="steps", ylabel="loss on the training set")
    by_time.set(xlabel="seconds")
    for axes in (by_step, by_time):
        axes.grid(color="0.9")
    figure.suptitle("Training on handwritten digits, 2 emulated hosts at 1 Gbit/s")
    figure.legend(loc="outside lower center", frameon=False)
    return figure


def draw_osu(docs: Path) -> Figure:
    """Each library's latency over that of the first, so that all sizes fit on one scale."""
    rows = read_rows(docs / "data" / "osu-allreduce.csv", "osu_allreduce")
    baseline, *others = [name for name in rows[0] if name != "bytes"]
    sizes = column(rows, "bytes")
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.add_subplot()
    axes.axhline(1, color="black", linewidth=0.8, label=baseline)
    for name in others:
        speedups = [float(row[baseline]) / float(row[name]) for row in rows]
        axes.loglog(sizes, speedups, "o-" if "Winnow" in name else "--", markersize=4, label=name)
    axes.set_xticks(sizes[::4], [size_text(size) for size in sizes[::4]])
    axes.set_yticks([0.5, 1, 2, 4, 8], ["0.5x", "1x", "2x", "4x", "8x"])
    axes.set(title="osu_allreduce, dense floats, 2 ranks on one host", ylabel="speed-up")
    axes.minorticks_off()
    axes.grid(color="0.9")
    figure.legend(loc="outside lower center", frameon=False, ncols=3)
    return figure


def save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, metadata={"Date": None, "Creator": None})
    print("== Drew", path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--measure", type=Path, metavar="BENCH", help="first run this winnow-bench")
    parser.add_argument("--docs", type=Path, default=SCRIPTS.parent / "docs")
    options = parser.parse_args()

    if options.measure:
        measure(options.measure.resolve(), options.docs)
    # Text stays text, which keeps the files small; the same data gives the same bytes.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "winnow"})
    for sweep in SWEEPS:
        save(draw(options.docs, sweep), options.docs / "img" / f"speedup-by-{sweep}.svg")
    save(draw_osu(options.docs), options.docs / "img" / "osu-allreduce.svg")
    save(draw_training(options.docs), options.docs / "img" / "training-digits.svg")


if __name__ == "__main__":
    main()
