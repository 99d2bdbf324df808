"""The kinds and types of a running API server, and objects made to fit them."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import apiserver
from kubernetes_tables import api_version, type_name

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
# The server drops or forbids these in a new object.
NOT_CREATED = ("status", "ephemeralContainers")

Schema = dict[str, Any]
Route = tuple[tuple[str, str], ...]


class Kind(NamedTuple):
    """A kind that can be created, and where."""

    api_version: str
    kind: str
    path: str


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

    def routes(self, root: str, avoiding: tuple[str, ...] = ()) -> dict[str, Route]:
        """The shortest way to each type below `root`."""
        found: dict[str, Route] = {root: ()}
        queue = deque([root])
        while queue:
            owner = queue.popleft()
            for field, shape in self.fields(owner).items():
                inner = innermost(shape)
                if not (inner in SAMPLES or inner in found or field in avoiding):
                    found[inner] = (*found[owner], (owner, field))
                    queue.append(inner)
        return found

    def edges(self, root: str) -> Iterator[tuple[str, Route]]:
        """A way to each type from each field that holds it, if a new object can have that."""
        yield root, ()
        for owner, route in self.routes(root, NOT_CREATED).items():
            for field, shape in self.fields(owner).items():
                if innermost(shape) not in SAMPLES and field not in NOT_CREATED:
                    yield innermost(shape), (*route, (owner, field))

    def enclose(self, kind: Kind, route: Route, value: dict[str, object]) -> object:
        """An object of `kind` that has `value` at the end of `route`."""
        for owner, field in reversed(route):
            shape = self.fields(owner)[field]
            value = self.sample(owner) | {field: wrapped(shape, value)}
        metadata = value.get("metadata")
        named = {"name": "a"} | (metadata if isinstance(metadata, dict) else {})
        identity = {"apiVersion": kind.api_version, "kind": kind.kind}
        return value | identity | {"metadata": named}
