"""Where work goes, or why it cannot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Literal, TypeAlias

from . import _core
from ._amounts import Resources
from ._record import Handle, Record, same

__all__ = [
    "Allocation", "AllocationClass", "AllocationId", "AllocationTerms", "DeviceGrant", "NodeId",
    "Placement", "Refusal", "Rule", "Shortfall",
]

AllocationClass: TypeAlias = Literal["firm", "revocable"]
Rule: TypeAlias = Literal[
    "labels", "capacity", "device_model", "device_memory", "device_capability", "gang_capacity",
    "node_gone", "device_instance", "taint", "device_links", "excluded", "cordoned",
    "device_failed", "free_devices", "free_share", "free_amount", "filter", "stale", "gang_room",
    "search_limit", "free_links",
]


class NodeId(Handle):
    """Names a node of one cluster."""


class AllocationId(Handle):
    """Names a placement that is being held."""


class DeviceGrant(Record):
    """The same share of each of some devices, by their positions on the node."""

    devices: Sequence[int]
    share: float = 1


class Placement(Record):
    """Resources on one node. Nothing is held until it is committed."""

    node: NodeId
    resources: Resources = same(Resources())
    grants: Sequence[DeviceGrant] = ()
    _: KW_ONLY
    wish: int = 0
    """0 if the request itself was placed, and n for its n-th fallback."""
    revision: int = 0
    """By this a commit tells that the node has changed since."""

    @property
    def devices(self) -> tuple[int, ...]:
        """The positions of the devices of all the grants."""
        return tuple(sorted(device for grant in self.grants for device in grant.devices))

    def __bool__(self) -> Literal[True]:
        return True


class AllocationTerms(Record):
    """For whom, and how firmly, resources are held. The host picks the owners' numbers."""

    _: KW_ONLY
    owner: int = 0
    allocation_class: AllocationClass = "firm"


class Allocation(Record):
    """A placement that is being held."""

    id: AllocationId
    placement: Placement
    terms: AllocationTerms


class Shortfall(Record):
    """Some nodes that were ruled out for one reason: they offer `best` of what is `needed`."""

    rule: Rule
    resource: str
    detail: str
    needed: float
    best: float
    nodes: int
    wish: int

    def __str__(self) -> str:
        return _core.text_of(self)


class Refusal(Record):
    """Why work does not fit, the nearest miss first. It is false, and prints as a sentence."""

    shortfalls: tuple[Shortfall, ...]

    @property
    def is_permanent(self) -> bool:
        """True for "never on this cluster", and False for "not now"."""
        return _core.is_permanent(self)

    def __bool__(self) -> Literal[False]:
        return False

    def __str__(self) -> str:
        return _core.text_of(self)

    def __repr__(self) -> str:
        return f"<Refusal: {self}>"
