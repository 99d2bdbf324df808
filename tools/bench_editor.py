#!/usr/bin/env python3
"""Times the diagnostics after a keystroke in PATCH, beside a cold `check` of the targets that read it.

The server is given the whole repository. Each keystroke changes an annotation that is added to the
patch, which must be a merge patch with `metadata` in block style and no annotations. This fails if a
keystroke takes more than a fifth of the check, or if memory grows. It needs Linux.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

EDITS = 2000
WARM_UP = 200
CHECKS = 11
GOAL = 5
MOST_GROWTH = 1.05


class Server:
    def __init__(self, binary: Path, folder: Path) -> None:
        self.process = subprocess.Popen(
            [binary, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.send("initialize", {"rootUri": folder.as_uri(), "capabilities": {}}, id=1)

    def send(self, method: str, params: object, **more: object) -> None:
        assert self.process.stdin
        body = json.dumps(
            {"jsonrpc": "2.0", "method": method, "params": params, **more}
        ).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> Any:
        assert self.process.stdout
        length = int(self.process.stdout.readline().split(b":")[1])
        self.process.stdout.readline()
        return json.loads(self.process.stdout.read(length))

    def diagnostics(self, version: int) -> Any:
        """Waits for those of this version of the open file."""
        while True:
            params = self.receive().get("params") or {}
            if params.get("version") == version:
                return params["diagnostics"]

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) / 1024


def check_seconds(binary: Path, folder: Path, targets: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(
        [binary, "check", *targets], cwd=folder, capture_output=True, check=False
    )
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("repository", type=Path)
    parser.add_argument("patch", help="its path in the repository")
    parser.add_argument("--edits", type=int, default=EDITS)
    options = parser.parse_args()
    binary, folder = options.binary.resolve(), options.repository.resolve()
    text, uri = (folder / options.patch).read_text(), (folder / options.patch).as_uri()
    targets = subprocess.check_output(
        [binary, "deps", "--affected", options.patch], cwd=folder, text=True
    ).split()

    def edit(version: int, field: str) -> Any:
        added = f"metadata:\n  {field}: {{typed: v{version}}}\n"
        change = {"text": text.replace("metadata:\n", added, 1)}
        file = {"uri": uri, "version": version}
        server.send(
            "textDocument/didChange", {"textDocument": file, "contentChanges": [change]}
        )
        return server.diagnostics(version)

    start = time.perf_counter()
    server = Server(binary, folder)
    file = {"uri": uri, "languageId": "yaml", "version": 1, "text": text}
    server.send("textDocument/didOpen", {"textDocument": file})
    server.diagnostics(1)
    opening = time.perf_counter() - start
    if "unknown field" not in json.dumps(edit(2, "anotations")):
        sys.exit("the server does not find a fault in the patch")

    keystrokes, memory = [], []
    for version in range(3, 3 + options.edits):
        start = time.perf_counter()
        edit(version, "annotations")
        keystrokes.append(time.perf_counter() - start)
        memory.append(server.megabytes())
    server.process.kill()
    check = statistics.median(
        check_seconds(binary, folder, targets) for _ in range(CHECKS)
    )
    keystroke = statistics.median(keystrokes)
    early, late = max(memory[:WARM_UP]), max(memory[-WARM_UP:])

    print(f"targets: {' '.join(targets)}")
    print(f"opening the repository: {opening * 1000:.0f} ms")
    print(f"cold check: {check * 1000:.0f} ms")
    print(f"keystroke: {keystroke * 1000:.1f} ms, {check / keystroke:.1f}x faster")
    print(f"memory: {early:.0f} MB at first, {late:.0f} MB after {options.edits} edits")
    if keystroke * GOAL > check or late > early * MOST_GROWTH:
        sys.exit("the goal is missed")


if __name__ == "__main__":
    main()
