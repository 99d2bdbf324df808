#!/usr/bin/env python3
"""Prints a linker script that puts the functions of a small build side by side.

It runs the release binary under valgrind to learn which they are. Those that only the
given builds need form a second group. A function that is renamed later merely drops out
of its group, so the script need not always be fresh.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

from bench_trees import SHAPES

EXAMPLE = Path(__file__).resolve().parent.parent / "examples/overlays/production"
HEADING = "/* Made by tools/link_order.py. `build.rs` says what it is for. */"

# What small builds often have, and the other trees lack. The image is for a warning.
COMPONENT = """\
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
- name: example.com/absent
  newTag: v1
patches:
- target:
    kind: Service
  patch: |-
    - op: add
      path: /spec/ports/-
      value: {name: metrics, port: 9090}
- target:
    kind: Deployment
  patch: |-
    kind: Deployment
    metadata:
      name: any
    spec:
      paused: true
      template:
        spec:
          containers:
          - name: sidecar
            image: example.com/absent2
"""


def with_component(base: Path, scratch: Path) -> Path:
    (scratch / "overlay/component").mkdir(parents=True)
    (scratch / "overlay/component/kustomization.yaml").write_text(COMPONENT)
    text = f"resources: [../{base.relative_to(scratch)}]\ncomponents: [component]\n"
    (scratch / "overlay/kustomization.yaml").write_text(text)
    return scratch / "overlay"


def functions_run(binary: str, directory: Path, scratch: Path) -> set[str]:
    profile = scratch / "callgrind.out"
    valgrind = ["valgrind", "--tool=callgrind", "--demangle=no"]
    subprocess.run(
        [*valgrind, f"--callgrind-out-file={profile}", binary, "build", directory],
        capture_output=True,
        check=True,
    )
    # A recursive call is named with its depth after a quote.
    return set(
        re.findall(r"^c?fn=\(\d+\) ([^'\n]+)", profile.read_text(), re.MULTILINE)
    )


def functions_defined(binary: str) -> set[str]:
    listing = subprocess.check_output(["nm", "--defined-only", binary], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def pattern(symbol: str) -> str:
    """The name of a function's section, without the hashes that each build changes."""
    return ".text*." + re.sub(r"(Cs|B)[0-9a-zA-Z]*_", r"\1*_", symbol)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("builds", type=Path, nargs="*", metavar="DIR")
    args = parser.parse_args()

    defined = functions_defined(args.binary)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def patterns(builds: list[Path]) -> set[str]:
            run = (functions_run(args.binary, build, scratch) for build in builds)
            return {pattern(symbol) for symbols in run for symbol in symbols & defined}

        [cluster] = SHAPES["fleet"](scratch / "fleet", 1)
        small = patterns([EXAMPLE, with_component(cluster, scratch)])
        large = patterns(args.builds) - small
    print(f"{HEADING}\nSECTIONS {{ .text.build : {{")
    for group in filter(None, [small, large]):
        print("*(", *sorted(group), ")", sep="\n")
    print("} } INSERT BEFORE .text;")


if __name__ == "__main__":
    main()
