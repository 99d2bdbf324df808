#!/usr/bin/env python3
"""Compares the verdicts of `krustomize check` with those of a real API server.

Each distinct object of the builds below the given paths is created in a dry run (see
apiserver.py for what must be on PATH), and so are copies with a random mistake. Each
disagreement is printed. The status is 1 if `check` has an error for an object that the
server accepts, or catches less than 95% of what it refuses.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote

import apiserver
import yaml
from mutations import mutate
from server_types import kinds

CRD = "CustomResourceDefinition"
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
# These ask for other objects, which a dry run does not make.
NEEDY = "NamespaceLifecycle,Priority,RuntimeClass,PodSecurity"
FLAGS = ["--allow-privileged", f"--disable-admission-plugins={NEEDY}"]
# How long the server may take to serve a CustomResourceDefinition that it has stored.
SETTLE_SECONDS = 6
SHARE_NEEDED = 0.95


class Loader(yaml.CSafeLoader):
    """Reads a date, and a lone `=`, as the text that it is to Kubernetes."""


for tag in ("timestamp", "value"):
    Loader.add_constructor(f"tag:yaml.org,2002:{tag}", lambda _, node: node.value)


@dataclass(frozen=True)
class Case:
    """An object as JSON, where it is from, and its definition if it is of a custom kind."""

    text: str
    origin: str
    definition: str | None = None


class Product:
    """The krustomize under test."""

    def __init__(self, binary: str, scratch: Path) -> None:
        self.binary, self.scratch = binary, scratch

    def run(self, command: str, *args: str | Path) -> str:
        flags = ["--load-restrictor=LoadRestrictionsNone", "--quiet", "--offline"]
        line = [self.binary, command, *flags, *args]
        return subprocess.run(line, capture_output=True, text=True, check=False).stdout

    def builds(self, paths: list[str]) -> Iterator[tuple[str, list[str]]]:
        """The name of each build, and the text of each of its objects."""
        report = self.run("check", "--tool=kustomize", "--format=json", *paths)
        for build in json.loads(report)["builds"]:
            if build["objects"]:
                yield build["name"], self.run("build", build["name"]).split("\n---\n")

    def rebuilt(self, text: str) -> str | None:
        """What a build makes of the object `text`, since it mends some mistakes."""
        built = self.run("build", write_kustomization(self.scratch / "one", text))
        return as_json(built) if built and "\n---\n" not in built else None

    def errors(self, cases: list[Case], definitions: list[str]) -> dict[Case, str]:
        """The first error of each case that has one."""
        top = Path(tempfile.mkdtemp(dir=self.scratch))
        for number, case in enumerate(cases):
            write_kustomization(top / "cases" / str(number), case.text)
        (top / "crds.yaml").write_text("\n---\n".join(definitions))
        given = [f"--crd={top / 'crds.yaml'}"] if definitions else []
        flags = ["--tool=kustomize", "--format=json", *given]
        findings = json.loads(self.run("check", *flags, top / "cases"))["findings"]
        return {
            cases[int(Path(build).name)]: finding["message"]
            for finding in reversed(findings)
            # That warning says that the server accepts the object.
            if (finding["severity"], finding["code"]) != ("warning", "unknown-field")
            for build in finding["builds"]
        }


def write_kustomization(directory: Path, text: str) -> Path:
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "kustomization.yaml").write_text("resources: [object.json]\n")
    (directory / "object.json").write_text(text)
    return directory


def as_json(text: str) -> str:
    return json.dumps(yaml.load(text + "\n", Loader), ensure_ascii=False)


def gather(product: Product, paths: list[str]) -> list[Case]:
    """A custom resource gets the definition in its own build, or else the first of any."""
    parsed: dict[str, tuple[str, Any]] = {}
    found: dict[str, tuple[str, tuple[str, str], str | None]] = {}
    anywhere: dict[tuple[str, str], str] = {}
    for name, texts in product.builds(paths):
        for text in texts:
            if text not in parsed:
                converted = as_json(text)
                parsed[text] = converted, json.loads(converted)
        objects = [parsed[text] for text in texts]
        own = {
            (one["spec"]["group"], one["spec"]["names"]["kind"]): text
            for text, one in objects
            if one["kind"] == CRD and one["apiVersion"].endswith("/v1")
        }
        anywhere = own | anywhere
        for text, one in objects:
            kind = one.get("apiVersion", "").split("/")[0], one["kind"]
            origin = f"{one['kind']} {one['metadata'].get('name')} of {name}"
            found.setdefault(text, (origin, kind, own.get(kind)))
    return [
        Case(text, origin, definition or anywhere.get(kind))
        for text, (origin, kind, definition) in found.items()
    ]


def mutants(product: Product, cases: list[Case], count: int, seed: int) -> list[Case]:
    """A kind's share grows only with the root of its number, so rare kinds get a turn."""
    chance = random.Random(seed)
    names = [case.origin.split()[0] for case in cases]
    numbers = Counter(names)
    weights = [numbers[name] ** -0.5 for name in names]
    made: list[Case] = []
    while len(made) < count:
        case = chance.choices(cases, weights)[0]
        changed, how = mutate(json.loads(case.text), chance)
        text = product.rebuilt(json.dumps(changed, ensure_ascii=False))
        if text and text != case.text:
            made.append(Case(text, f"{case.origin} ({how})", case.definition))
    return made


