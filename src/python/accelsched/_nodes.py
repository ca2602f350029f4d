"""What a node has, and what is free on it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, replace
from typing import Any, Literal, TypeAlias

from . import _core
from ._amounts import Resources
from ._record import FrozenDict, Record, same
from ._requests import names, resources_of

__all__ = [
    "Device", "DeviceGroup", "DeviceLink", "DeviceLinks", "Hardware", "Health", "NodeSpec",
    "NodeState", "PciePath", "ProbeFinding",
]

Health: TypeAlias = Literal["healthy", "failed", "cordoned"]
PciePath: TypeAlias = Literal[
    "unknown", "system", "numa_node", "host_bridge", "bridges", "bridge", "board"
]


class ProbeFinding(Record):
    """Keeps a probe's word on a device apart from the host's."""

    found: Health = "healthy"
    by_host: Health = "healthy"


class Device(Record):
    """One accelerator. Elsewhere it is known by its position in `NodeSpec.devices`."""

    kind: str = "gpu"
    _: KW_ONLY
    address: str = ""
    """If empty, it becomes "0", "1" and so on."""
    model: str = ""
    memory: float = 0
    capability: tuple[int, int] = (0, 0)
    health: Health = "healthy"
    finding: ProbeFinding | None = None
    exclusive: bool = False
    """Whether a request for part of it takes all of it."""
    part_of_card: float | None = None
    """For a MIG instance: what it counts as in totals and quotas."""


class DeviceLink(Record):
    """How two devices of one node reach each other."""

    nvlinks: int = 0
    pcie: PciePath = "unknown"


class DeviceLinks(Record):
    """The links between pairs of devices, and each device's NUMA node, by their positions."""

    pairs: Mapping[tuple[int, int], DeviceLink] = same(FrozenDict())
    numa_nodes: Mapping[int, int] = same(FrozenDict())


def devices_of(
    gpus: int | None, model: str | None, memory: float | None, given: Iterable[Device]
) -> tuple[Device, ...]:
    """The keywords change the GPUs that are given, so that `replace` works with them too."""
    devices = tuple(given)
    if gpus is not None:
        old = [each for each in devices if each.kind == "gpu"]
        like = Device(model=old[0].model, memory=old[0].memory) if old else Device()
        new = _core.gpus(gpus, like.model, like.memory)
        devices = (*old[:gpus], *new[len(old):], *(each for each in devices if each.kind != "gpu"))
    changes: dict[str, Any] = {"model": model, "memory": memory}
    changes = {name: value for name, value in changes.items() if value is not None}
    return tuple(replace(it, **changes) if changes and it.kind == "gpu" else it for it in devices)


class NodeSpec(Record):
    """A node: `NodeSpec("a", cpus=64, memory=512 * GiB, gpus=8, model="H100")`.

    `gpus`, `model` and `gpu_memory` set the number, model and memory of the GPUs in `devices`.
    """

    name: str
    resources: Resources = same(Resources())
    devices: Sequence[Device] = ()
    labels: Mapping[str, str] = same(FrozenDict())
    links: DeviceLinks = DeviceLinks()
    taints: Sequence[str] = ()

    def __init__(
        self,
        name: str,
        *,
        cpus: float | None = None,
        memory: float | None = None,
        gpus: int | None = None,
        model: str | None = None,
        gpu_memory: float | None = None,
        resources: Mapping[str, float] | None = None,
        devices: Iterable[Device] = (),
        labels: Mapping[str, str] | None = None,
        links: DeviceLinks = DeviceLinks(),
        taints: str | Iterable[str] = (),
    ) -> None:
        self._set(
            name=name,
            resources=resources_of(resources, cpus=cpus, memory=memory),
            devices=devices_of(gpus, model, gpu_memory, devices),
            labels=labels or {},
            links=links,
            taints=names(taints),
        )


class NodeState(Record):
    """What is free on a node."""

    free: Resources
    free_shares: tuple[float, ...]
    """For each device, from 0 to 1."""
    cordoned: bool


class DeviceGroup(Record):
    """The devices of one node that are interchangeable."""

    kind: str
    model: str
    memory: int
    capability: tuple[int, int]
    members: tuple[int, ...]
    healthy: tuple[int, ...]
    type: int
    """A hash of what the members have in common, for a policy's own tables."""
    exclusive: bool
    part_of_card: float | None


class Hardware(Record):
    """A node as a policy sees it: without its name, labels or addresses."""

    capacity: Resources
    groups: tuple[DeviceGroup, ...]
    links: DeviceLinks
    taints: tuple[str, ...]
