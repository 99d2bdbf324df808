#!/usr/bin/env python3
"""Prints a linker script that puts the functions of a small build side by side.

It runs the release binary under valgrind to learn which they are. A function that is
renamed later merely drops out of the group, so the script need not always be fresh.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from bench_trees import SHAPES

EXAMPLE = Path(__file__).resolve().parent.parent / "examples/overlays/production"
HEADING = "/* Made by tools/link_order.py. `build.rs` says what it is for. */"


def functions_run(binary: str, directory: Path, scratch: Path) -> set[str]:
    profile = scratch / "callgrind.out"
    valgrind = ["valgrind", "--tool=callgrind", "--demangle=no"]
    subprocess.run(
        [*valgrind, f"--callgrind-out-file={profile}", binary, "build", directory],
        capture_output=True,
        check=True,
    )
    # A recursive call is named with its depth after a quote.
    return set(
        re.findall(r"^c?fn=\(\d+\) ([^'\n]+)", profile.read_text(), re.MULTILINE)
    )


def functions_defined(binary: str) -> set[str]:
    listing = subprocess.check_output(["nm", "--defined-only", binary], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def pattern(symbol: str) -> str:
    """The name of a function's section, without the hashes that each build changes."""
    symbol = re.sub(r"17h[0-9a-f]{16}E.*", "17h*", symbol)
    if symbol.startswith("_R"):
        symbol = re.sub(r"(Cs|B)[0-9a-zA-Z]*_", r"\1*_", symbol)
    return f".text*.{symbol}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    binary = parser.parse_args().binary

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        builds = [EXAMPLE, *SHAPES["fleet"](scratch / "fleet", 1)]
        run = {f for build in builds for f in functions_run(binary, build, scratch)}
    print(f"{HEADING}\nSECTIONS {{ .text.build : {{ *(")
    print(*sorted(set(map(pattern, run & functions_defined(binary)))), sep="\n")
    print(") } } INSERT BEFORE .text;")


if __name__ == "__main__":
    main()
