"""Nodes, pods and accelsched-kube on a control plane, where the caller plays the kubelet."""

import argparse
import http.client
import time
from pathlib import Path
from typing import Any

from plane import Failure, Json, Plane, free_port, wait_for

MANIFESTS = Path(__file__).resolve().parent.parent
NODES = "/api/v1/nodes"
PODS = "/api/v1/namespaces/default/pods"
EVENTS = "/api/v1/namespaces/default/events"
LEASES = "/apis/coordination.k8s.io/v1/namespaces/accelsched/leases"
GPU = "nvidia.com/gpu"


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failure(otherwise)


def command_line(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    for name in ("--servers", "--programs", "--folder"):
        parser.add_argument(name, type=Path, required=True, help=argparse.SUPPRESS)
    return parser


def pod_spec(gpus: int, cpu: str = "1", memory: str = "1Gi", **more: Any) -> Json:
    resources = {"requests": {"cpu": cpu, "memory": memory}, "limits": {GPU: gpus} if gpus else {}}
    return {"containers": [{"name": "main", "image": "none", "resources": resources}],
            "restartPolicy": "Never", "automountServiceAccountToken": False, **more}


class Cluster:
    """The controller runs under the account and the rights of rights.yaml."""

    def __init__(self, plane: Plane, programs: Path) -> None:
        self.plane = plane
        self.programs = programs
        self.ports: dict[str, int] = {}
        self.apply("rights.yaml")
        self.token = plane.kubectl("create", "token", "accelsched", "-n", "accelsched").strip()
        self.kubeconfig = plane.write_kubeconfig("accelsched", self.token)

    def apply(self, manifest: str, *options: str) -> None:
        self.plane.kubectl("apply", "-f", str(MANIFESTS / manifest), *options)

    def start_controller(self, *options: str, name: str = "accelsched",
                         kubeconfig: Path | None = None) -> None:
        self.ports[name] = free_port()
        self.plane.start(name, self.programs / "accelsched-kube", "--namespace=accelsched",
                         f"--kubeconfig={kubeconfig or self.kubeconfig}",
                         f"--listen=127.0.0.1:{self.ports[name]}", *options)

    def page(self, path: str, name: str = "accelsched") -> str:
        """What the controller serves there; empty unless the status is 200."""
        connection = http.client.HTTPConnection("127.0.0.1", self.ports[name], timeout=5)
        try:
            connection.request("GET", path)
            reply = connection.getresponse()
            return reply.read().decode() if reply.status == 200 else ""
        except ConnectionError:
            return ""
        finally:
            connection.close()

    def await_metric(self, line: str, name: str = "accelsched") -> None:
        wait_for(line, lambda: f"\naccelsched_{line}\n" in self.page("/metrics", name), 60)

    def add_node(self, name: str, gpus: int = 8, cpu: str = "64", memory: str = "512Gi",
                 **labels: str) -> None:
        room = {"cpu": cpu, "memory": memory, "pods": "110", GPU: str(gpus)}
        self.plane.call("POST", NODES, {
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, **labels}},
            "status": {"capacity": room, "allocatable": room,
                       "conditions": [{"type": "Ready", "status": "True"}]}})

    def add_pod(self, name: str, spec: Json, labels: dict[str, str] | None = None,
                is_gated: bool = True) -> str:
        gates = [{"name": "accelsched/gate"}] if is_gated else []
        self.plane.call("POST", PODS, {"metadata": {"name": name, "labels": labels or {}},
                                       "spec": {**spec, "schedulingGates": gates}})
        return name

    def add_gang(self, name: str, size: int, spec: Json, is_gated: bool = True) -> list[str]:
        labels = {"accelsched/group": name, "accelsched/group-size": str(size)}
        return [self.add_pod(f"{name}-{at}", spec, labels, is_gated) for at in range(size)]

    def pods(self) -> dict[str, Json]:
        return {pod["metadata"]["name"]: pod for pod in self.plane.items(PODS)}

    def set_phase(self, name: str, phase: str) -> None:
        ready = {"type": "Ready", "status": str(phase == "Running")}
        self.plane.call("PATCH", f"{PODS}/{name}/status",
                        {"status": {"phase": phase, "conditions": [ready]}})

    def finish_deleting(self) -> None:
        for name, pod in self.pods().items():
            if "deletionTimestamp" in pod["metadata"]:
                self.plane.call("DELETE", f"{PODS}/{name}?gracePeriodSeconds=0")

    def await_bound(self, names: list[str], seconds: float = 30) -> list[str]:
        def nodes() -> list[str] | None:
            pods = self.pods()
            found = [pods[name]["spec"].get("nodeName") for name in names]
            return found if all(found) else None
        return wait_for(f"{names} to be bound", nodes, seconds)

    def await_deleting(self, names: list[str]) -> None:
        def are_going() -> bool:
            pods = self.pods()
            return all("deletionTimestamp" in pods[it]["metadata"] for it in names if it in pods)
        wait_for(f"{names} to be deleted", are_going)

    def await_event(self, name: str, words: str) -> None:
        def is_there() -> bool:
            events = self.plane.items(f"{EVENTS}?fieldSelector=involvedObject.name={name}")
            return any(words in event["message"] for event in events)
        wait_for(f"an Event on {name} that says '{words}'", is_there)

    def expect_untouched(self, waiting: list[str], running: list[str], seconds: float = 0) -> None:
        time.sleep(seconds)
        pods = self.pods()
        for name in waiting:
            expect(pods[name]["spec"].get("schedulingGates"), f"{name} was let go")
        for name in running:
            expect("deletionTimestamp" not in pods[name]["metadata"], f"{name} was stopped")
