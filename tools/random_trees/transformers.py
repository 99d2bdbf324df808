"""The transformers, as fields of a kustomization and as built-in configs."""

from . import json_patches, merge_patches, replacements, values
from .dice import Dice, Map
from .layer import Layer
from .writer import as_yaml

SCALED = ("Deployment", "StatefulSet")


def _image(dice: Dice) -> Map:
    entry = {"name": dice.pick(*values.IMAGES, "ngin.", ".*/app")} | dice.maybe(
        0.5,
        newName=dice.pick("example.com/mirror", "redis"),
        newTag=dice.pick("2.0", "latest", "1", "v3"),
    )
    suffix = {"tagSuffix": "-debug"} if dice.dare(0.3) else {}
    return entry | suffix | dice.maybe(0.2, digest=values.DIGEST.replace("24", "ff"))


def _replicas(layer: Layer) -> list[Map]:
    scaled = [known for known in layer.objects if known.kind in SCALED]
    return [
        {"name": layer.name_of(known), "count": layer.dice.count(0, 5)}
        for known in layer.dice.some(scaled, 1)
    ]


def _specs(dice: Dice, *paths: str) -> list[Map]:
    return [
        {"path": path}
        | dice.maybe(
            0.6, create=True, kind=dice.pick("Widget", "Rollout", "Deployment")
        )
        | dice.maybe(0.1, group=dice.pick("example.com", "apps"), version="v1")
        for path in dice.some(paths, 2)
    ]


def _labels(dice: Dice) -> Map:
    entry = {"pairs": values.labels(dice)}
    entry |= dice.maybe(0.35, includeSelectors=True, includeTemplates=dice.chance(0.9))
    return entry | dice.maybe(0.15, fields=_specs(dice, "spec/tags", "spec/pod/labels"))


def _patch(layer: Layer) -> Map:
    if layer.tree.has_merge_patches and layer.dice.chance(0.75):
        return merge_patches.entry(layer)
    return json_patches.entry(layer)


def _may_move(layer: Layer) -> bool:
    """Whether the objects still differ when they share a namespace."""
    ids = [
        (known.kind, "" if known.kind == "Namespace" else known.metadata["name"])
        for known in layer.objects
    ]
    return len(set(ids)) == len(ids)


def add_configuration(layer: Layer) -> None:
    dice = layer.dice
    references = [
        {
            "kind": kind,
            **dice.maybe(0.5, version="v1"),
            "fieldSpecs": [{"path": path} | dice.maybe(0.7, kind="Widget")],
        }
        for kind, path in (
            ("Secret", dice.pick("spec/secretRef", "spec/secretRef/name")),
            ("ConfigMap", "spec/configName"),
            ("ConfigMap", "spec/template/spec/volumes/configMap/name"),
        )
    ]
    tables = dice.maybe(0.7, nameReference=references) | dice.maybe(
        0.3,
        commonLabels=_specs(dice, "spec/tags", "spec/pod/labels"),
        templateLabels=_specs(dice, "spec/templateTags"),
        commonAnnotations=_specs(dice, "spec/notes"),
        namespace=_specs(dice, "spec/secretRef/namespace", "spec/home"),
        namePrefix=_specs(dice, "spec/configName"),
        nameSuffix=_specs(dice, "spec/configName"),
        images=[{"path": "spec/image", "kind": "Widget"}],
        replicas=[{"path": "spec/replicas", "kind": "Rollout", "create": True}],
        varReference=[{"path": dice.pick("data", "spec/url", "spec/containers/args")}],
    )
    layer.add("configurations", layer.save("fields", tables))


def add_fields(layer: Layer) -> None:
    """Adds transformers in the order in which they run, so the model keeps up."""
    dice, fields = layer.dice, layer.fields
    if layer.tree.has_merge_patches and dice.chance(0.15):
        for known in dice.some(layer.objects, 2):
            patch = merge_patches.patch_for(layer, known)
            text = (
                as_yaml(dice, patch) if dice.chance(0.3) else layer.save("patch", patch)
            )
            layer.add("patchesStrategicMerge", text)
    if dice.chance(0.6 if layer.tree.has_merge_patches else 0.25):
        fields["patches"] = [_patch(layer) for _ in dice.times(1, 2)]
    if dice.chance(0.3) and _may_move(layer):
        fields["namespace"] = dice.pick(*values.NAMESPACES)
        for known in layer.objects:
            known.move(fields["namespace"])
    affixes = dice.maybe(0.25, namePrefix=dice.pick("a-", "b-"), nameSuffix="-v2")
    fields |= affixes
    for known in layer.objects:
        known.affix(affixes.get("namePrefix", ""), affixes.get("nameSuffix", ""))
    fields |= dice.maybe(
        0.2,
        labels=[_labels(dice) for _ in dice.times(1, 2)],
        commonLabels=values.labels(dice),
        commonAnnotations=values.annotations(dice),
        images=[_image(dice) for _ in dice.times(1, 2)],
        replicas=_replicas(layer),
    )
    if dice.chance(0.07):
        layer.add("patchesJson6902", json_patches.entry(layer))
    for _ in dice.times(1, 2) if dice.chance(0.25) else ():
        entry = replacements.replacement(layer)
        if dice.chance(0.2):
            entry = {"path": layer.save("replacement", dice.pick(entry, [entry]))}
        layer.add("replacements", entry)


