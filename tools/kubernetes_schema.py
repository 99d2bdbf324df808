#!/usr/bin/env python3
"""Regenerates the table of Kubernetes' types that `krustomize check` validates against.

Starts an API server (see apiserver.py for what must be on PATH) with every API version
and feature switched on. Fields and types come from its OpenAPI documents. Those claim
more than the server enforces, and leave out the forms of names and the ranges of
numbers. So all of that is tried in dry runs, and kept only if the server refuses an
object that breaks it. The servers of older releases only say which fields they have.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import apiserver
from kubernetes_tables import DATA, EVERYTHING, NONE, write
from server_trials import Trial
from server_types import Types, kinds


class Row(NamedTuple):
    """A field of a type, or with the rule `kind`, the type of an apiVersion's kind."""

    owner: str
    field: str
    shape: str
    rule: str = NONE
    choices: str = NONE
    form: str = NONE
    releases: str = NONE


def rows(server: apiserver.ApiServer, with_trials: bool) -> Iterator[Row]:
    types = Types(server)
    trials: dict[str, Trial] = {}
    for kind in sorted(kinds(server), key=lambda k: (len(k.api_version), k)):
        root = types.roots[kind.api_version, kind.kind]
        yield Row(kind.api_version, kind.kind, root, "kind")
        for owner, route in types.routes(root).items():
            if owner not in trials:
                trials[owner] = Trial(server, types, owner)
            trials[owner].places.append((kind, route))
        for owner, route in types.edges(root):
            trials[owner].edges.setdefault(route[-1:], (kind, route))
    for owner, trial in sorted(trials.items()):
        for field, shape in sorted(trial.shapes.items()):
            yield tried(trial, field) if with_trials else Row(owner, field, shape)


def tried(trial: Trial, field: str) -> Row:
    row = Row(trial.owner, field, trial.shapes[field])
    if field in ("apiVersion", "kind") and trial.owner in trial.types.roots.values():
        return row
    if trial.is_required(field):
        row = row._replace(rule="filled" if trial.refuses_empty(field) else "required")
    choices = ",".join(trial.choices(field))
    form = None if choices else trial.form(field)
    return row._replace(choices=choices or NONE, form=form or NONE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "older",
        nargs="*",
        type=Path,
        help="directories with the kube-apiserver of each older release, newest first",
    )
    path = os.environ["PATH"]
    table: dict[tuple[str, str], Row] = {}
    having: dict[tuple[str, str], list[str]] = {}
    releases: list[str] = []
    for directory in [None, *parser.parse_args().older]:
        os.environ["PATH"] = f"{directory}{os.pathsep}{path}" if directory else path
        try:
            with apiserver.running(EVERYTHING) as server:
                version = server.get("/version")
                releases.append(f"{version['major']}.{version['minor']}")
                for row in rows(server, with_trials=directory is None):
                    table.setdefault(row[:2], row)
                    having.setdefault(row[:2], []).append(releases[-1])
        except apiserver.StartError as error:
            sys.exit(f"error: {error}")
    for key, some in having.items():
        if some != releases:
            table[key] = table[key]._replace(releases=",".join(some))
    head = Row(NONE, NONE, ",".join(releases), "release")
    write(DATA / "kubernetes.tsv", Row._fields, [head, *table.values()])
    print(f"Kubernetes {', '.join(releases)}: {len(table)} rows")


if __name__ == "__main__":
    main()
