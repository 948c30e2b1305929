"""Draws the plots in docs/img from the data in docs/data."""

import csv
from pathlib import Path

import matplotlib
from lab import DATA, SOURCE, size_text
from matplotlib.figure import Figure

CURVE_COLOURS = ["black", "#0072b2", "#d55e00"]

Row = dict[str, str]


def read_rows(name: str) -> list[Row]:
    return list(csv.DictReader((DATA / name).read_text().splitlines()))


def column(rows: list[Row], name: str) -> list[float]:
    return [float(row[name]) for row in rows]


def draw_training() -> Figure:
    """The curves that examples/train_digits.py wrote."""
    rows = read_rows("training-digits.csv")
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


def draw_osu() -> Figure:
    """Each library's latency over that of the first, so that all sizes fit on one scale."""
    rows = read_rows("osu-allreduce.csv")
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
    # Text stays text, which keeps the files small; the same data gives the same bytes.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "winnow"})
    save(draw_osu(), SOURCE / "docs/img/osu-allreduce.svg")
    save(draw_training(), SOURCE / "docs/img/training-digits.svg")


if __name__ == "__main__":
    main()
