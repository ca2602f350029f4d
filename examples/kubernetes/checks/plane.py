"""A Kubernetes control plane on loopback. It has no kubelet, so no container runs."""

import contextlib
import http.client
import json
import secrets
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

Json = dict[str, Any]
Value = TypeVar("Value")

# The node-lifecycle controller would find every node silent, and taint it.
CONTROLLERS = "serviceaccount,garbagecollector,job,disruption,resource-claim-controller"


class Failure(Exception):
    """Something did not go as it must."""


def wait_for(what: str, look: Callable[[], Value | None], seconds: float = 30) -> Value:
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        if time.monotonic() > deadline:
            raise Failure(f"waited {seconds} s for {what}")
        time.sleep(0.1)
    return seen


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Plane:
    """etcd, the API server, the controller manager and kube-scheduler."""

    def __init__(self, servers: Path, folder: Path) -> None:
        self.servers = servers
        self.folder = folder
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.port = free_port()
        self.etcd = f"http://127.0.0.1:{free_port()}"
        self.token = secrets.token_hex(16)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700, parents=True)
        self.make_certificate("server")
        (folder / "users.csv").write_text(f"{self.token},admin,0,system:masters\n")
        self.admin = self.write_kubeconfig("admin", self.token)
        self.connection = http.client.HTTPSConnection(
            "127.0.0.1", self.port, timeout=60,
            context=ssl.create_default_context(cafile=folder / "server.crt"))

    def make_certificate(self, name: str) -> None:
        subprocess.run(
            ["openssl", "req", "-x509", "-noenc", "-newkey", "rsa:2048", "-subj", f"/CN={name}",
             "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", f"{name}.key",
             "-out", f"{name}.crt"], cwd=self.folder, check=True, capture_output=True)

    def write_kubeconfig(self, name: str, token: str, authority: str = "server.crt") -> Path:
        cluster = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": authority}
        path = self.folder / f"{name}.kubeconfig"
        path.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}]}))
        return path

    def start(self, name: str, program: Path, *arguments: str) -> None:
        with open(self.folder / f"{name}.log", "ab") as log:
            self.processes[name] = subprocess.Popen(
                [program, *arguments], cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log,
                stderr=log)

    def stop(self, name: str, how: signal.Signals = signal.SIGKILL) -> int:
        process = self.processes.pop(name)
        process.send_signal(how)
        return process.wait()

    def log_of(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def start_etcd(self) -> None:
        peer = f"http://127.0.0.1:{free_port()}"
        self.start("etcd", self.servers / "etcd", "--data-dir=etcd", "--unsafe-no-fsync",
                   f"--listen-client-urls={self.etcd}", f"--advertise-client-urls={self.etcd}",
                   f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}",
                   f"--initial-cluster=default={peer}")

    def start_api_server(self) -> None:
        self.start("api", self.servers / "kube-apiserver", f"--etcd-servers={self.etcd}",
                   "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
                   f"--secure-port={self.port}", "--endpoint-reconciler-type=none",
                   "--tls-cert-file=server.crt", "--tls-private-key-file=server.key",
                   "--token-auth-file=users.csv", "--authorization-mode=RBAC",
                   "--service-account-issuer=checks", "--service-account-key-file=server.key",
                   "--service-account-signing-key-file=server.key",
                   "--service-cluster-ip-range=10.0.0.0/24",
                   # No kubelet would take the taint "not ready" off a new node.
                   "--disable-admission-plugins=TaintNodesByCondition",
                   "--feature-gates=MutatingAdmissionPolicy=true",
                   "--runtime-config=admissionregistration.k8s.io/v1beta1=true")
        wait_for("the API server", lambda: self.has("/readyz"), 120)

    def start_controllers(self) -> None:
        self.start("manager", self.servers / "kube-controller-manager", "--secure-port=0",
                   f"--kubeconfig={self.admin}", "--leader-elect=false",
                   f"--controllers={CONTROLLERS}")
        wait_for("the default account",
                 lambda: self.has("/api/v1/namespaces/default/serviceaccounts/default"), 60)

    def start_scheduler(self, profiles: list[Json]) -> None:
        (self.folder / "scheduler.json").write_text(json.dumps({
            "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": str(self.admin), "qps": 5000, "burst": 5000},
            "leaderElection": {"leaderElect": False}, "profiles": profiles}))
        self.start("scheduler", self.servers / "kube-scheduler", "--secure-port=0",
                   "--config=scheduler.json")

    def kubectl(self, *arguments: str) -> str:
        command = [str(self.servers / "kubectl"), f"--kubeconfig={self.admin}",
                   f"--cache-dir={self.folder / 'cache'}", *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        try:
            self.connection.request(method, path, json.dumps(body) if body else None,
                                    {"Authorization": f"Bearer {self.token}", "Content-Type": kind})
            reply = self.connection.getresponse()
            text = reply.read().decode()
        except OSError:
            self.connection.close()
            raise
        if reply.status >= 300:
            raise Failure(f"{method} {path}: {reply.status} {text}")
        return dict(json.loads(text)) if text.startswith("{") else {"text": text}

    def has(self, path: str) -> bool:
        try:
            return bool(self.call("GET", path))
        except (Failure, OSError):
            return False

    def items(self, path: str) -> list[Json]:
        return list(self.call("GET", path)["items"])


@contextlib.contextmanager
def control_plane(servers: Path, folder: Path, profiles: list[Json]) -> Iterator[Plane]:
    """Stops every process that was started through it, however the block ends."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    plane = Plane(servers, folder)
    try:
        plane.start_etcd()
        plane.start_api_server()
        plane.start_scheduler(profiles)
        plane.start_controllers()
        yield plane
    finally:
        for name in reversed(list(plane.processes)):
            plane.stop(name)
        shutil.rmtree(folder / "etcd", ignore_errors=True)