def _namespace_config(layer: Layer) -> Map:
    dice = layer.dice
    namespace = dice.pick(*values.NAMESPACES)
    config = {"metadata": {"namespace": namespace}} | dice.maybe(
        0.5,
        unsetOnly=True,
        setRoleBindingSubjects=dice.pick("defaultOnly", "allServiceAccounts", "none"),
        fieldSpecs=_specs(
            dice, "metadata/namespace", "spec/home", "subjects/namespace"
        ),
    )
    for known in layer.objects:
        if known.kind != "Namespace" and not (
            "unsetOnly" in config and "namespace" in known.metadata
        ):
            known.move(namespace)
    return config


def _affix_config(layer: Layer, *keys: str) -> Map:
    affixes = {key: {"prefix": "p-", "suffix": "-s"}[key] for key in keys}
    if layer.dice.chance(0.3):
        paths = ("spec/configName", "spec/serviceName", "metadata/labels/app")
        return affixes | {"fieldSpecs": _specs(layer.dice, *paths)}
    for known in layer.objects:
        known.affix(affixes.get("prefix", ""), affixes.get("suffix", ""))
    return affixes | {"fieldSpecs": [{"path": "metadata/name"}]}


def _config(layer: Layer) -> tuple[str, Map]:
    dice = layer.dice
    match dice.count(0, 10):
        case 0 if _may_move(layer):
            return "Namespace", _namespace_config(layer)
        case 1:
            keys = dice.pick(("prefix",), ("suffix",), ("prefix", "suffix"))
            return "".join(map(str.title, keys)), _affix_config(layer, *keys)
        case 2:
            paths = _specs(
                dice, "metadata/annotations", "spec/template/metadata/annotations"
            )
            notes = values.annotations(dice) | dice.maybe(0.3, port=8080)
            return "Annotations", {"annotations": notes, "fieldSpecs": paths}
        case 3:
            paths = [
                {
                    "path": dice.pick(
                        "spec/image", "spec/template/spec/containers[]/image"
                    )
                }
            ]
            return "ImageTag", {"imageTag": _image(dice)} | dice.maybe(
                0.5, fieldSpecs=paths
            )
        case 4 if replicas := _replicas(layer):
            paths = [{"path": "spec/replicas", "create": dice.chance(0.7)}]
            return "ReplicaCount", {"replica": replicas[0], "fieldSpecs": paths}
        case 5:
            return "Patch", _patch(layer)
        case 6:
            entry = json_patches.entry(layer)
            return "PatchJson6902", {
                "jsonOp" if k == "patch" else k: v for k, v in entry.items()
            }
        case 7 if layer.tree.has_merge_patches:
            patch = merge_patches.patch_for(layer, layer.any_object())
            if dice.chance(0.5):
                return "PatchStrategicMerge", {"patches": as_yaml(dice, patch)}
            return "PatchStrategicMerge", {"paths": [layer.save("patch", patch)]}
        case 8:
            return "Replacement", {"replacements": [replacements.replacement(layer)]}
        case 9:
            target: Map = {"selector": {"kind": layer.any_object().kind}}
            target["fieldPath"] = dice.pick("spec/added", "metadata/labels/added")
            return "ValueAdd", {
                "value": "added",
                "targets": [
                    target | dice.maybe(0.4, filePathPosition=dice.count(1, 3))
                ],
            }
        case _:
            paths = _specs(dice, "metadata/labels", "spec/template/metadata/labels")
            return "Label", {"labels": values.labels(dice), "fieldSpecs": paths}


def add_config(layer: Layer) -> None:
    kind, settings = _config(layer)
    layer.builtin("transformers", f"{kind}Transformer", settings)
