#!/usr/bin/env python3
"""Regenerates the tables of current Kubernetes' merge keys and scopes.

Starts an API server (see apiserver.py for what must be on PATH) with every API version
and feature switched on, and reads its OpenAPI and discovery documents.
"""

import argparse
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import apiserver

DATA = Path(__file__).resolve().parent.parent / "crates/core/data"
EVERYTHING = [
    "--runtime-config=api/all=true",
    "--feature-gates=AllAlpha=true,AllBeta=true",
]
NONE = "-"

Schema = dict[str, Any]


class Edge(NamedTuple):
    """A row of the merge keys: from a kind to its type, or from a type to a field's."""

    owner: str
    field: str
    shape: str
    child: str
    strategy: str = NONE
    keys: str = NONE
    api_server_key: str = NONE


class Scope(NamedTuple):
    """A row of the scopes."""

    api_version: str
    kind: str
    scope: str


def api_version(group: str, version: str) -> str:
    return f"{group}/{version}" if group else version


def type_name(definition: str) -> str:
    """`core.v1.PodSpec` for `io.k8s.api.core.v1.PodSpec`, or for a `$ref` to it."""
    return ".".join(definition.split(".")[-3:])


def field_edge(owner: str, field: str, schema: Schema) -> Edge:
    is_list = schema.get("type") == "array"
    shape, value = ("list", schema["items"]) if is_list else ("object", schema)
    child = type_name(value["$ref"]) if "$ref" in value else NONE
    strategy = schema.get("x-kubernetes-patch-strategy", NONE)
    if not is_list or "merge" not in strategy.split(","):
        # A list that is replaced is taken verbatim, so nothing below it counts.
        return Edge(owner, field, shape, NONE if is_list else child, strategy)
    key = schema.get("x-kubernetes-patch-merge-key", NONE)
    map_keys = schema.get("x-kubernetes-list-map-keys", [])
    keys = ",".join(map_keys) if len(map_keys) > 1 else key
    child = child if "$ref" in value else "scalar"
    return Edge(owner, field, shape, child, strategy, keys, key)


def pruned(edges: list[Edge]) -> Iterator[Edge]:
    """The edges that have a patch strategy, or lead to one."""
    leading = {edge.owner for edge in edges if edge.strategy != NONE}
    while more := {edge.owner for edge in edges if edge.child in leading} - leading:
        leading |= more
    for edge in edges:
        if edge.child in leading or edge.child == "scalar":
            yield edge
        elif edge.strategy != NONE:
            yield edge._replace(child=NONE)


def reachable(edges: list[Edge], roots: set[str]) -> list[Edge]:
    while more := {edge.child for edge in edges if edge.owner in roots} - roots:
        roots = roots | more
    return [edge for edge in edges if edge.owner in roots]


def merge_keys(definitions: dict[str, Schema], served: set[Scope]) -> list[Edge]:
    roots = {
        (api_version(gvk["group"], gvk["version"]), gvk["kind"]): type_name(name)
        for name, schema in definitions.items()
        for gvk in schema.get("x-kubernetes-group-version-kind", [])
    }
    kinds = {Edge(v, kind, "kind", roots[v, kind]) for v, kind, _ in served}
    fields = [
        field_edge(type_name(name), field, value)
        for name, schema in definitions.items()
        for field, value in schema.get("properties", {}).items()
    ]
    fields = reachable(list(pruned(fields)), {kind.child for kind in kinds})
    return sorted(kinds) + sorted(fields)


def scopes(server: apiserver.ApiServer) -> Iterator[Scope]:
    """Every served kind, with those of subresources, such as Scale."""
    paths = [f"/api/{version}" for version in server.get("/api")["versions"]] + [
        f"/apis/{version['groupVersion']}"
        for group in server.get("/apis")["groups"]
        for version in group["versions"]
    ]
    for listing in map(server.get, paths):
        for resource in listing["resources"]:
            # `pods/exec` and its like take query options, not objects.
            if resource["kind"].endswith("Options"):
                continue
            version = listing["groupVersion"]
            if "version" in resource:
                version = api_version(resource.get("group", ""), resource["version"])
            scope = "namespaced" if resource["namespaced"] else "cluster"
            yield Scope(version, resource["kind"], scope)


def write(path: Path, header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> None:
    """The rows are sorted, so that a new release changes few lines."""
    lines = ["\t".join(row) + "\n" for row in [header, *sorted(rows)]]
    path.write_text("".join(lines))


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    try:
        with apiserver.running(EVERYTHING) as server:
            release = server.get("/version")["gitVersion"]
            served = set(scopes(server))
            edges = merge_keys(server.get("/openapi/v2")["definitions"], served)
    except apiserver.StartError as error:
        sys.exit(f"error: {error}")
    write(DATA / "merge-keys-current.tsv", Edge._fields, edges)
    write(DATA / "scopes-current.tsv", Scope._fields, sorted(served))
    print(f"Kubernetes {release}: {len(served)} kinds, {len(edges)} rows of merge keys")


if __name__ == "__main__":
    main()
