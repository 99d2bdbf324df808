"""ConfigMap and Secret generators, with their env files and data files."""

from . import values
from .dice import Dice, Map
from .layer import Known, Layer
from .writer import embedded_text


def options(dice: Dice) -> Map:
    return dice.maybe(
        0.3,
        labels=values.labels(dice),
        annotations=values.annotations(dice),
        disableNameSuffixHash=dice.chance(0.7),
        immutable=dice.chance(0.7),
    )


def _env_file(dice: Dice) -> str:
    lines = []
    for key in dice.some(("HOST", "PORT", "DEBUG", "db.url", "x-y"), 4):
        value = values.text(dice).replace("\r", "").replace("\n", " ")
        odd = (f'{key}="{value}"', f"  {key}={value} ", f"{key}={value} # why", key)
        lines.append(dice.pick(*odd, f"{key}==") if dice.odd(0.3) else f"{key}={value}")
        if dice.chance(0.2):
            lines.append(dice.pick("", "# comment", "  # comment", "=nothing", "\t"))
    return "\n".join(lines) + "\n"


def _sources(layer: Layer) -> tuple[Map, Map]:
    """A generator's fields, and the part of its data that later steps may name."""
    dice = layer.dice
    data: Map = {key: values.text(dice) for key in dice.some(values.KEYS, 3)}
    quotes = (dice.pick("", "", "", '"', "'") for _ in data)
    literals = [
        f"{k}={q}{v}{q}" for (k, v), q in zip(data.items(), quotes, strict=True)
    ]
    fields: Map = dice.maybe(0.85, literals=literals)
    data = data if fields else {}
    if dice.chance(0.3):
        fields["envs"] = [layer.file("settings", "env", _env_file(dice))]
    if dice.chance(0.2):
        content = dice.pick(values.text(dice).encode(), b"\xff\x00", b"\xfe" * 70, b"")
        fields["files"] = [layer.file("data", "bin", content)]
    elif dice.chance(0.3):
        data["settings"] = values.embedded(dice)
        name = layer.file("settings", "txt", embedded_text(dice, data["settings"]))
        fields["files"] = [f"settings={name}"]
    return fields, data


def add(layer: Layer) -> None:
    dice = layer.dice
    kind = dice.pick("ConfigMap", "ConfigMap", "Secret")
    fields, data = _sources(layer)
    if kind == "Secret":
        fields |= dice.maybe(0.3, type=dice.pick("Opaque", "example.com/token"))
        data = dict.fromkeys(data, "aGk=")
    fields |= dice.maybe(0.3, options=options(dice))
    olds = [known for known in layer.objects if known.kind == kind]
    if olds and dice.chance(0.6):
        old = dice.pick(*olds)
        metadata = layer.identity(old)
        fields["behavior"] = dice.pick("merge", "merge", "replace")
        old.body = {"apiVersion": "v1", "kind": kind, "metadata": old.metadata}
        old.body |= {"data": data} if data else {}
    else:
        metadata = {"name": values.name(dice)}
        metadata |= dice.maybe(0.2, namespace=dice.pick(*values.NAMESPACES))
        if not layer.tree.claim(kind, metadata["name"]):
            return
        fields |= dice.maybe(0.05, behavior="create")
        body = {"apiVersion": "v1", "kind": kind, "metadata": dict(metadata)}
        body |= {"data": data} if data else {}
        layer.objects.append(Known(body, metadata["name"]))
    if dice.chance(0.12):
        layer.builtin("generators", f"{kind}Generator", fields | {"metadata": metadata})
    else:
        layer.add(f"{kind[0].lower()}{kind[1:]}Generator", metadata | fields)
