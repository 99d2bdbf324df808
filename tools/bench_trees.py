"""Generated trees for `bench.py`, made of copies of the bundled example's base."""

import json
from collections.abc import Callable
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
BASE = {path.name: path.read_text() for path in (EXAMPLES / "base").iterdir()}
PATCH = (EXAMPLES / "overlays/production/capacity.yaml").read_text()


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def kustomization(directory: Path, **fields: object) -> Path:
    write(directory / "kustomization.yaml", json.dumps(fields, indent=2))
    return directory


def bases(root: Path, count: int) -> list[str]:
    """Writes bases of three objects each, and returns their names."""
    names = [f"app{n}" for n in range(count)]
    for name in names:
        for file, text in BASE.items():
            write(root / name / file, text.replace("name: web", f"name: {name}"))
    return names


def overlay(directory: Path, resources: list[str], **fields: object) -> Path:
    return kustomization(
        directory,
        resources=resources,
        namespace=directory.name,
        namePrefix=f"{directory.name}-",
        labels=[{"pairs": {"tier": directory.name}, "includeSelectors": True}],
        images=[{"name": "registry.example.com/shop/web", "newTag": "v2"}],
        **fields,
    )


def apps(root: Path, count: int) -> list[Path]:
    """Many bases under one overlay."""
    return [overlay(root / "prod", [f"../{name}" for name in bases(root, count)])]


def patches(root: Path, count: int) -> list[Path]:
    """Many Deployments, each with a patch of its own."""
    for n in range(count):
        for prefix, text in [("object", BASE["deployment.yaml"]), ("patch", PATCH)]:
            write(
                root / f"{prefix}{n}.yaml", text.replace("name: web", f"name: app{n}")
            )
    objects = [f"object{n}.yaml" for n in range(count)]
    files = [{"path": f"patch{n}.yaml"} for n in range(count)]
    return [kustomization(root, resources=objects, patches=files)]


def tenants(root: Path, count: int) -> list[Path]:
    """Five bases that every tenant includes, under one root."""
    shared = [f"../{name}" for name in bases(root, 5)]
    names = [overlay(root / f"tenant{n}", shared).name for n in range(count)]
    return [kustomization(root / "all", resources=[f"../{name}" for name in names])]


def fleet(root: Path, count: int) -> list[Path]:
    """Small overlays with one patch, each built by a process of its own."""
    shared = [f"../{name}" for name in bases(root, 4)]
    patch = [{"patch": PATCH.replace("name: web", "name: app0")}]
    return [overlay(root / f"cluster{n}", shared, patches=patch) for n in range(count)]


SHAPES: dict[str, Callable[[Path, int], list[Path]]] = {
    shape.__name__: shape for shape in (apps, patches, tenants, fleet)
}
