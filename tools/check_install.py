#!/usr/bin/env python3
"""Proves that the last commit installs from its packages, from a git URL and from a wheel.

The binaries are then run outside the checkout, after their sources are deleted. The builds are
debug builds that share the checkout's target directory, so dependencies are not compiled again.
It needs `maturin`.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
# A package has no workspace to take its profile from, and another profile would compile everything again.
PROFILE = [
    '--config=profile.dev.debug="line-tables-only"',
    '--config=profile.dev.package."*".debug=false',
]


def run(*command: str | Path, cwd: Path) -> str:
    """Returns the stdout of a command that must succeed."""
    environment = {**os.environ, "CARGO_TARGET_DIR": str(TARGET)}
    done = subprocess.run(
        command,
        cwd=cwd,
        env=environment,
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        sys.exit(
            f"`{' '.join(map(str, command))}` failed with status {done.returncode}"
        )
    return done.stdout


def package(checkout: Path, into: Path) -> dict[str, Path]:
    """Packages and unpacks every crate. Returns each one's directory."""
    # Installing compiles them, so cargo need not do it here too.
    run("cargo", "package", "--workspace", "--locked", "--no-verify", cwd=checkout)
    metadata = run("cargo", "metadata", "--no-deps", "--format-version=1", cwd=checkout)
    crates = {}
    for crate in json.loads(metadata)["packages"]:
        name = f"{crate['name']}-{crate['version']}"
        with tarfile.open(TARGET / "package" / f"{name}.crate") as archive:
            archive.extractall(into, filter="data")
        missing = [
            key for key in ("description", "license", "keywords") if not crate[key]
        ]
        missing += [
            f for f in ("LICENSE", "README.md") if not (into / name / f).is_file()
        ]
        if missing:
            sys.exit(f"{name} has no {', '.join(missing)}")
        crates[crate["name"]] = into / name
    return crates


def install_from_packages(crates: dict[str, Path], root: Path) -> None:
    binary = crates["krustomize"]
    # The other packages stand in for what a registry would serve.
    patches = [
        f"--config=patch.crates-io.{name}.path={json.dumps(str(path))}"
        for name, path in crates.items()
        if path != binary
    ]
    # This points the lock file at them, and keeps every other version.
    run("cargo", "update", "--workspace", *patches, cwd=binary)
    install("--path=.", *patches, root=root, cwd=binary)


def install(*source: str, root: Path, cwd: Path) -> None:
    run(
        "cargo",
        "install",
        "--debug",
        "--locked",
        "--root",
        root,
        *PROFILE,
        *source,
        cwd=cwd,
    )


def install_wheel(checkout: Path, root: Path) -> None:
    """The new environment has nothing on its PATH, so no Rust either."""
    wheels = root.with_name("wheels")
    run("maturin", "build", "--out", wheels, cwd=checkout)
    run(sys.executable, "-m", "venv", root, cwd=checkout)
    pip = ("env", "PATH=", root / "bin" / "pip")
    run(*pip, "install", "--no-index", "--find-links", wheels, "krustomize", cwd=root)


def try_out(root: Path, work: Path) -> None:
    binary = root / "bin" / "krustomize"
    link = root / "bin" / "kustomize"
    link.symlink_to(binary)
    for command, expected in [
        ((binary, "build", "--strict", "overlays/production"), "  replicas: 3\n"),
        ((link, "build", "overlays/staging"), "  LOG_LEVEL: debug\n"),
        ((link, "version", "--short"), "{v5.8.1 "),
    ]:
        if expected not in run(*command, cwd=work):
            sys.exit(f"`{' '.join(map(str, command))}` did not print {expected!r}")
    print(f"ok: installed from {root.name}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        checkout, unpacked = scratch / "checkout", scratch / "unpacked"
        run("git", "clone", "--quiet", ROOT, checkout, cwd=scratch)
        work = shutil.copytree(checkout / "examples", scratch / "work")

        install_from_packages(package(checkout, unpacked), scratch / "packages")
        install(
            "--git", checkout.as_uri(), "krustomize", root=scratch / "git", cwd=scratch
        )
        install_wheel(checkout, scratch / "wheel")

        shutil.rmtree(checkout)
        shutil.rmtree(unpacked)
        for source in ("packages", "git", "wheel"):
            try_out(scratch / source, work)


if __name__ == "__main__":
    main()
