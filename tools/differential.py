#!/usr/bin/env python3
"""Builds random kustomization trees with krustomize and kustomize, and compares them.

Wherever kustomize succeeds the output must be equal, unless krustomize says that a
repair fired. krustomize must never crash or hang. Exits with 1 on any disagreement.
"""

import argparse
import difflib
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from random_trees import TOP, generate

TIMEOUT_SECONDS = 120


class Verdict(Enum):
    REFUSED = "kustomize failed"
    EQUAL = "equal"
    REPAIRED = "differing with a repair"
    DISAGREED = "disagreements"


@dataclass(frozen=True)
class Run:
    """What a build did. It has no status if it timed out."""

    status: int | None
    stdout: bytes = b""
    stderr: bytes = b""

    def repairs(self) -> set[str]:
        """The codes of the repairs that krustomize reported, as notes or an error."""
        lines = [line for line in self.stderr.splitlines() if line.startswith(b"{")]
        messages = [m for m in map(json.loads, lines) if m["severity"] != "warning"]
        return {message["code"] for message in messages if message["code"]}


@dataclass
class Tally:
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    repairs: Counter[str] = field(default_factory=Counter)

    def show(self) -> None:
        print(f"{self.verdicts.total():6} trees")
        for verdict in Verdict:
            print(f"{self.verdicts[verdict]:6} {verdict.value}")
            if verdict is Verdict.REPAIRED:
                for code, count in self.repairs.most_common():
                    print(f"{count:12} {code}")


def build(program: Path, tree: Path, *flags: str) -> Run:
    command = [str(program), "build", TOP, *flags]
    try:
        done = subprocess.run(
            command, cwd=tree, capture_output=True, timeout=TIMEOUT_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        return Run(None)
    return Run(done.returncode, done.stdout, done.stderr)


def judge(ours: Run, theirs: Run) -> Verdict:
    if ours.status not in (0, 1):
        return Verdict.DISAGREED
    if theirs.status != 0:
        return Verdict.REFUSED
    if ours.status == 0 and ours.stdout == theirs.stdout:
        return Verdict.EQUAL
    return Verdict.REPAIRED if ours.repairs() else Verdict.DISAGREED


def report(ours: Run, theirs: Run) -> str:
    def lines(run: Run) -> list[str]:
        return run.stdout.decode(errors="replace").splitlines(keepends=True)

    diff = difflib.unified_diff(lines(theirs), lines(ours), "kustomize", "krustomize")
    return (
        f"status: kustomize {theirs.status}, krustomize {ours.status}\n"
        + ours.stderr.decode(errors="replace")
        + ("".join(diff) if ours.status == 0 else "")
    )


def write_tree(directory: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def program(name: str) -> Path:
    if found := shutil.which(name):
        return Path(found).absolute()
    raise argparse.ArgumentTypeError(f"`{name}` is not a program")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=program, help="krustomize")
    parser.add_argument("kustomize", type=program, help="kustomize v5.8.1")
    parser.add_argument("--trees", type=int, default=300, metavar="N")
    parser.add_argument("--seed", type=int, default=1, metavar="S")
    parser.add_argument(
        "--first", type=int, default=0, metavar="N", help="the first tree's number"
    )
    parser.add_argument(
        "--keep",
        type=Path,
        default=Path("target/differential"),
        metavar="DIR",
        help="where disagreeing trees go, as SEED-NUMBER (default: %(default)s)",
    )
    return parser.parse_args()


def main() -> int:
    args, tally = arguments(), Tally()
    for number in range(args.first, args.first + args.trees):
        name = f"{args.seed}-{number}"
        files = generate(name)
        with tempfile.TemporaryDirectory() as scratch:
            tree = Path(scratch)
            write_tree(tree, files)
            theirs = build(args.kustomize, tree)
            ours = build(args.binary, tree, "--verbose", "--message-format", "json")
        verdict = judge(ours, theirs)
        tally.verdicts[verdict] += 1
        if verdict is Verdict.REPAIRED:
            tally.repairs.update(ours.repairs())
        elif verdict is Verdict.DISAGREED:
            files["report.txt"] = report(ours, theirs).encode()
            write_tree(args.keep / name, files)
            print(f"disagreement: {args.keep / name / 'report.txt'}", flush=True)
    tally.show()
    if tally.verdicts[Verdict.REFUSED] == args.trees:
        sys.exit("error: kustomize built none of the trees, so nothing was compared")
    return 1 if tally.verdicts[Verdict.DISAGREED] else 0


if __name__ == "__main__":
    sys.exit(main())
