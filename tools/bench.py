#!/usr/bin/env python3
"""Times krustomize beside kustomize, as whole processes, and prints a Markdown table.

With no DIR it generates the trees of `bench_trees.py`. kustomize runs once a build and
krustomize five times, of which the median counts. Their outputs must be equal.
"""

import argparse
import hashlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

from bench_trees import SHAPES

RUNS = 5


class Cost(NamedTuple):
    cpu_seconds: float
    peak_mb: float
    digest: str


class Row(NamedTuple):
    name: str
    theirs: Cost
    ours: Cost

    @property
    def ratio(self) -> float:
        return self.theirs.cpu_seconds / self.ours.cpu_seconds


def measure(binary: str, directories: list[Path]) -> Cost:
    """The cost of building each directory in a process of its own."""
    cpu_seconds = peak_mb = 0.0
    with tempfile.TemporaryFile() as output:
        for directory in directories:
            child = subprocess.Popen(
                [binary, "build", directory], stdout=output, stderr=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(child.pid, 0)
            if status != 0:
                sys.exit(f"{binary} failed on {directory}")
            cpu_seconds += usage.ru_utime + usage.ru_stime
            # macOS counts bytes, and Linux kilobytes.
            unit = 2**20 if sys.platform == "darwin" else 2**10
            peak_mb = max(peak_mb, usage.ru_maxrss / unit)
        output.seek(0)
        digest = hashlib.file_digest(output, "sha256").hexdigest()
    return Cost(cpu_seconds, peak_mb, digest)


def compare(name: str, directories: list[Path], ours: str, theirs: str) -> Row:
    reference = measure(theirs, directories)
    runs = sorted(measure(ours, directories) for _ in range(RUNS))
    if any(run.digest != reference.digest for run in runs):
        sys.exit(f"the output differs on {name}")
    row = Row(name, reference, runs[RUNS // 2])
    print(
        f"| {name} | {reference.cpu_seconds:.2f} s | {row.ours.cpu_seconds * 1000:.0f} ms"
        f" | {row.ratio:.0f}x | {reference.peak_mb:.0f} MB | {row.ours.peak_mb:.0f} MB |",
        flush=True,
    )
    return row


def chart(rows: list[Row]) -> str:
    """A bar for each row's ratio, as SVG."""
    left, width, step = 230, 420, 24
    scale = width / max(row.ratio for row in rows)
    height = step * len(rows) + 44
    lines = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 60}"'
            f' height="{height}" font-family="sans-serif" font-size="13">'
        ),
        '<rect width="100%" height="100%" fill="white"/>',
        (
            f'<text x="{left}" y="20" font-weight="bold">'
            "kustomize's CPU time over krustomize's</text>"
        ),
    ]
    for at, row in enumerate(rows):
        top, bar = 34 + step * at, row.ratio * scale
        lines += [
            (
                f'<text x="{left - 8}" y="{top + 13}" text-anchor="end">'
                f"{escape(row.name)}</text>"
            ),
            f'<rect x="{left}" y="{top}" width="{bar:.0f}" height="17" fill="#326ce5"/>',
            f'<text x="{left + bar + 6:.0f}" y="{top + 13}">{row.ratio:.0f}x</text>',
        ]
    return "\n".join([*lines, "</svg>", ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("krustomize")
    parser.add_argument("kustomize")
    parser.add_argument(
        "builds",
        nargs="*",
        metavar="[NAME=]DIR|SHAPE:N",
        default=["apps:250", "patches:1000", "tenants:50", "fleet:40"],
    )
    parser.add_argument("--chart", type=Path, help="write a bar chart to this SVG file")
    options = parser.parse_args()

    print("| Build | kustomize CPU | Our CPU | Ratio | kustomize memory | Our memory |")
    print("|---|--:|--:|--:|--:|--:|")
    rows = []
    for build in options.builds:
        shape, _, size = build.partition(":")
        name, _, path = build.rpartition("=")
        with tempfile.TemporaryDirectory() as scratch:
            generated = shape in SHAPES and size.isdecimal()
            roots = (
                SHAPES[shape](Path(scratch), int(size)) if generated else [Path(path)]
            )
            rows.append(
                compare(name or path, roots, options.krustomize, options.kustomize)
            )
    if options.chart:
        options.chart.write_text(chart(rows))


if __name__ == "__main__":
    main()
