"""Lays out a tree: bases, overlays, components, and bases that are used twice."""

from copy import deepcopy

from . import generators, objects, replacements, transformers, values
from .dice import Dice, Map
from .layer import Known, Layer, Tree
from .writer import as_json, as_yaml

TOP = "top"
BUILD_METADATA = ("originAnnotations", "transformerAnnotations", "managedByLabel")


def generate(seed: str) -> dict[str, bytes]:
    """The files of the tree that `seed` stands for. Its top directory is `TOP`."""
    dice = Dice(seed)
    tree = Tree(dice, dice.pick(*objects.THEMES), has_merge_patches=dice.chance(0.45))
    top = _kustomization(tree, TOP, depth=dice.pick(0, 0, 1, 1, 1, 2))
    top.fields |= dice.maybe(
        0.12,
        sortOptions=_sort_options(tree),
        buildMetadata=dice.some(BUILD_METADATA, 3),
    )
    _finish(top)
    return tree.files


def _sort_options(tree: Tree) -> Map:
    dice = tree.dice
    kinds = dice.some(list(dict.fromkeys(tree.kinds)), 4)
    ends = dice.maybe(0.8, orderFirst=kinds[::2], orderLast=kinds[1::2])
    legacy = {"order": "legacy"} | dice.maybe(0.7, legacySortOptions=ends)
    return dice.pick({"order": "fifo"}, legacy)


def _kustomization(tree: Tree, directory: str, depth: int) -> Layer:
    dice, layer = tree.dice, Layer(tree, directory, [])
    if depth > 0 and dice.chance(0.2):
        _add_shared_base(layer, depth - 1)
    elif depth > 0:
        for number in dice.times(1, dice.pick(1, 1, 2)):
            base = _kustomization(tree, f"{directory}-{number}", depth - 1)
            _finish(base)
            layer.objects += base.objects
            layer.add(
                "bases" if dice.chance(0.1) else "resources", f"../{base.directory}"
            )
    if depth == 0 or dice.chance(0.4):
        _add_resources(layer, most=2 if depth else 4)
    _add_steps(layer, has_component=dice.chance(0.15))
    return layer


def _add_shared_base(layer: Layer, depth: int) -> None:
    dice = layer.dice
    base = _kustomization(layer.tree, f"{layer.directory}-shared", depth)
    _finish(base)
    is_scoped = all(known.kind not in objects.CLUSTER_SCOPED for known in base.objects)
    is_fixed = ("Namespace", "APIService", "CustomResourceDefinition")
    once = any(known.kind in is_fixed for known in base.objects) or any(
        kind == "var" for kind, _ in layer.tree.taken
    )
    key = dice.pick(
        "namePrefix", "nameSuffix", "namespace" if is_scoped else "namePrefix"
    )
    for side in ("dev",) if once else ("dev", "prod"):
        user = Layer(layer.tree, f"{layer.directory}-{side}", deepcopy(base.objects))
        user.fields = {"resources": [f"../{base.directory}"], key: side}
        for known in user.objects:
            if key == "namespace":
                known.move(side)
            else:
                known.affix(*((side, "") if key == "namePrefix" else ("", side)))
        _finish(user)
        layer.objects += user.objects
        layer.add("resources", f"../{user.directory}")


def _add_resources(layer: Layer, most: int) -> None:
    dice, tree = layer.dice, layer.tree
    bodies = []
    for _ in dice.times(max(most // 2, 1), most):
        body = objects.make(dice, dice.pick(*tree.kinds))
        while not tree.claim(body["kind"], body["metadata"]["name"]):
            body["metadata"]["name"] += dice.pick("-b", "2")
        layer.objects.append(Known(deepcopy(body), body["metadata"]["name"]))
        bodies.append(body)
    while bodies:
        size = dice.count(1, len(bodies))
        documents, bodies = bodies[:size], bodies[size:]
        if dice.odd(0.1):
            kind, cut = dice.pick("List", "List", "WidgetList"), dice.count(1, size)
            wrapper = {"apiVersion": "v1", "kind": kind, "items": documents[:cut]}
            documents = [wrapper, *documents[cut:]]
        layer.add("resources", layer.save("objects", *documents))


def _add_steps(layer: Layer, has_component: bool) -> None:
    dice = layer.dice
    if dice.chance(0.3 if "Widget" in layer.tree.kinds else 0.05):
        transformers.add_configuration(layer)
    if dice.chance(0.35):
        for _ in dice.times(1, 2):
            generators.add(layer)
        layer.fields |= dice.maybe(0.25, generatorOptions=generators.options(dice))
    if has_component:
        _add_component(layer)
    transformers.add_fields(layer)
    for _ in dice.times(1, 2) if dice.chance(0.2) else ():
        transformers.add_config(layer)
    if dice.chance(0.08):
        replacements.add_var(layer)


def _add_component(parent: Layer) -> None:
    layer = Layer(parent.tree, f"{parent.directory}/component", parent.objects)
    if layer.dice.chance(0.4):
        _add_resources(layer, most=1)
    _add_steps(layer, has_component=layer.dice.chance(0.1))
    layer.fields.setdefault("resources", [])
    _finish(layer, "Component")
    parent.add("components", "component")


def _finish(layer: Layer, kind: str = "Kustomization") -> None:
    dice, fields = layer.dice, layer.fields
    if kind == "Component" or dice.chance(0.5):
        version = "v1alpha1" if kind == "Component" else "v1beta1"
        fields |= {"apiVersion": f"kustomize.config.k8s.io/{version}", "kind": kind}
    if dice.odd(0.05):
        fields.setdefault(dice.pick("patches", "images", "namespace", "labels"), None)
    fields = dict(dice.shuffled(list(fields.items())))
    text = as_json(dice, fields) if dice.odd(0.03) else as_yaml(dice, fields)
    if not text.startswith("{") and dice.odd(0.03):
        text = (
            f"namespace: {dice.pick(*values.NAMESPACES)}\n" * ("namespace" in fields)
            + text
        )
    names = ("kustomization.yaml",) * 18 + ("kustomization.yml", "Kustomization")
    layer.write(dice.pick(*names), text)
