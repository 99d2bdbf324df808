#!/usr/bin/env python3
"""Regenerates the table of the fields that Go leaves out when they are "", 0 or false.

Flux passes a built-in kind through its Go type, so it never sends such a value. OpenAPI
does not tell these fields from those whose zero counts, such as `replicas`, so they are
read from a checkout of k8s.io/api: they are the ones that have `omitempty` and are no
pointer.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

TABLE = (
    Path(__file__).resolve().parent.parent / "crates/controller/data/omitted-zeros.tsv"
)

STRUCT = re.compile(r"^type (\w+) struct \{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
FIELD = re.compile(r'^\t(?:\w+\s+)?(\S+)\s+`[^`]*json:"([^"]*)"', re.MULTILINE)
SCALAR = re.compile(r"^type (\w+) (?:string|bool|int\d*)\b", re.MULTILINE)
BUILT_IN = {"string", "bool", "int", "int32", "int64", "types.UID"}

Structs = dict[str, list[tuple[str, str]]]


def omitted(name: str, structs: Structs, scalars: set[str]) -> Iterator[str]:
    """The fields of a struct, and of those that it embeds, whose zero is left out."""
    for go_type, tag in structs.get(name, []):
        field, *options = tag.split(",")
        if not field:
            yield from omitted(go_type, structs, scalars)
        elif (
            "omitempty" in options
            and not go_type.startswith(("*", "[", "map["))
            and (go_type in BUILT_IN or go_type.rpartition(".")[2] in scalars)
        ):
            yield field


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a checkout of k8s.io/api")
    packages: dict[str, str] = {}
    for file in sorted(parser.parse_args().checkout.glob("*/v*/types*.go")):
        package = f"{file.parent.parent.name}.{file.parent.name}"
        packages[package] = packages.get(package, "") + file.read_text()
    scalars = {name for text in packages.values() for name in SCALAR.findall(text)}
    rows = []
    for package, text in packages.items():
        structs = {name: FIELD.findall(body) for name, body in STRUCT.findall(text)}
        for name in structs:
            fields = sorted(omitted(name, structs, scalars))
            if fields and not name.endswith(("Status", "Condition")):
                rows.append(f"{package}.{name}\t{' '.join(fields)}\n")
    TABLE.write_text("type\tfields\n" + "".join(sorted(rows)))


if __name__ == "__main__":
    main()
