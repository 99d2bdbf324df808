"""Strategic merge patches, made to fit the objects that they change."""

from copy import deepcopy
from typing import Any

from . import pods, values
from .dice import Dice, Map
from .layer import Known, Layer
from .writer import as_yaml

MERGE_KEYS = ("containerPort", "port", "mountPath", "topologyKey", "name")
SECOND_KEYS = ("protocol", "whenUnsatisfiable")
MERGED = {*pods.ITEMS, "webhooks"} - {"schedulingGates"}
# Other steps expect names and text here, not any value.
REFERENCES = ("name", "namespace", "kind", "apiVersion", "image", "reference")


class _Patcher:
    """Makes a patch, and notes in the object's model what it adds and removes."""

    def __init__(self, dice: Dice, has_schema: bool) -> None:
        self.dice = dice
        self.has_schema = has_schema

    def map(self, old: Map, keep: tuple[str, ...] = ()) -> Map:
        dice, patch = self.dice, Map()
        keys = [key for key in old if key not in keep]
        nested = [key for key in keys if isinstance(old[key], dict | list)]
        for key in dict.fromkeys(dice.some(nested, 2) + dice.some(keys, 1)):
            if key not in (*REFERENCES, "spec", "template") and dice.chance(0.1):
                is_map = isinstance(old.pop(key), dict)
                directive = dice.chance(0.4) if is_map else dice.dare(0.3)
                patch[key] = {"$patch": "delete"} if directive else None
            else:
                patch[key] = self.value(old, key)
        if dice.chance(0.2):
            flat = dice.chance(0.5) or not nested
            key = dice.pick(*values.KEYS)
            if key not in old and key not in patch:
                patch[key] = values.scalar(dice) if flat else values.data(dice)
        if "containers" in old and dice.chance(0.3):
            field = dice.pick("volumes", "initContainers", "imagePullSecrets")
            patch.setdefault(field, pods.items(dice, field, 2))
        if "image" in old and dice.chance(0.3):
            patch.setdefault("env", pods.items(dice, "env"))
            patch.setdefault("ports", pods.items(dice, "containerPorts"))
        if dice.dare(0.02):
            patch["$retainKeys"] = list(patch)
            for key in set(keys) - set(patch):
                del old[key]
        return patch

    def value(self, parent: Map, key: str) -> Any:
        dice, old = self.dice, parent[key]
        if dice.dare(0.03):
            return values.data(dice)
        if isinstance(old, dict):
            if key != "manifest" and dice.chance(0.07):
                parent[key] = {k: old[k] for k in dice.some(list(old), 3)}
                return {"$patch": "replace", **deepcopy(parent[key])}
            return self.map(old, ("apiVersion", "kind"))
        if isinstance(old, list):
            if self.has_schema and key in MERGED and old:
                return self.merged_list(old, key)
            extra = [dice.pick("c", "z")] if all(map(values.is_scalar, old)) else []
            parent[key] = dice.shuffled(dice.some(old, 2) + extra)
            return deepcopy(parent[key])
        if key in REFERENCES:
            return values.image(dice) if key == "image" else old
        if old is None:
            return dice.pick(None, values.scalar(dice)) if key in values.KEYS else None
        parent[key] = values.name(dice) if key.endswith("Name") else values.scalar(dice)
        return parent[key]

    def merged_list(self, old: list[Any], field: str) -> list[Any]:
        dice = self.dice
        items = [item for item in old if isinstance(item, dict)]
        if field == "ports" and any("containerPort" in item for item in items):
            field = "containerPorts"
        patch = [self.item(old, item) for item in dice.some(items, 2)]
        if field in pods.ITEMS and dice.chance(0.4):
            patch += pods.items(dice, field, 2)
        if dice.chance(0.06):
            old.clear()
            whole = {"$patch": dice.pick("replace", "replace", "delete")}
            patch = [item for item in patch if "$patch" not in item] + [whole]
        return dice.shuffled(patch) if dice.chance(0.97) else []

    def item(self, items: list[Any], old: Map) -> Map:
        dice = self.dice
        keys = [key for key in MERGE_KEYS if key in old][:1]
        keys += [key for key in SECOND_KEYS if key in old and dice.chance(0.7)]
        identity = {key: old[key] for key in keys if not dice.dare(0.03)}
        if dice.chance(0.2):
            items[:] = [item for item in items if item is not old]
            return identity | {"$patch": "delete"}
        patch = identity | self.map(old, (*keys, *SECOND_KEYS))
        return patch | dice.maybe(0.04, **{"$patch": dice.pick("replace", "merge")})


def _metadata(dice: Dice, known: Known) -> Map:
    metadata = dice.maybe(
        0.3, labels=values.labels(dice), annotations=values.annotations(dice)
    )
    for key, pairs in list(metadata.items()):
        if dice.odd(0.2):
            pairs[dice.pick(*pairs)] = values.scalar(dice)
        if dice.chance(0.05):
            known.metadata.pop(key, None)
            metadata[key] = dice.pick(
                None, {}, pairs | {"$patch": "replace"}, dict.fromkeys(pairs)
            )
    return metadata | dice.maybe(
        0.1, finalizers=dice.some(("c", "z", "example.com/b"), 2)
    )


def patch_for(layer: Layer, known: Known) -> Map:
    """A patch that names its object, and so needs no target."""
    dice, body = layer.dice, known.body
    metadata = layer.identity(known)
    head: Map = {
        "apiVersion": body["apiVersion"],
        "kind": known.kind,
        "metadata": metadata,
    }
    if len(layer.objects) > 1 and dice.chance(0.05):
        layer.objects.remove(known)
        return head | {"$patch": "delete"}
    metadata |= _metadata(dice, known)
    group = known.gvk().get("group", "")
    has_schema = group in ("", "apps", "batch") or group.endswith(".k8s.io")
    patcher = _Patcher(dice, has_schema or dice.dare(0.3))
    patch = head | patcher.map(body, tuple(head))
    return patch | dice.maybe(0.02, **{"$patch": "replace"})


def delivered(layer: Layer, *documents: Any) -> Map:
    """The field that holds a patch, inline or in a file."""
    if layer.dice.chance(0.5):
        return {"path": layer.save("patch", *documents)}
    return {"patch": "---\n".join(as_yaml(layer.dice, d) for d in documents)}


def entry(layer: Layer) -> Map:
    """An entry of `patches`."""
    dice, known = layer.dice, layer.any_object()
    if dice.chance(0.5):
        chosen = dice.some(layer.objects, dice.pick(1, 1, 2))
        return delivered(layer, *(patch_for(layer, each) for each in chosen))
    if dice.chance(0.3):
        metadata = {"name": "any", **_metadata(dice, known)}
        patch: Map = {"apiVersion": "v1", "kind": "Any", "metadata": metadata}
        return delivered(layer, patch) | {"target": layer.loose(known)}
    target = layer.exact(known)
    patch = patch_for(layer, known)
    fields = {"target": target}
    if dice.chance(0.3):
        patch["metadata"] = Map(patch["metadata"], name=known.first_name + "-new")
        if dice.chance(0.4):
            known.metadata["name"] = known.first_name + "-new"
            fields["options"] = {"allowNameChange": True}
    elif known.kind == "Deployment" and dice.chance(0.1):
        patch["kind"] = known.body["kind"] = "ReplicaSet"
        fields["options"] = {"allowKindChange": True}
    return delivered(layer, patch) | fields
