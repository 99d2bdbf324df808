#!/usr/bin/env python3
"""Regenerates the table of Kubernetes' types that `krustomize check` validates against.

Starts an API server (see apiserver.py for what must be on PATH) with every API version
and feature switched on. Fields and types come from its OpenAPI documents. Those claim
more than the server enforces: a "required" field may have a default, or a valid zero.
So each required field and each enumeration is tried in a dry run, and is kept only if
the server refuses an object that breaks it.
"""

import argparse
import json
import re
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import apiserver
from kubernetes_tables import EVERYTHING, NONE, api_version, type_name, write

TABLE = Path(__file__).resolve().parent.parent / "crates/core/data/kubernetes.tsv"
# The types that have a JSON form of their own.
SPECIAL = {
    "api.resource.Quantity": "quantity",
    "util.intstr.IntOrString": "int-or-string",
    "meta.v1.Time": "string",
    "meta.v1.MicroTime": "string",
    "meta.v1.FieldsV1": "any",
    "pkg.runtime.RawExtension": "any",
}
SAMPLES: dict[str, object] = {
    "any": {},
    "boolean": True,
    "bytes": "YQ==",
    "int32": 1,
    "int64": 1,
    "int-or-string": 1,
    "number": 1,
    "quantity": 1,
    "string": "a",
}
LIST, MAP = "[]", "{}"
NOT_A_CHOICE = "Zz"

Schema = dict[str, Any]
Route = tuple[tuple[str, str], ...]


class Row(NamedTuple):
    """A field of a type, or with the rule `kind`, the type of an apiVersion's kind."""

    owner: str
    field: str
    shape: str
    rule: str = NONE
    choices: str = NONE


class Kind(NamedTuple):
    """A kind that can be created, and where."""

    api_version: str
    kind: str
    path: str


class Cause(NamedTuple):
    """One reason why the server refused an object."""

    field: str
    reason: str
    message: str


def kinds(server: apiserver.ApiServer) -> Iterator[Kind]:
    versions = [f"/api/{version}" for version in server.get("/api")["versions"]] + [
        f"/apis/{version['groupVersion']}"
        for group in server.get("/apis")["groups"]
        for version in group["versions"]
    ]
    for prefix in versions:
        listing = server.get(prefix)
        for resource in listing["resources"]:
            if "create" in resource["verbs"] and "/" not in resource["name"]:
                scope = "/namespaces/default" if resource["namespaced"] else ""
                path = f"{prefix}{scope}/{resource['name']}"
                yield Kind(listing["groupVersion"], resource["kind"], path)


def innermost(shape: str) -> str:
    return shape.lstrip(LIST + MAP)


def wrapped(shape: str, value: object) -> object:
    """`value` as the one item of the lists and maps that `shape` starts with."""
    if shape.startswith(LIST):
        return [wrapped(shape[2:], value)]
    return {"a": wrapped(shape[2:], value)} if shape.startswith(MAP) else value


