"""One kustomization in the making, and what is known of its objects."""

from dataclasses import dataclass, field
from typing import Any

from . import values
from .dice import Dice, Map
from .objects import CLUSTER_SCOPED
from .writer import as_json, as_yaml


@dataclass(eq=False)
class Known:
    """An object, with roughly the content that it has by now."""

    body: Map
    first_name: str

    @property
    def kind(self) -> str:
        return str(self.body["kind"])

    @property
    def metadata(self) -> Map:
        metadata: Map = self.body["metadata"]
        return metadata

    def gvk(self) -> Map:
        group, _, version = self.body["apiVersion"].rpartition("/")
        return ({"group": group} if group else {}) | {
            "version": version,
            "kind": self.kind,
        }

    def move(self, namespace: str) -> None:
        if self.kind == "Namespace":
            self.metadata["name"] = namespace
        elif self.kind not in CLUSTER_SCOPED:
            self.metadata["namespace"] = namespace

    def affix(self, prefix: str, suffix: str) -> None:
        if self.kind not in ("Namespace", "CustomResourceDefinition", "APIService"):
            self.metadata["name"] = prefix + self.metadata["name"] + suffix


@dataclass
class Tree:
    """What the layers of a tree share."""

    dice: Dice
    kinds: tuple[str, ...]
    # kustomize loads its schema for a merge patch, which takes ten times as long.
    has_merge_patches: bool
    files: dict[str, bytes] = field(default_factory=dict)
    taken: set[tuple[str, str]] = field(default_factory=set)

    def claim(self, kind: str, name: str) -> bool:
        """Whether the name was still free."""
        free = (kind, name) not in self.taken
        self.taken.add((kind, name))
        return free


class Layer:
    """A directory with a kustomization."""

    def __init__(self, tree: Tree, directory: str, objects: list[Known]) -> None:
        self.tree = tree
        self.dice = tree.dice
        self.directory = directory
        self.objects = objects
        self.fields: Map = {}

    def add(self, key: str, entry: Any) -> None:
        self.fields.setdefault(key, []).append(entry)

    def file(self, stem: str, extension: str, content: str | bytes) -> str:
        """Writes a file under a new name, and gives that."""
        name = f"{stem}{len(self.tree.files)}.{extension}"
        self.write(name, content)
        return name

    def write(self, name: str, content: str | bytes) -> None:
        if isinstance(content, str):
            if self.dice.odd(0.03):
                content = content.removesuffix("\n")
            if self.dice.odd(0.03):
                content = content.replace("\n", "\r\n")
            content = content.encode("utf-8-sig" if self.dice.odd(0.01) else "utf-8")
        self.tree.files[f"{self.directory}/{name}"] = content

    def stream(self, documents: list[Any]) -> str:
        dice = self.dice
        start = dice.pick("", "", "", "---\n", "# header\n\n", "# header\n---\n")
        parting = dice.pick("---\n", "---\n", "--- # next\n", "---\n# none\n---\n")
        text = parting.join(as_yaml(dice, document) for document in documents)
        return start + text + (dice.pick("---\n", "...\n") if dice.odd(0.05) else "")

    def save(self, stem: str, *documents: Any) -> str:
        if len(documents) == 1 and self.dice.chance(0.1):
            return self.file(stem, "json", as_json(self.dice, documents[0]))
        return self.file(stem, "yaml", self.stream(list(documents)))

    def builtin(self, key: str, kind: str, settings: Map) -> None:
        """Lists the config of a built-in plugin, inline or in a file."""
        metadata = {"name": f"step{len(self.fields.get(key, []))}"} | settings.get(
            "metadata", {}
        )
        config = {
            "apiVersion": "builtin",
            "kind": kind,
            **settings,
            "metadata": metadata,
        }
        inline = self.dice.chance(0.3)
        self.add(
            key, as_yaml(self.dice, config) if inline else self.save("config", config)
        )

    def any_object(self) -> Known:
        return self.dice.pick(*self.objects)

    def name_of(self, known: Known) -> str:
        """The object's first or current name, whichever tells it from the others."""
        twins = [
            o
            for o in self.objects
            if (o.kind, o.first_name) == (known.kind, known.first_name)
        ]
        if len(twins) == 1 and self.dice.chance(0.6):
            return known.first_name
        return str(known.metadata["name"])

    def identity(self, known: Known) -> Map:
        """The metadata by which a patch or a generator names the object."""
        if "namespace" in known.metadata:
            return {key: known.metadata[key] for key in ("name", "namespace")}
        return {"name": self.name_of(known)}

    def exact(self, known: Known) -> Map:
        """A selector for this object alone."""
        selector = {"kind": known.kind, "name": self.name_of(known)}
        if "namespace" in known.metadata:
            selector |= self.dice.maybe(0.2, namespace=known.metadata["namespace"])
        return selector | self.dice.maybe(0.3, **known.gvk())

    def loose(self, known: Known) -> Map:
        """A selector that may match the object, others, or none."""
        dice = self.dice
        key, value = dice.pick(*values.LABEL_KEYS), dice.pick("web", "db", "blue")
        query = dice.pick(
            *(f"{key}={value}", f"{key}!={value}", key, f"!{key}", f"{key} == {value}"),
            *(f"{key} in (web, v1)", f"{key} notin (db),!tier", "version>0"),
        )
        return dice.maybe(
            0.6, kind=dice.pick(known.kind, f"{known.kind}|Service")
        ) | dice.maybe(
            0.25,
            name=dice.pick(".*", "web.*", ".*b", "web|db", known.first_name),
            namespace=dice.pick(*values.NAMESPACES, "prod|dev"),
            labelSelector=query,
            annotationSelector=dice.pick("note", "!owner", "note!=alpha"),
        )