def rounds(cases: list[Case]) -> Iterator[tuple[list[str], list[Case]]]:
    """The cases in groups whose definitions can be installed together."""
    variants: dict[str, list[str]] = defaultdict(list)
    for text in dict.fromkeys(case.definition for case in cases if case.definition):
        variants[json.loads(text)["metadata"]["name"]].append(text)
    yield [], [case for case in cases if not case.definition]
    for turn in range(max(map(len, variants.values()), default=0)):
        chosen = [texts[turn] for texts in variants.values() if turn < len(texts)]
        yield chosen, [case for case in cases if case.definition in chosen]


def refusals(
    server: apiserver.ApiServer, cases: list[Case], definitions: list[str]
) -> Iterator[tuple[Case, str | None]]:
    """Each case of a kind that the server has, and why it refuses it if it does."""
    for definition in definitions:
        with suppress(HTTPError):
            server.read(CRDS, "POST", definition)
    time.sleep(SETTLE_SECONDS if definitions else 0)
    paths = {(kind.api_version, kind.kind): kind.path for kind in kinds(server)}
    for case in cases:
        one = json.loads(case.text)
        if path := paths.get((one.get("apiVersion"), one["kind"])):
            written = str(one["metadata"].get("namespace") or "default")
            # No request can name one with a slash, and the server refuses the mismatch.
            namespace = quote(written.replace("/", "-"))
            path = path.replace("/namespaces/default/", f"/namespaces/{namespace}/")
            status = server.refusal(path, case.text)
            is_fine = status is None or status["code"] == HTTPStatus.CONFLICT
            yield case, None if is_fine else status["message"]
    server.read(CRDS, "DELETE")
    while server.get(CRDS)["items"]:
        time.sleep(0.2)


def compare(product: Product, cases: list[Case]) -> dict[Case, str]:
    """The verdict on each case that the server can judge."""
    with apiserver.running(FLAGS) as server:
        judged = [
            (definitions, dict(refusals(server, group, definitions)))
            for definitions, group in rounds(cases)
        ]
    verdicts = {}
    for definitions, group in judged:
        errors = product.errors(list(group), definitions) if group else {}
        for case, refusal in group.items():
            error = errors.get(case)
            if refusal and not error and blames_variable(case, refusal):
                verdicts[case] = "has a variable"
            elif bool(refusal) == bool(error):
                verdicts[case] = "both refuse" if error else "both accept"
            else:
                verdicts[case] = f"only {'check' if error else 'the server'} refuses"
                print(f"{verdicts[case]} {case.origin}: {error or refusal:.400}")
    return verdicts


def blames_variable(case: Case, refusal: str) -> bool:
    """The server quotes a value that it refuses, unless it cannot even parse the object, or wants another type."""
    mistyped = re.findall(r'(\w+): Invalid value: "string"', refusal)
    if any(re.search(rf'"{key}": ?"\$\{{', case.text) for key in mistyped):
        return True
    return "${" in (case.text if "cannot be handled as" in refusal else refusal)


def passes(title: str, verdicts: dict[Case, str]) -> bool:
    tally = Counter(verdicts.values())
    refused = tally["both refuse"] + tally["only the server refuses"]
    share = tally["both refuse"] / refused if refused else 1
    counts = ", ".join(
        f"{verdict}: {count}" for verdict, count in sorted(tally.items())
    )
    print(f"{title}: {counts}; caught {share:.1%}", flush=True)
    return share >= SHARE_NEEDED and not tally["only check refuses"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the krustomize to try")
    parser.add_argument("paths", nargs="+")
    parser.add_argument("--mutations", type=int, default=0, help="how many to try")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        product = Product(options.binary, Path(scratch))
        cases = gather(product, options.paths)
        verdicts = compare(product, cases)
        is_good = passes("Objects", verdicts)
        if options.mutations:
            sound = [one for one in verdicts if verdicts[one] == "both accept"]
            cases = mutants(product, sound, options.mutations, options.seed)
            is_good &= passes("Mutations", compare(product, cases))
    sys.exit(0 if is_good else 1)


if __name__ == "__main__":
    main()
