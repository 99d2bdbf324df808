#!/usr/bin/env python3
"""Times the review of a change to one of many HelmReleases, beside `helm template` on all of them.

CHART is the directory of a chart that renders with its default values. It is served on loopback.
This fails if the review is less than 20 times faster, or if a warm render of the cluster starts helm.
"""

import argparse
import functools
import resource
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

NAMES = [f"app-{number}" for number in range(130)]
GOAL = 20

CHART = "{apiVersion: v2, name: bench, version: 1.0.0, appVersion: 1.0.0}"
SOURCE = """\
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {{name: charts, namespace: flux-system}}
spec: {{url: "{url}"}}
"""
KUSTOMIZATION = """\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: {name}, namespace: flux-system}}
spec: {{path: ./apps/{name}, prune: true, interval: 1h, sourceRef: {{kind: GitRepository, name: flux-system}}}}
"""
RELEASE = """\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: {name}, namespace: apps}}
spec:
  chart:
    spec: {{chart: bench, version: 1.0.0, sourceRef: {{kind: HelmRepository, name: charts, namespace: flux-system}}}}
  values: {{replicaCount: {replicas}}}
"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@dataclass(frozen=True)
class Cost:
    """Seconds on the clock, and of CPU time in all the processes that a command started."""

    wall: float = 0
    cpu: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.wall + other.wall, self.cpu + other.cpu)

    def __str__(self) -> str:
        return f"{self.wall:.2f} s, {self.cpu:.2f} s of CPU"


def now() -> Cost:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(time.perf_counter(), usage.ru_utime + usage.ru_stime)


def run(directory: Path, *command: str | Path, status: int = 0) -> Cost:
    start = now()
    result = subprocess.run(
        command, cwd=directory, capture_output=True, text=True, check=False
    )
    end = now()
    if result.returncode != status:
        sys.exit(f"{command} ended with {result.returncode}:\n{result.stderr}")
    return Cost(end.wall - start.wall, end.cpu - start.cpu)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def serve(chart: Path, top: Path) -> str:
    """Serves `chart` as `bench` 1.0.0, and gives the repository's URL."""
    shutil.copytree(chart, top / "chart")
    write(top / "chart/Chart.yaml", CHART)
    run(top, "helm", "package", "chart", "--destination", "served")
    run(top, "helm", "repo", "index", "served")
    handler = functools.partial(QuietHandler, directory=str(top / "served"))
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def write_repository(root: Path, url: str) -> None:
    """Commits a cluster, and then changes one of its releases."""
    cluster, apps = root / "clusters/main", root / "apps"
    write(cluster / "source.yaml", SOURCE.format(url=url))
    for name in NAMES:
        write(cluster / f"{name}.yaml", KUSTOMIZATION.format(name=name))
        write(apps / name / "release.yaml", RELEASE.format(name=name, replicas=1))
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    for step in ["init -q", "add -A", "commit -qm start"]:
        run(root, "git", *author, *step.split())
    write(apps / NAMES[0] / "release.yaml", RELEASE.format(name=NAMES[0], replicas=2))


def measure(binary: Path, chart: Path, top: Path) -> bool:
    root = top / "repository"
    write_repository(root, serve(chart, top))

    # This helm leaves a line for each call.
    calls, helm = top / "calls", top / "helm"
    write(helm, f"#!/bin/sh\necho >> '{calls}'\nexec helm \"$@\"\n")
    helm.chmod(0o755)
    flags = ["--enable-helm", f"--helm-command={helm}", f"--cache-dir={top / 'cache'}"]

    def ours(label: str, arguments: str, status: int = 0) -> Cost:
        write(calls, "")
        cost = run(root, binary, *arguments.split(), *flags, status=status)
        print(f"{label}: {cost}, {len(calls.read_text())} calls of helm")
        return cost

    archive = "served/bench-1.0.0.tgz"
    everything = sum((run(top, "helm", "template", n, archive) for n in NAMES), Cost())
    print(f"helm template, {len(NAMES)} times: {everything}")
    ratios = []
    for state in ["empty", "warm"]:
        review = ours(f"diff, {state} cache", "diff --base=HEAD", status=1)
        ratios.append(everything.wall / review.wall)
        print(
            f"  {ratios[-1]:.0f}x faster, {everything.cpu / review.cpu:.0f}x less CPU"
        )
    for state in ["first", "second"]:
        ours(f"flux build, {state} run", "flux build --recursive clusters/main")
    return min(ratios) >= GOAL and not calls.read_text()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("chart", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as top:
        is_met = measure(args.binary.resolve(), args.chart, Path(top).resolve())
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
