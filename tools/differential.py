#!/usr/bin/env python3
"""Builds random kustomization trees with krustomize and kustomize, and compares them.

Wherever kustomize succeeds, a difference must come with the code of a repair or a
correction, and a correction's warning with a difference. With `--refusals`, a build
that only kustomize refuses must have a code too, or `check --portable` would pass it.
krustomize must never crash or hang. Exits with 1 on any disagreement.
"""

import argparse
import difflib
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from pathlib import Path

from random_trees import TOP, generate

TIMEOUT_SECONDS = 120
# kustomize prints some values otherwise under `-o DIR`, so a few trees are built so.
TREES_PER_DIRECTORY_BUILD = 10
DIRECTORY_FLAGS = ("-o", "out")


class Verdict(Enum):
    REFUSED = "kustomize failed"
    EQUAL = "equal"
    EXPLAINED = "differing with a code"
    UNEXPLAINED = "differing without a code"
    UNPORTABLE = "refused by kustomize alone, without a code"
    FALSE_WARNING = "equal, yet with a correction's warning"
    CRASHED = "crashed or hung"

    def is_disagreement(self, refusals: bool) -> bool:
        if self is Verdict.UNPORTABLE:
            return refusals
        return self not in (Verdict.REFUSED, Verdict.EQUAL, Verdict.EXPLAINED)


@dataclass(frozen=True)
class Run:
    """What a build did. It has no status if it timed out."""

    status: int | None
    stdout: bytes = b""
    stderr: bytes = b""

    def codes(self, *classes: str) -> set[str]:
        """The codes of these classes that krustomize reported."""
        lines = [line for line in self.stderr.splitlines() if line.startswith(b"{")]
        return {m["code"] for m in map(json.loads, lines) if m["class"] in classes}


@dataclass
class Tally:
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    codes: Counter[str] = field(default_factory=Counter)

    def show(self) -> None:
        print(f"{self.verdicts.total():6} trees")
        for verdict in Verdict:
            print(f"{self.verdicts[verdict]:6} {verdict.value}")
            if verdict is Verdict.EXPLAINED:
                for code, count in self.codes.most_common():
                    print(f"{count:12} {code}")


def build(program: Path, tree: Path, *flags: str) -> Run:
    """The files that it writes to `out` count as its output."""
    command, out = [str(program), "build", TOP, *flags], tree / "out"
    out.mkdir()
    try:
        done = subprocess.run(
            command, cwd=tree, capture_output=True, timeout=TIMEOUT_SECONDS, check=False
        )
        files = sorted(out.glob("*.yaml"))
        written = b"".join(f"# {f.name}\n".encode() + f.read_bytes() for f in files)
    except subprocess.TimeoutExpired:
        return Run(None)
    finally:
        shutil.rmtree(out)
    return Run(done.returncode, done.stdout + written, done.stderr)


def reference(program: Path, tree: Path, memo: Path | None, *flags: str) -> Run:
    """What kustomize prints, or nothing if it fails. `memo` is a file that keeps it."""
    failed = b"failed"
    if memo is not None and memo.exists():
        stdout = memo.read_bytes()
    else:
        run = build(program, tree, *flags)
        stdout = run.stdout if run.status == 0 else failed
        if memo is not None:
            memo.parent.mkdir(parents=True, exist_ok=True)
            memo.write_bytes(stdout)
    return Run(1) if stdout == failed else Run(0, stdout)


def judge(ours: Run, theirs: Run) -> Verdict:
    if ours.status not in (0, 1):
        return Verdict.CRASHED
    explained = ours.codes("repair", "correction")
    if theirs.status != 0:
        return Verdict.REFUSED if explained or ours.status else Verdict.UNPORTABLE
    if ours.status == 0 and ours.stdout == theirs.stdout:
        return Verdict.FALSE_WARNING if ours.codes("correction") else Verdict.EQUAL
    return Verdict.EXPLAINED if explained else Verdict.UNEXPLAINED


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
    parser.add_argument(
        "--cache",
        type=Path,
        metavar="DIR",
        help="keep kustomize's results here, for a later run on the same trees",
    )
    parser.add_argument(
        "--refusals",
        action="store_true",
        help="fail on a build that only kustomize refuses, unless it has a code",
    )
    parser.add_argument("--jobs", type=int, default=None, metavar="N")
    return parser.parse_args()


def compare(args: argparse.Namespace, number: int) -> tuple[Verdict, set[str]]:
    name = f"{args.seed}-{number}"
    files = generate(name)
    flags = () if number % TREES_PER_DIRECTORY_BUILD else DIRECTORY_FLAGS
    digest = hashlib.sha256(repr((sorted(files.items()), flags)).encode()).hexdigest()
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        write_tree(tree, files)
        memo = args.cache and args.cache / digest
        theirs = reference(args.kustomize, tree, memo, *flags)
        ours = build(args.binary, tree, *flags, "--verbose", "--message-format", "json")
    verdict = judge(ours, theirs)
    if verdict.is_disagreement(args.refusals):
        files["report.txt"] = report(ours, theirs).encode()
        write_tree(args.keep / name, files)
        print(f"{verdict.value}: {args.keep / name / 'report.txt'}", flush=True)
    return verdict, ours.codes("repair", "correction")


def main() -> int:
    args, tally = arguments(), Tally()
    numbers = range(args.first, args.first + args.trees)
    with ProcessPoolExecutor(args.jobs) as pool:
        for verdict, codes in pool.map(partial(compare, args), numbers, chunksize=20):
            tally.verdicts[verdict] += 1
            if verdict is Verdict.EXPLAINED:
                tally.codes.update(codes)
    tally.show()
    if tally.verdicts[Verdict.REFUSED] == args.trees:
        sys.exit("error: kustomize built none of the trees, so nothing was compared")
    return int(any(seen.is_disagreement(args.refusals) for seen in +tally.verdicts))


if __name__ == "__main__":
    sys.exit(main())
