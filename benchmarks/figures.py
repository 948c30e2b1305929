"""Measures the manual's tables, and writes each between its two marks. ./dev figures runs this."""

from __future__ import annotations

import argparse
import os
import re
from pathlib import Path

import applications
import osu
import sums
from lab import SOURCE, Table, run

FIGURES = {
    measure.__name__: measure
    for measure in (
        osu.osu,
        sums.sparse,
        sums.sizes,
        sums.collectives,
        sums.clusters,
        applications.programs,
        applications.digits,
        applications.gpu,
    )
}


def machine(has_gpu: bool) -> str:
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [
        "processor"
    ]
    text = f"Measured on {len(os.sched_getaffinity(0))} cores of an {processor[0]}"
    if has_gpu:
        text += (
            ", and one " + run("nvidia-smi --id=0 --query-gpu=name --format=csv,noheader").strip()
        )
    return f"{text}."


def write(name: str, table: Table) -> None:
    header, *rows = table
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    text = "".join(f"| {' | '.join(line)} |\n" for line in lines) + f"\n{machine(name == 'gpu')}\n"
    print(text)
    marked = re.compile(rf"(<!-- \./dev figures {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in (SOURCE / "README.md", SOURCE / "docs/performance.md"):
        page.write_text(marked.sub(lambda marks: marks[1] + text + marks[2], page.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="+", choices=FIGURES, metavar="NAME", help=", ".join(FIGURES)
    )
    for name in parser.parse_args().names:
        write(name, FIGURES[name]())


if __name__ == "__main__":
    main()
