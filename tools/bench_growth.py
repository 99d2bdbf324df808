#!/usr/bin/env python3
"""Shows how CPU time grows with the input, along each axis of `growth_axes.py`.

Each command runs on an input and on ten times as much, in turns, and the least time of each
counts. The time of an empty build is taken off both, so that start-up does not hide growth.
It prints a Markdown table, and fails if ten times the input costs more than 13 times as much.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bench_trees import kustomization
from growth_axes import AXES

FACTOR = 10
LIMIT = 13


def cpu_seconds(command: list[str], directory: Path) -> float:
    # `edit` writes to its input, so every run starts from a copy of that.
    file = directory / "kustomization.yaml"
    before = file.read_bytes() if "edit" in command else None
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(
            command, cwd=directory, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(child.pid, 0)
        expected = 1 if "diff" in command else 0
        if os.waitstatus_to_exitcode(status) not in (0, expected):
            errors.seek(0)
            sys.exit(
                f"{' '.join(command)} failed:\n{errors.read(2000).decode(errors='replace')}"
            )
    if before is not None:
        file.write_bytes(before)
    return usage.ru_utime + usage.ru_stime


def least(runs: int, jobs: list[tuple[list[str], Path]]) -> list[float]:
    """The least time of each job. They take turns, so that a busy machine slows all alike."""
    rounds = [[cpu_seconds(*job) for job in jobs] for _ in range(runs)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("krustomize", type=Path)
    parser.add_argument("axes", nargs="*", metavar="AXIS", help=f"of {', '.join(AXES)}")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    binary = str(options.krustomize.resolve())

    print("| What grows | From | CPU | At ten times that | Ratio |")
    print("|---|--:|--:|--:|--:|")
    too_steep = []
    for name in options.axes or AXES:
        axis = AXES[name]
        with tempfile.TemporaryDirectory() as scratch:
            jobs = [
                ([binary, "build"], kustomization(Path(scratch, "empty"), resources=[]))
            ]
            for size in (axis.size, axis.size * FACTOR):
                directory = Path(scratch, str(size))
                jobs.append(([binary, *axis.write(directory, size)], directory))
            start_up, small, large = least(options.runs, jobs)
        small, large = small - start_up, large - start_up
        print(
            f"| {axis.what} | {axis.size:,} | {small * 1000:.0f} ms | {large * 1000:,.0f} ms | {large / small:.1f} |",
            flush=True,
        )
        if large > small * LIMIT:
            too_steep.append(name)
    if too_steep:
        sys.exit(f"more than {LIMIT} times: {' '.join(too_steep)}")


if __name__ == "__main__":
    main()
