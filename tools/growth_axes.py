"""Inputs for `bench_growth.py`. Each axis writes a tree of a given size, and returns the command to run in it."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from bench_trees import kustomization, write

Json = dict[str, object]
Writer = Callable[[Path, int], list[str]]


class Axis(NamedTuple):
    what: str
    # The smaller of the two sizes.
    size: int
    write: Writer


AXES: dict[str, Axis] = {}


def axis(what: str, size: int) -> Callable[[Writer], Writer]:
    def register(writer: Writer) -> Writer:
        AXES[writer.__name__] = Axis(what, size, writer)
        return writer

    return register


def names(count: int, stem: str = "app") -> list[str]:
    return [f"{stem}{n:06}" for n in range(count)]


def manifest(path: Path, objects: Iterable[Json]) -> str:
    write(path, "\n---\n".join(json.dumps(one, indent=1) for one in objects))
    return path.name


def config_map(name: str, data: dict[str, str], **metadata: object) -> Json:
    metadata["name"] = name
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def deployment(name: str, namespace: str = "", **container: object) -> Json:
    metadata: Json = {"name": name, "labels": {"app": name}}
    if namespace:
        metadata["namespace"] = namespace
    pod = {"containers": [{"name": "main", **container}]}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": metadata,
        "spec": {"template": {"spec": pod}},
    }


def env(variables: Iterable[str], value: str = "a") -> list[Json]:
    return [{"name": name, "value": value} for name in variables]


def json_patch(operations: Iterable[Json], **target: str) -> Json:
    return {"patch": json.dumps(list(operations), indent=1), "target": target}


def merge_patch(patch: Json) -> Json:
    return {"patch": json.dumps(patch, indent=1)}


def build(root: Path, objects: Iterable[Json], **fields: object) -> list[str]:
    kustomization(root, resources=[manifest(root / "all.yaml", objects)], **fields)
    return ["build", "."]


def replacement(select: Json, path: str, **target: object) -> Json:
    targets = [{"select": select, "fieldPaths": [path], **target}]
    return {"sourceValue": "b", "targets": targets}


SCALE: Json = {"op": "add", "path": "/spec/replicas", "value": 2}
ENV = "/spec/template/spec/containers/0/env"


@axis("`build`: layers that each add 40 objects and patch one", 95)
def layers(root: Path, count: int) -> list[str]:
    below: list[str] = []
    for layer in names(count, "layer"):
        own = names(40, f"{layer}-")
        objects = manifest(root / layer / "all.yaml", map(deployment, own))
        patch = json_patch([SCALE], name=own[0])
        kustomization(root / layer, resources=[objects, *below], patches=[patch])
        below = [f"../{layer}"]
    return ["build", layer]


@axis("`build`: components that each add an object and patch it", 500)
def components(root: Path, count: int) -> list[str]:
    for name in names(count):
        build(
            root / name,
            [deployment(name)],
            kind="Component",
            patches=[json_patch([SCALE], name=name)],
        )
    kustomization(root, components=names(count))
    return ["build", "."]


@axis("`build`: targets by kind and label", 2000)
def label_targets(root: Path, count: int) -> list[str]:
    patches = [
        json_patch([SCALE], kind="Deployment", labelSelector=f"app={name}")
        for name in names(count)
    ]
    return build(root, map(deployment, names(count)), patches=patches)


@axis("`build`: targets by label alone", 2000)
def bare_targets(root: Path, count: int) -> list[str]:
    patches = [
        json_patch([SCALE], labelSelector=f"app in ({name})") for name in names(count)
    ]
    return build(root, map(deployment, names(count)), patches=patches)


@axis("`build`: targets by one name in many namespaces", 2000)
def namespace_targets(root: Path, count: int) -> list[str]:
    patches = [json_patch([SCALE], name="web", namespace=name) for name in names(count)]
    return build(
        root, (deployment("web", name) for name in names(count)), patches=patches
    )


@axis("`build`: rejects", 2000)
def rejects(root: Path, count: int) -> list[str]:
    reject = [{"name": name} for name in names(count)[1:]]
    replacements = [
        replacement({"kind": "Deployment"}, "metadata.labels.app", reject=reject)
    ]
    return build(root, map(deployment, names(count)), replacements=replacements)


@axis("`build`: entries of `images`", 2000)
def images(root: Path, count: int) -> list[str]:
    objects = [deployment(name, image=f"example.com/{name}:1") for name in names(count)]
    entries = [{"name": f"example.com/{name}", "newTag": "2"} for name in names(count)]
    return build(root, objects, images=entries)


@axis("`build`: JSON patches that each add an item to one list", 2000)
def json_additions(root: Path, count: int) -> list[str]:
    operations: list[Json] = [
        {"op": "add", "path": f"{ENV}/-", "value": item} for item in env(names(count))
    ]
    patches = [json_patch([operation], name="web") for operation in operations]
    return build(root, [deployment("web", env=[])], patches=patches)


@axis("`build`: merge patches that each add an item to one list", 2000)
def merge_additions(root: Path, count: int) -> list[str]:
    patches = [merge_patch(deployment("web", env=[item])) for item in env(names(count))]
    return build(root, [deployment("web")], patches=patches)


@axis("`build`: merge patches that each add a key to one map", 2000)
def key_additions(root: Path, count: int) -> list[str]:
    patches = [merge_patch(config_map("web", {name: "a"})) for name in names(count)]
    return build(root, [config_map("web", {})], patches=patches)


@axis("`build`: JSON patch operations on one map", 5000)
def key_operations(root: Path, count: int) -> list[str]:
    operations: list[Json] = [
        {"op": "add", "path": f"/data/{name}", "value": "b"}
        for name in names(2 * count)
    ]
    web = config_map("web", dict.fromkeys(names(count), "a"))
    return build(root, [web], patches=[json_patch(operations, name="web")])


@axis("`build`: `[name=x]` operations on one list", 5000)
def selector_operations(root: Path, count: int) -> list[str]:
    paths = [f"{ENV}/[name={name}]" for name in names(count)]
    operations: list[Json] = [
        {"op": "replace", "path": f"{path}/value", "value": "b"} for path in paths
    ]
    operations += [{"op": "remove", "path": path} for path in paths[::2]]
    web = deployment("web", env=env(names(count)))
    return build(root, [web], patches=[json_patch(operations, name="web")])


@axis("`build`: `[name=x]` paths of replacements on one list", 2000)
def selector_paths(root: Path, count: int) -> list[str]:
    path = "spec.template.spec.containers.[name=main].env.[name={}].value"
    replacements = [
        replacement({"name": "web"}, path.format(name)) for name in names(count)
    ]
    return build(
        root, [deployment("web", env=env(names(count)))], replacements=replacements
    )


@axis("`build`: lists that one patch replaces in one object", 5000)
def replaced_lists(root: Path, count: int) -> list[str]:
    def widget(item: str) -> Json:
        spec = {name: [{"name": item}] for name in names(count)}
        return {
            "apiVersion": "example.com/v1",
            "kind": "Widget",
            "metadata": {"name": "web"},
            "spec": spec,
        }

    return build(root, [widget("a")], patches=[merge_patch(widget("b"))])


@axis("`build`: warnings about one file", 2000)
def warnings(root: Path, count: int) -> list[str]:
    write(root / "settings.env", "".join(f'{name}="a"\n' for name in names(count)))
    kustomization(
        root, configMapGenerator=[{"name": "settings", "envs": ["settings.env"]}]
    )
    return ["build", "."]


@axis("`explain`: keys of a patched map", 3000)
def explain_keys(root: Path, count: int) -> list[str]:
    keys = names(count)
    merge = config_map("web", {})
    merge["data"] = dict.fromkeys(keys[::3], "b") | dict.fromkeys(keys[1::3])
    removals: list[Json] = [
        {"op": "remove", "path": f"/data/{key}"} for key in keys[2::3]
    ]
    patches = [merge_patch(merge), json_patch(removals, name="web")]
    build(root, [config_map("web", dict.fromkeys(keys, "a"))], patches=patches)
    return ["explain", ".", "web"]


@axis("`explain`: items of a patched list", 2000)
def explain_items(root: Path, count: int) -> list[str]:
    deleted: list[Json] = [
        {"name": name, "$patch": "delete"} for name in names(count)[::2]
    ]
    items = env(reversed(names(count)[1::2]), "b") + deleted + env(names(count, "new"))
    patches = [merge_patch(deployment("web", env=items))]
    build(root, [deployment("web", env=env(names(count)))], patches=patches)
    return ["explain", ".", "web"]


@axis("`explain`: layers that each add 40 objects and patch one", 95)
def explain_layers(root: Path, count: int) -> list[str]:
    return ["explain", layers(root, count)[1]]


@axis("`explain`: objects on one line of JSON", 3000)
def explain_line(root: Path, count: int) -> list[str]:
    items = [config_map(name, {"city": "Zürich"}) for name in names(count)]
    write(
        root / "all.json",
        json.dumps({"apiVersion": "v1", "kind": "List", "items": items}),
    )
    kustomization(root, resources=["all.json"])
    return ["explain", "."]


def cluster(root: Path, variables: list[str], used: list[str]) -> None:
    """A Flux cluster that sets `variables`, and whose ConfigMap has a key for each that is `used`."""
    build(root / "app", [config_map("web", {name: f"${{{name}}}" for name in used})])
    spec = {
        "path": "./app",
        "interval": "1m",
        "prune": True,
        "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
        "postBuild": {"substitute": dict.fromkeys(variables, "a")},
    }
    app: Json = {
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "app", "namespace": "flux-system"},
        "spec": spec,
    }
    manifest(root / "cluster/app.yaml", [app])


@axis("`explain`: Flux variables", 2000)
def explain_variables(root: Path, count: int) -> list[str]:
    cluster(root, names(count), names(count))
    return ["explain", "cluster", "ConfigMap/web"]


@axis("`flux build`: unset variables beside as many set ones", 2000)
def unset_variables(root: Path, count: int) -> list[str]:
    cluster(root, names(count), names(count, "add"))
    return ["flux", "build", "--recursive", "cluster"]


@axis("`diff`: one generator name in many namespaces", 1000)
def diff_generators(root: Path, count: int) -> list[str]:
    source = [{"configMapRef": {"name": "settings"}}]
    objects = [deployment("web", name, envFrom=source) for name in names(count)]
    for side in ["old", "new"]:
        generators = [
            {"name": "settings", "namespace": name, "literals": [f"side={side}"]}
            for name in names(count)
        ]
        build(root / side, objects, configMapGenerator=generators)
    return ["diff", "old", "new"]


@axis("`edit set image`: entries of `images`", 3000)
def edit_images(root: Path, count: int) -> list[str]:
    entries = [
        f"- name: example.com/{name}\n  newTag: v1\n" for name in reversed(names(count))
    ]
    write(root / "kustomization.yaml", "images:\n" + "".join(entries))
    return ["edit", "set", "image", "example.com/web:v2"]
