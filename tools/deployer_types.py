#!/usr/bin/env python3
"""Regenerates the types of Flux's and Argo CD's kinds, which krustomize has built in.

It takes files of their CustomResourceDefinitions, of which the first to define a version
counts. Only the names, types and limits of the fields are kept, and each type once.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

TABLE = Path(__file__).resolve().parent.parent / "crates/core/data/deployers.yaml"
HEAD = "# The types of Flux's and Argo CD's kinds. `tools/deployer_types.py` writes this file."
KEPT = {
    *("type", "required", "enum", "default", "nullable", "pattern", "format"),
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"),
    *("x-kubernetes-preserve-unknown-fields", "x-kubernetes-int-or-string"),
}

Schema = dict[str, Any]


class Table:
    """The kinds, and the types that they share."""

    def __init__(self) -> None:
        self.kinds: dict[str, Schema] = {}
        self.names: dict[str, str] = {}

    def add(self, crd: Schema) -> None:
        group, kind = crd["spec"]["group"], crd["spec"]["names"]["kind"]
        for version in crd["spec"]["versions"]:
            key = f"{group}/{version['name']}/{kind}"
            if key not in self.kinds:
                schema = version["schema"]["openAPIV3Schema"]
                schema["properties"]["status"] = {}
                self.kinds[key] = self.reduced(schema, kind)

    def reduced(self, schema: Schema, name: str) -> Schema:
        kept = {key: value for key, value in schema.items() if key in KEPT}
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                kept[key] = self.reduced(schema[key], name)
        if "properties" not in schema:
            return kept
        fields = schema["properties"].items()
        kept["properties"] = {key: self.reduced(value, key) for key, value in fields}
        text = compact(kept)
        if text not in self.names:
            same = sum(known.split("-")[0] == name for known in self.names.values())
            self.names[text] = f"{name}-{same + 1}" if same else name
        return {"$ref": f"#/types/{self.names[text]}"}

    def lines(self) -> Iterator[str]:
        yield from (HEAD, "kinds:")
        yield from (f"  {key}: {compact(it)}" for key, it in sorted(self.kinds.items()))
        yield "types:"
        yield from sorted(f"  {name}: {text}" for text, name in self.names.items())


def compact(schema: Schema) -> str:
    return json.dumps(schema, sort_keys=True, separators=(",", ":"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    table = Table()
    for file in parser.parse_args().files:
        for crd in yaml.load_all(file.read_text(), yaml.CSafeLoader):
            if crd:
                table.add(crd)
    TABLE.write_text("".join(f"{line}\n" for line in table.lines()))
    print(f"{len(table.kinds)} kinds, {len(table.names)} types")


if __name__ == "__main__":
    main()
