#!/usr/bin/env python3
"""Compares the verdicts of `krustomize check` with those of a real API server.

Each distinct object of the builds below the given paths is created in a dry run (see
apiserver.py for what must be on PATH), and each disagreement is printed. The status is 1
if `check` has an error for an object that the server accepts.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.error import HTTPError

import apiserver
from kubernetes_schema import kinds
from kubernetes_tables import EVERYTHING

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
# How long the server may take to serve a CustomResourceDefinition that it has stored.
SETTLE_SECONDS = 3


class Item(NamedTuple):
    """An object as `build` prints it."""

    text: str

    def field(self, pattern: str) -> str:
        found = re.search(pattern, self.text, re.MULTILINE)
        return found[1].strip("'\"") if found else ""

    def metadata(self, key: str) -> str:
        return self.field(rf"^metadata:\n(?:(?: .*)?\n)*?  {key}: (.*)")

    @property
    def type(self) -> tuple[str, str]:
        return self.field(r"^apiVersion: (.*)"), self.field(r"^kind: (.*)")

    @property
    def identity(self) -> str:
        name = "/".join(filter(None, map(self.metadata, ["namespace", "name"])))
        return f"{self.type[1]} {name}"

    def unplaced(self) -> str:
        """The text without its namespace, so that none has to be made."""
        return re.sub(
            r"(?m)(^metadata:\n(?:(?: .*)?\n)*?)  namespace: .*\n", r"\1", self.text
        )


class Judge:
    """The server, with the CustomResourceDefinitions of one build at a time."""

    def __init__(self, server: apiserver.ApiServer) -> None:
        self.server = server
        self.built_in = self.paths()
        self.seen: set[Item] = set()

    def paths(self) -> dict[tuple[str, str], str]:
        return {(kind.api_version, kind.kind): kind.path for kind in kinds(self.server)}

    def verdicts(self, items: list[Item]) -> Iterator[tuple[Item, Any]]:
        """Each new item that the server has a schema for, and its refusal or None."""
        fresh = [item for item in items if item not in self.seen]
        used = {item.type[1] for item in fresh}
        crds = [
            item
            for item in items
            if item.type == ("apiextensions.k8s.io/v1", "CustomResourceDefinition")
            and item.field(r"^  names:\n(?:    .*\n)*?    kind: (.*)") in used
        ]
        yield from self.dry_runs(fresh, self.built_in)
        if crds:
            for crd in crds:
                with suppress(HTTPError):
                    self.server.read(CRDS, "POST", crd.unplaced())
            time.sleep(SETTLE_SECONDS)
            yield from self.dry_runs(fresh, self.paths())
            self.server.read(CRDS, "DELETE")
            while self.server.get(CRDS)["items"]:
                time.sleep(0.2)

    def dry_runs(
        self, items: list[Item], paths: dict[tuple[str, str], str]
    ) -> Iterator[tuple[Item, Any]]:
        for item in items:
            if item.type in paths and item not in self.seen:
                self.seen.add(item)
                yield item, self.server.refusal(paths[item.type], item.unplaced())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the krustomize to try")
    parser.add_argument("paths", nargs="+")
    options = parser.parse_args()

    def run(command: str, *args: str) -> str:
        flags = ["--load-restrictor=LoadRestrictionsNone", "--quiet"]
        line = [options.binary, command, *flags, *args]
        return subprocess.run(line, capture_output=True, text=True, check=False).stdout

    tally: Counter[str] = Counter()
    with apiserver.running(EVERYTHING) as server:
        judge = Judge(server)
        report = json.loads(run("check", "--format=json", *options.paths))
        for build in (build["name"] for build in report["builds"] if build["objects"]):
            findings = json.loads(run("check", "--format=json", build))["findings"]
            blamed = {n.split(", at ")[0] for found in findings for n in found["notes"]}
            items = [
                Item(text) for text in re.split(r"(?m)^---\n", run("build", build))
            ]
            for item, refusal in judge.verdicts(items):
                has_error = f"in {item.identity}" in blamed
                verdict = {
                    (False, False): "both accept",
                    (True, True): "both refuse",
                    (True, False): "only check refuses",
                    (False, True): "only the server refuses",
                }[has_error, refusal is not None]
                tally[verdict] += 1
                if verdict.startswith("only"):
                    why = f": {refusal['message']:.300}" if refusal else ""
                    print(f"{verdict} {item.identity} of {build}{why}", flush=True)
    print(", ".join(f"{verdict}: {count}" for verdict, count in sorted(tally.items())))
    sys.exit(1 if tally["only check refuses"] else 0)


if __name__ == "__main__":
    main()
