"""Replacements and vars."""

from typing import Any

from . import values
from .dice import Dice, Map
from .layer import Known, Layer
from .merge_patches import REFERENCES
from .values import Embedded, Path


def _field_path(dice: Dice, root: Any, path: Path, is_target: bool) -> str:
    steps = []
    for step in path:
        child = root[step]
        if isinstance(step, str):
            escaped = dice.pick(f"[{step}]", step.replace(".", "\\."))
            steps.append(escaped if "." in step else step)
        elif isinstance(child, dict) and child.get("name") and dice.chance(0.7):
            steps.append(f"[name={child['name']}]")
        elif child in values.WORDS[:4] and dice.chance(0.5):
            steps.append(f"[={child}]")
        elif dice.chance(0.2) and (is_target or step == len(root) - 1):
            steps.append("*" if is_target else "-")
        else:
            steps.append(str(step))
        root = child
    return ".".join(steps)


def _source(layer: Layer) -> tuple[Map, Any]:
    dice, known = layer.dice, layer.any_object()
    source = layer.exact(known)
    if dice.chance(0.2):
        return source, known.first_name
    places = [place for place in values.walk(known.body) if place[1]]
    if dice.chance(0.85):
        places = [place for place in places if values.is_scalar(place[1])]
    path, value = dice.pick(*places)
    source["fieldPath"] = _field_path(dice, known.body, path, is_target=False)
    if isinstance(value, str) and dice.chance(0.25):
        delimiter = dice.pick(":", "/", ".", ",")
        index = dice.count(0, value.count(delimiter))
        source["options"] = {"delimiter": delimiter, "index": index}
    return source, value


def _new_field(dice: Dice, known: Known, value: Any) -> str:
    paths = ["spec.made.here", "made.0.here", "made.[name=new].value"]
    if values.is_scalar(value):
        paths += ["metadata.annotations.[example.com/copy]", "metadata.labels.copy"]
    for path, old in values.walk(known.body):
        if path[-1] == "containers" and isinstance(old, list) and old:
            inside = _field_path(dice, known.body, (*path, 0), is_target=True)
            paths += [f"{inside}.env.[name={dice.pick('LOG', 'NEW')}].value"] * 3
    return dice.pick(*paths)


def _old_fields(dice: Dice, root: Any, value: Any) -> list[tuple[Path, Any]]:
    """The places that can take `value`."""

    def fits(old: Any) -> bool:
        if not values.is_scalar(value):
            return type(old) is type(value)
        return isinstance(old, str | Embedded) or type(old) is type(value)

    return [
        (path, old)
        for path, old in values.walk(root)
        if len(path) > 1 and (fits(old) or dice.dare(0.2))
        if path[0] != "metadata" or len(path) > 2
        if path[-1] == "image" or path[-1] not in REFERENCES
        if values.is_scalar(value) or path[-1] in values.KEYS
    ]


def _target(layer: Layer, value: Any) -> Map:
    dice, known = layer.dice, layer.any_object()
    places = _old_fields(dice, known.body, value)
    if not places or dice.chance(0.3):
        target = {
            "select": layer.loose(known) if dice.chance(0.5) else layer.exact(known),
            "fieldPaths": [_new_field(dice, known, value)],
            "options": {"create": True},
        }
        reject = dice.pick(layer.loose(known), layer.exact(layer.any_object()))
        return target | dice.maybe(0.3, reject=[reject])
    strings = [place for place in places if isinstance(place[1], Embedded)]
    paths, options = [], dice.maybe(0.15, create=True)
    for path, old in dice.some(strings if strings and dice.chance(0.8) else places, 2):
        paths.append(_field_path(dice, known.body, path, is_target=True))
        if isinstance(old, Embedded):
            inner, _ = dice.pick(
                *_old_fields(dice, old.data, "") or [(("server",), "")]
            )
            paths[-1] += "." + _field_path(dice, old.data, inner, is_target=True)
    if values.is_scalar(value) and (dice.dare(0.3) if strings else dice.chance(0.35)):
        options |= {"delimiter": dice.pick(":", "/", "."), "index": dice.count(-1, 3)}
    target = {"select": layer.exact(known), "fieldPaths": paths}
    return target | ({"options": options} if options else {})


def replacement(layer: Layer) -> Map:
    source, value = _source(layer)
    origin: Map = {"source": source}
    if layer.dice.chance(0.1):
        value = values.text(layer.dice)
        origin = {"sourceValue": value}
    return origin | {"targets": [_target(layer, value) for _ in layer.dice.times(1, 2)]}


def add_var(layer: Layer) -> None:
    dice, known = layer.dice, layer.any_object()
    name = dice.pick("HOST", "PORT")
    if not layer.tree.claim("var", name):
        return
    reference = {"apiVersion": known.body["apiVersion"], "kind": known.kind}
    var: Map = {"name": name, "objref": reference | {"name": layer.name_of(known)}}
    paths = [
        "".join(f"[{s}]" if isinstance(s, int) else f".{s}" for s in path)[1:]
        for path, value in values.walk(known.body)
        if values.is_scalar(value) and all(str(step).isalnum() for step in path)
    ]
    layer.add("vars", var | dice.maybe(0.6, fieldref={"fieldPath": dice.pick(*paths)}))
