"""What a task asks for."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, replace

from . import _core
from ._amounts import Bytes, MiB, Resources
from ._record import Record, same

__all__ = [
    "DeviceRequest", "Fallback", "LabelRule", "Request", "Task", "any_of", "device", "gpu", "label",
    "node_named",
]


def names(given: str | Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def resources_of(named: Mapping[str, float] | None, **amounts: float | None) -> Resources:
    """A keyword takes the place of the entry of its name, so that `replace` works with it too."""
    given = dict(named or {})
    given.update((name, amount) for name, amount in amounts.items() if amount is not None)
    return Resources((name, amount) for name, amount in given.items() if amount != 0)


class DeviceRequest(Record):
    """`count` devices of one kind on one node. `gpu` and `device` make the usual ones.

    Of each it takes `share` or `memory`, whichever is the larger part.
    """

    _: KW_ONLY
    kind: str = "gpu"
    count: int = 1
    share: float = 1
    memory: float = 0
    models: Sequence[str] = ()
    """If empty, any model will do."""
    min_memory: float = 0
    """The least that a device must have installed."""
    min_capability: tuple[int, int] = (0, 0)
    linked: bool = False
    """Whether every two of them must have an NVLink."""
    one_numa_node: bool = False


def device(kind: str, amount: float = 1) -> DeviceRequest:
    """An amount, as for `gpu`, of any kind of device."""
    # `1.5 * GiB` is a plain float, and no node has a million devices.
    is_size = isinstance(amount, (int, float)) and MiB <= amount < math.inf
    return _core.device_request(kind, Bytes(amount) if is_size else amount)


def gpu(
    amount: float = 1,
    *,
    models: str | Iterable[str] = (),
    min_memory: float = 0,
    min_capability: tuple[int, int] = (0, 0),
    linked: bool = False,
    one_numa_node: bool = False,
) -> DeviceRequest:
    """Whole GPUs, a fraction of one, or with a size such as `10 * GiB` that much of one."""
    return replace(
        device("gpu", amount),
        models=names(models),
        min_memory=min_memory,
        min_capability=min_capability,
        linked=linked,
        one_numa_node=one_numa_node,
    )


class LabelRule(Record):
    """A condition on one of a node's labels. `~rule` is its opposite."""

    key: str = ""
    values: Sequence[str] = ()
    """If empty, the label need only be there."""
    _: KW_ONLY
    negated: bool = False
    above: float | None = None
    below: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    any_of: Sequence[Sequence[LabelRule]] = ()

    def __invert__(self) -> LabelRule:
        return replace(self, negated=not self.negated)


def label(key: str, *values: str) -> LabelRule:
    """Matches the nodes that have the label, with one of these values if any are given."""
    return LabelRule(key, values)


def node_named(*node_names: str) -> LabelRule:
    """Matches just these nodes. `~node_named("a")` avoids one."""
    return _core.node_named(node_names)


def any_of(*terms: Iterable[LabelRule]) -> LabelRule:
    """Matches the nodes that meet every rule of some term."""
    return _core.any_of(terms)


class Fallback(Record):
    """What to try if a request fits nowhere. It replaces the parts that are not None."""

    _: KW_ONLY
    resources: Mapping[str, float] | None = None
    devices: Sequence[DeviceRequest] | None = None
    labels: Sequence[LabelRule] | None = None


class Request(Record):
    """What one task needs, all on one node: `Request(cpus=4, memory=16 * GiB, gpus=0.5)`.

    `gpus` is an amount as for `gpu`, or what `gpu` returns. `labels` may be a dict of values.
    `cpus`, `memory` and `gpus` take the place of what `resources` and `devices` say of those.
    """

    resources: Resources = same(Resources())
    devices: Sequence[DeviceRequest] = ()
    labels: Sequence[LabelRule] = ()
    fallbacks: Sequence[Fallback] = ()
    tolerations: Sequence[str] = ()

    def __init__(
        self,
        *,
        cpus: float | None = None,
        memory: float | None = None,
        gpus: float | DeviceRequest | None = None,
        resources: Mapping[str, float] | None = None,
        devices: Iterable[DeviceRequest] = (),
        labels: Mapping[str, str] | Iterable[LabelRule] = (),
        fallbacks: Iterable[Fallback] = (),
        tolerations: str | Iterable[str] = (),
    ) -> None:
        if gpus is not None:
            asked = gpus if isinstance(gpus, DeviceRequest) else device("gpu", gpus)
            others = [each for each in devices if each.kind != asked.kind]
            devices = [asked, *others] if asked.count != 0 else others
        if isinstance(labels, Mapping):
            labels = [label(key, value) for key, value in labels.items()]
        self._set(
            resources=resources_of(resources, cpus=cpus, memory=memory),
            devices=tuple(devices),
            labels=tuple(labels),
            fallbacks=tuple(fallbacks),
            tolerations=names(tolerations),
        )

    @property
    def cpus(self) -> float:
        """The CPUs that it asks for."""
        return self.resources.cpus

    @property
    def memory(self) -> int:
        """The bytes of main memory that it asks for."""
        return self.resources.memory

    @property
    def gpus(self) -> float:
        """The GPUs that it asks for by share. A request by memory alone counts as none."""
        return sum(each.count * each.share for each in self.devices if each.kind == "gpu")


class Task(Record):
    """One row of a table of tasks."""

    name: str
    request: Request
