#!/usr/bin/env python3
"""Times our YAML scanner beside rapidyaml, and prints a Markdown table.

Each parses a text in memory into a new tree, on one thread and with the system's
allocator. The median of 21 rounds counts. It needs `rapidyaml` from PyPI.
"""

import argparse
import importlib
import statistics
import subprocess
import time
from pathlib import Path

ROUNDS = 21


def rapidyaml_seconds(text: bytes) -> float:
    ryml = importlib.import_module("ryml")
    times = []
    for _ in range(ROUNDS):
        # Parsing in place is its faster way, and changes the text.
        copy = bytearray(text)
        start = time.perf_counter()
        tree = ryml.parse_in_place(copy)
        times.append(time.perf_counter() - start)
        del tree
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parse_time", help="the example of that name, built")
    parser.add_argument("files", nargs="+", type=Path)
    options = parser.parse_args()

    print("| File | Size | rapidyaml | Our scanner |\n|---|--:|--:|--:|")
    for file in options.files:
        text = file.read_bytes()
        theirs = rapidyaml_seconds(text)
        ours = float(subprocess.check_output([options.parse_time, file]))
        size = len(text) / 1e6
        print(
            f"| {file.name} | {size:.1f} MB"
            f" | {size / theirs:.0f} MB/s | {size / ours:.0f} MB/s |"
        )


if __name__ == "__main__":
    main()
