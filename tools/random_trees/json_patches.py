"""JSON patches, made to fit the objects that they change."""

from copy import deepcopy
from typing import Any

from . import values
from .dice import Dice, Map
from .layer import Known, Layer
from .merge_patches import REFERENCES
from .values import Path
from .writer import as_json, as_yaml


def _pointer(path: Path) -> str:
    return "".join("/" + str(s).replace("~", "~0").replace("/", "~1") for s in path)


def _on_metadata(dice: Dice, known: Known) -> Map:
    if dice.chance(0.3):
        known.metadata["name"] += "-x"
        return {
            "op": "replace",
            "path": "/metadata/name",
            "value": known.metadata["name"],
        }
    if dice.chance(0.5):
        path = _pointer(("metadata", "annotations", dice.pick(*values.NOTE_KEYS)))
        if known.metadata.get("annotations") or dice.chance(0.3):
            return {"op": "add", "path": path, "value": values.scalar(dice)}
    key = dice.pick("labels", "labels", "annotations", "namespace")
    value = dice.pick(*values.NAMESPACES) if key == "namespace" else values.labels(dice)
    known.metadata[key] = deepcopy(value)
    return {"op": "add", "path": f"/metadata/{key}", "value": value}


def _insertion(dice: Dice, path: Path, items: list[Any]) -> Map:
    value = deepcopy(dice.pick(*items)) if items else {"name": "new"}
    if isinstance(value, dict) and "name" in value and dice.chance(0.7):
        value["name"] = "added"
    index = dice.count(0, len(items))
    items.insert(index, deepcopy(value))
    step = "-" if index == len(items) - 1 and dice.chance(0.8) else index
    return {"op": "add", "path": _pointer((*path, step)), "value": value}


def _operation(dice: Dice, known: Known) -> Map:
    places = [
        (path, value)
        for path, value in values.walk(known.body)
        if len(path) > 1 and path[-1] not in REFERENCES and value is not None
    ]
    if not places or dice.chance(0.2):
        return _on_metadata(dice, known)
    path, old = dice.pick(*places)
    parent, pointer = values.at(known.body, path[:-1]), _pointer(path)
    if isinstance(parent, list) and dice.chance(0.1):
        pointer = _pointer((*path[:-1], int(path[-1]) - len(parent)))
    if dice.chance(0.2):
        del parent[path[-1]]
        return {"op": "remove", "path": pointer}
    if isinstance(parent, dict) and path[0] != "metadata" and dice.chance(0.15):
        op = dice.pick("copy", "move")
        if op == "move":
            del parent[path[-1]]
        return {"op": op, "from": pointer, "path": _pointer((*path[:-1], op))}
    if isinstance(old, list):
        return _insertion(dice, path, old)
    if isinstance(old, dict):
        key = dice.pick(*values.KEYS)
        old[key] = values.data(dice, 1 if dice.chance(0.3) else 0)
        steps = ("absent", key) if dice.dare(0.1) else (key,)
        op = dice.pick("add", "add", "replace")
        return {
            "op": op,
            "path": pointer + _pointer(steps),
            "value": deepcopy(old[key]),
        }
    if old in values.WORDS and dice.chance(0.2):
        return {"op": "test", "path": pointer, "value": old}
    parent[path[-1]] = values.scalar(dice)
    return {"op": "replace", "path": pointer, "value": parent[path[-1]]}


def entry(layer: Layer) -> Map:
    """An entry of `patches` or `patchesJson6902`."""
    dice, known = layer.dice, layer.any_object()
    target = layer.exact(known)
    operations = [_operation(dice, known) for _ in dice.times(1, 3)]
    text = as_yaml(dice, operations)
    if dice.chance(0.2) or (text.startswith("[") and not dice.dare(0.5)):
        text = as_json(dice, operations)
    if dice.chance(0.4):
        return {"target": target, "path": layer.file("operations", "yaml", text)}
    return {"target": target, "patch": text}