class Types:
    """The server's OpenAPI definitions, and objects made to fit them."""

    def __init__(self, server: apiserver.ApiServer) -> None:
        self.definitions: dict[str, Schema] = {}
        for document in server.get("/openapi/v3")["paths"].values():
            components = server.get(document["serverRelativeURL"]).get("components", {})
            for name, schema in components.get("schemas", {}).items():
                self.definitions[type_name(name)] = schema
        self.roots = {
            (api_version(gvk["group"], gvk["version"]), gvk["kind"]): name
            for name, schema in self.definitions.items()
            for gvk in schema.get("x-kubernetes-group-version-kind", [])
        }

    def shape(self, schema: Schema) -> str:
        if reference := schema.get("allOf", [schema])[0].get("$ref"):
            name = type_name(reference)
            typed = "properties" in self.definitions[name]
            return SPECIAL.get(name, name if typed else "any")
        match schema["type"]:
            case "array":
                return LIST + self.shape(schema["items"])
            case "object":
                return MAP + self.shape(schema["additionalProperties"])
            case "integer":
                return str(schema["format"])
            case other:
                return "bytes" if schema.get("format") == "byte" else str(other)

    def fields(self, owner: str) -> dict[str, str]:
        properties = self.definitions[owner].get("properties", {})
        return {field: self.shape(schema) for field, schema in properties.items()}

    def choices(self, owner: str, field: str) -> list[str]:
        schema = self.definitions[owner]["properties"][field]
        return list(schema.get("items", schema).get("enum", []))

    def claimed(self, owner: str) -> set[str]:
        """The fields that may be required. No document says that a `spec` is."""
        spec = {"spec"} & self.fields(owner).keys()
        return spec | set(self.definitions[owner].get("required", []))

    def sample(self, owner: str) -> dict[str, object]:
        """A value of the type, with only the fields that may be required."""
        return {f: self.field_sample(owner, f) for f in sorted(self.claimed(owner))}

    def field_sample(self, owner: str, field: str) -> object:
        shape = self.fields(owner)[field]
        inner = innermost(shape)
        if inner not in SAMPLES:
            return wrapped(shape, self.sample(inner))
        return wrapped(shape, [*self.choices(owner, field), SAMPLES[inner]][0])

    def routes(self, root: str) -> dict[str, Route]:
        """The shortest way to each type below `root`."""
        found: dict[str, Route] = {root: ()}
        queue = deque([root])
        while queue:
            owner = queue.popleft()
            for field, shape in self.fields(owner).items():
                inner = innermost(shape)
                if inner not in SAMPLES and inner not in found:
                    found[inner] = (*found[owner], (owner, field))
                    queue.append(inner)
        return found

    def enclose(self, kind: Kind, route: Route, value: dict[str, object]) -> object:
        """An object of `kind` that has `value` at the end of `route`."""
        for owner, field in reversed(route):
            shape = self.fields(owner)[field]
            value = self.sample(owner) | {field: wrapped(shape, value)}
        metadata = value.get("metadata")
        named = {"name": "a"} | (metadata if isinstance(metadata, dict) else {})
        identity = {"apiVersion": kind.api_version, "kind": kind.kind}
        return value | identity | {"metadata": named}


class Trial:
    """Asks the server about one type, in each kind that holds it."""

    def __init__(self, server: apiserver.ApiServer, types: Types, owner: str) -> None:
        self.server, self.types, self.owner = server, types, owner
        self.places: list[tuple[Kind, Route]] = []

    def causes(self, kind: Kind, route: Route, value: dict[str, object]) -> set[Cause]:
        item = json.dumps(self.types.enclose(kind, route, value))
        status = self.server.refusal(kind.path, item)
        causes = (status or {}).get("details", {}).get("causes", [])
        return {Cause(*(c.get(key, "") for key in Cause._fields)) for c in causes}

    def is_required(self, field: str) -> bool:
        whole = self.types.sample(self.owner)
        without = {name: value for name, value in whole.items() if name != field}

        def gist(causes: set[Cause]) -> set[Cause]:
            # A message about an enclosing field may quote it whole, and so differ.
            return {
                cause if cause.field.endswith(field) else cause._replace(message="")
                for cause in causes
            }

        return field in whole and any(
            gist(self.causes(*place, without)) - gist(self.causes(*place, whole))
            for place in self.places
        )

    def choices(self, field: str) -> list[str]:
        declared = self.types.choices(self.owner, field)
        wrong = wrapped(self.types.fields(self.owner)[field], NOT_A_CHOICE)
        value = self.types.sample(self.owner) | {field: wrong}
        lists = [
            cause.message.partition("supported values:")[2]
            for place in (self.places if declared else [])
            for cause in self.causes(*place, value)
            if f'"{NOT_A_CHOICE}"' in cause.message
        ]
        named = re.findall(r'"([^"]*)"', " ".join(lists))
        return sorted({*declared, *named} - {""}) if named else []


def rows(server: apiserver.ApiServer) -> Iterator[Row]:
    types = Types(server)
    trials: dict[str, Trial] = {}
    for kind in sorted(kinds(server)):
        root = types.roots[kind.api_version, kind.kind]
        yield Row(kind.api_version, kind.kind, root, "kind")
        for owner, route in types.routes(root).items():
            trial = trials.setdefault(owner, Trial(server, types, owner))
            trial.places.append((kind, route))
    for owner, trial in sorted(trials.items()):
        for field, shape in sorted(types.fields(owner).items()):
            rule = "required" if trial.is_required(field) else NONE
            yield Row(owner, field, shape, rule, ",".join(trial.choices(field)) or NONE)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    try:
        with apiserver.running(EVERYTHING) as server:
            version = server.get("/version")
            release = f"{version['major']}.{version['minor']}"
            table = [Row(NONE, NONE, release, "release"), *rows(server)]
    except apiserver.StartError as error:
        sys.exit(f"error: {error}")
    write(TABLE, Row._fields, table)
    print(f"Kubernetes {release}: {len(table)} rows")


if __name__ == "__main__":
    main()
