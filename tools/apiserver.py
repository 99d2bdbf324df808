"""A throwaway Kubernetes API server on loopback.

It needs `etcd`, `kube-apiserver` and `openssl` on PATH; conda-forge has the first two
as `etcd` and `kubernetes-server`. No controllers run.

Run as a program, it prints the server's URL, certificate and token as a line of JSON, and
stops when its input ends. For each line of input it kills the API server, starts it again
on the same data, and prints the line once more.
"""

import json
import secrets
import shutil
import socket
import ssl
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from http import HTTPStatus
from http.client import HTTPSConnection
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.error import HTTPError

HOST = "127.0.0.1"
START_SECONDS = 120
STOP_SECONDS = 15


class StartError(Exception):
    """The server did not come up."""


@dataclass(frozen=True)
class ApiServer:
    """A running server, and an administrator's credentials for it."""

    url: str
    certificate: Path
    token: str = field(repr=False)

    def read(self, path: str, method: str = "GET", sent: str | None = None) -> bytes:
        """The body of the answer to a request, which may send YAML or JSON."""
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json",
        }
        if sent:
            headers["Content-Type"] = "application/yaml"
        connection = _connection(self.url, self.certificate)
        try:
            connection.request(method, path, sent.encode() if sent else None, headers)
            response = connection.getresponse()
            body = response.read()
        except OSError:
            connection.close()
            raise
        if response.status >= HTTPStatus.BAD_REQUEST:
            raise HTTPError(path, response.status, "", response.headers, BytesIO(body))
        return body

    def get(self, path: str) -> Any:
        """The JSON document at `path`."""
        return json.loads(self.read(path))

    def refusal(self, path: str, item: str) -> Any:
        """The Status with which a dry run refuses to create `item`, or None."""
        query = "?dryRun=All&fieldValidation=Strict"
        try:
            self.read(path + query, "POST", item)
        except HTTPError as error:
            with error:
                return json.load(error)
        return None


@cache
def _connection(url: str, certificate: Path) -> HTTPSConnection:
    """A handshake costs more than most requests."""
    trust = ssl.create_default_context(cafile=certificate)
    return HTTPSConnection(url.removeprefix("https://"), timeout=60, context=trust)


@contextmanager
def running(flags: Sequence[str] = ()) -> Iterator[ApiServer]:
    """Runs etcd and kube-apiserver, the latter with `flags`, for a `with` block."""
    with _restartable(flags) as (server, _):
        yield server


@contextmanager
def _restartable(
    flags: Sequence[str],
) -> Iterator[tuple[ApiServer, Callable[[], None]]]:
    for program in ("etcd", "kube-apiserver", "openssl"):
        if not shutil.which(program):
            raise StartError(f"`{program}` is not on PATH")
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        client, peer, port = _free_ports(3)
        server = ApiServer(
            url=f"https://{HOST}:{port}",
            certificate=home / "certs/apiserver.crt",
            token=secrets.token_hex(),
        )
        (home / "tokens.csv").write_text(f"{server.token},admin,1,system:masters\n")
        key = ["openssl", "genrsa", "-out", "sa.key", "2048"]
        subprocess.run(key, cwd=home, check=True, capture_output=True)
        commands = [_etcd(client, peer), [*_kube_apiserver(client, port), *flags]]
        processes = {c[0]: stack.enter_context(_process(c, home)) for c in commands}
        _wait_until_ready(server, processes, home)

        def restart() -> None:
            processes["kube-apiserver"].kill()
            processes["kube-apiserver"].wait()
            again = stack.enter_context(_process(commands[1], home))
            processes["kube-apiserver"] = again
            _wait_until_ready(server, processes, home)

        yield server, restart


def _etcd(client_port: int, peer_port: int) -> list[str]:
    client, peer = f"http://{HOST}:{client_port}", f"http://{HOST}:{peer_port}"
    return [
        "etcd",
        "--data-dir=etcd",
        "--unsafe-no-fsync",
        f"--listen-client-urls={client}",
        f"--advertise-client-urls={client}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
    ]


def _kube_apiserver(etcd_port: int, port: int) -> list[str]:
    return [
        "kube-apiserver",
        f"--etcd-servers=http://{HOST}:{etcd_port}",
        f"--bind-address={HOST}",
        f"--advertise-address={HOST}",
        f"--secure-port={port}",
        "--endpoint-reconciler-type=none",
        "--cert-dir=certs",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        f"--service-account-issuer=https://{HOST}:{port}",
        "--service-account-key-file=sa.key",
        "--service-account-signing-key-file=sa.key",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--disable-admission-plugins=ServiceAccount",
    ]


def _free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        held = [
            stack.enter_context(socket.create_server((HOST, 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in held]


@contextmanager
def _process(command: list[str], home: Path) -> Iterator[subprocess.Popen[bytes]]:
    with (
        (home / f"{command[0]}.log").open("wb") as log,
        subprocess.Popen(command, cwd=home, stdout=log, stderr=log) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()


def _wait_until_ready(
    server: ApiServer, processes: dict[str, subprocess.Popen[bytes]], home: Path
) -> None:
    def failure(program: str, what: str) -> StartError:
        log = (home / f"{program}.log").read_text(errors="replace").splitlines()
        return StartError("\n".join([f"{program} {what}; its log ends:", *log[-10:]]))

    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        for program, process in processes.items():
            if process.poll() is not None:
                raise failure(program, f"exited with status {process.returncode}")
        try:
            server.read("/readyz")
        except OSError:
            time.sleep(0.25)
        else:
            return
    raise failure("kube-apiserver", f"was not ready after {START_SECONDS} s")


def main() -> None:
    with _restartable(()) as (server, restart):
        line = json.dumps(vars(server), default=str)
        print(line, flush=True)
        for _ in sys.stdin:
            restart()
            print(line, flush=True)


if __name__ == "__main__":
    main()
