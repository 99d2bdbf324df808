#!/usr/bin/env python3
"""Runs the steps of `action.yml` as a runner would, against a stand-in for GitHub on loopback.

All that the action can install from is a wheel that is made here, and that runs BINARY.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).resolve().parent.parent
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
HOSTILE = "$(touch hacked)`touch hacked`'\"; touch hacked"
COMMENTS: list[dict[str, Any]] = []


class GitHub(BaseHTTPRequestHandler):
    def answer(self, value: object) -> None:
        self.send_response(200 if self.headers["Authorization"] == "Bearer t" else 403)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def body(self) -> Any:
        return json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]

    def do_GET(self) -> None:
        page = int(self.path.rsplit("=", 1)[1])
        self.answer(COMMENTS[(page - 1) * 100 : page * 100])

    def do_POST(self) -> None:
        add_comment("Bot", self.body())
        self.answer({})

    def do_PATCH(self) -> None:
        COMMENTS[int(self.path.rsplit("/", 1)[1])]["body"] = self.body()
        self.answer({})

    def log_message(self, *_: Any) -> None:
        pass


def add_comment(author: str, body: str) -> None:
    COMMENTS.append({"id": len(COMMENTS), "user": {"type": author}, "body": body})


def commit(checkout: Path) -> None:
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for args in (["init", "-q"], ["add", "."], ["commit", "-qm", HOSTILE]):
        subprocess.run([*git, *args], cwd=checkout, check=True)


def run_action(checkout: Path, environment: dict[str, str], **given: str) -> int:
    inputs = {name: one["default"] for name, one in ACTION["inputs"].items()}
    inputs |= {"token": "t", **given}
    for step in ACTION["runs"]["steps"]:
        assert "${{" not in step["run"], "an expression would be pasted into the shell"
        own = {
            name: inputs[re.findall(r"inputs\.([\w-]+)", value)[0]]
            for name, value in step["env"].items()
        }
        added = Path(environment["GITHUB_PATH"]).read_text().split()
        own["PATH"] = os.pathsep.join([*added, environment["PATH"]])
        status = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", step["run"]],
            cwd=checkout,
            env=environment | own,
            stdout=subprocess.DEVNULL,
            check=False,
        ).returncode
        if status != 0:
            return status
    return 0


def write_wheel(directory: Path, binary: Path) -> None:
    version = ACTION["inputs"]["version"]["default"]
    name = f"krustomize-{version}"
    script = zipfile.ZipInfo(f"{name}.data/scripts/krustomize")
    script.external_attr = 0o100755 << 16
    with zipfile.ZipFile(directory / f"{name}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(script, f'#!/bin/sh\nexec {shlex.quote(str(binary))} "$@"\n')
        for file, text in {
            "METADATA": f"Metadata-Version: 2.1\nName: krustomize\nVersion: {version}\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "RECORD": "",
        }.items():
            wheel.writestr(f"{name}.dist-info/{file}", text)


def runner(scratch: Path, port: int) -> dict[str, str]:
    """The environment of a job for pull request 7."""
    head = {"sha": "0", "ref": HOSTILE, "repo": {"full_name": "shop/gitops"}}
    event = {"pull_request": {"number": 7, "title": HOSTILE, "head": head}}
    (scratch / "event.json").write_text(json.dumps(event))
    (scratch / "path").touch()
    return os.environ | {
        "GITHUB_ACTION_PATH": str(ROOT),
        "GITHUB_API_URL": f"http://127.0.0.1:{port}",
        "GITHUB_EVENT_PATH": str(scratch / "event.json"),
        "GITHUB_PATH": str(scratch / "path"),
        "GITHUB_REPOSITORY": "shop/gitops",
        "GITHUB_STEP_SUMMARY": str(scratch / "summary"),
        "RUNNER_TEMP": str(scratch),
        "PIP_FIND_LINKS": str(scratch),
        "PIP_NO_INDEX": "1",
        "no_proxy": "*",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    server = HTTPServer(("127.0.0.1", 0), GitHub)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as name:
        checkout = Path(name) / "checkout"
        write_wheel(Path(name), parser.parse_args().binary.resolve())
        environment = runner(Path(name), server.server_port)
        shutil.copytree(ROOT / "examples" / "base", checkout)
        for module in ("json", "venv", "pip"):
            (checkout / f"{module}.py").write_text("open('hacked', 'w')")
        commit(checkout)
        kustomization = checkout / "kustomization.yaml"
        text = kustomization.read_text()

        def push(new: str) -> int:
            kustomization.write_text(new)
            commit(checkout)
            return run_action(checkout, environment)

        assert push(f"{text}# Only a comment.\n") == 0 and not COMMENTS
        for _ in range(100):
            add_comment("User", "Looks good.")
        assert push(text.replace("info", "$(touch hacked)")) == 0
        assert "$(touch hacked)" in COMMENTS[100]["body"], COMMENTS[100:]

        COMMENTS[0]["body"] = COMMENTS[100]["body"]
        assert push(f"{text}namePrefx: a\n") == 1
        assert len(COMMENTS) == 101 and "namePrefx" in COMMENTS[100]["body"]
        assert "namePrefx" not in COMMENTS[0]["body"]

        assert push(text) == 0
        assert run_action(checkout, environment, token="read-only") == 1
        assert not (checkout / "hacked").exists()
    print("ok: the action installs, checks, and keeps one comment")


if __name__ == "__main__":
    main()
