#!/usr/bin/env python3
"""Times the review of a change to one of many HelmReleases, beside `helm template` on all of them.

CHART is the directory of a chart that renders with its default values. It is served on loopback.
This fails if the review is less than 20 times faster, or if a warm render of the cluster starts helm.
"""

import argparse
import functools
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

RELEASES = 130
GOAL = 20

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


def timed(directory: Path, *command: str | Path, status: int = 0) -> float:
    start = time.perf_counter()
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    if result.returncode != status:
        sys.exit(f"{command} ended with {result.returncode}:\n{result.stderr}")
    return time.perf_counter() - start


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def serve(chart: Path, top: Path) -> str:
    """Serves `chart` as `bench` 1.0.0, and gives the repository's URL."""
    shutil.copytree(chart, top / "chart")
    write(top / "chart/Chart.yaml", "{apiVersion: v2, name: bench, version: 1.0.0, appVersion: 1.0.0}")
    timed(top, "helm", "package", "chart", "--destination", "served")
    timed(top, "helm", "repo", "index", "served")
    server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=str(top / "served")))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def measure(binary: Path, chart: Path, top: Path) -> bool:
    repository, names = top / "repository", [f"app-{number}" for number in range(RELEASES)]
    write(repository / "clusters/main/source.yaml", SOURCE.format(url=serve(chart, top)))
    for name in names:
        write(repository / f"clusters/main/{name}.yaml", KUSTOMIZATION.format(name=name))
        write(repository / f"apps/{name}/release.yaml", RELEASE.format(name=name, replicas=1))
    for step in ["init -q", "add -A", "-c user.name=bench -c user.email=bench@example.com commit -qm start"]:
        timed(repository, "git", *step.split())
    write(repository / "apps/app-0/release.yaml", RELEASE.format(name="app-0", replicas=2))

    # This helm leaves a line for each call.
    calls, helm = top / "calls", top / "helm"
    write(helm, f"#!/bin/sh\necho >> '{calls}'\nexec helm \"$@\"\n")
    helm.chmod(0o755)
    flags = ["--enable-helm", f"--helm-command={helm}", f"--cache-dir={top / 'cache'}"]

    everything = sum(timed(top, "helm", "template", name, "served/bench-1.0.0.tgz") for name in names)
    print(f"helm template, {RELEASES} times: {everything:.2f} s")
    reviews = [timed(repository, binary, "diff", "--base=HEAD", *flags, status=1) for _ in range(2)]
    for state, seconds in zip(["empty", "warm"], reviews, strict=True):
        print(f"diff, {state} cache: {seconds:.2f} s, {everything / seconds:.0f} times faster")
    for state in ["first", "second"]:
        write(calls, "")
        seconds = timed(repository, binary, "flux", "build", "--recursive", "clusters/main", *flags)
        print(f"flux build, {state} run: {seconds:.2f} s, {len(calls.read_text())} calls of helm")
    return everything / max(reviews) >= GOAL and not calls.read_text()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("chart", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as top:
        return 0 if measure(arguments.binary.resolve(), arguments.chart, Path(os.path.realpath(top))) else 1


if __name__ == "__main__":
    sys.exit(main())
