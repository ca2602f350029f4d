"""Stages and executors, and a `StageScheduler`'s settings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY
from datetime import timedelta
from typing import Literal, TypeAlias

from ._amounts import Resources
from ._nodes import Device, DeviceLinks, devices_of
from ._options import UNLIMITED
from ._placements import NodeId
from ._policies import AnyPolicy
from ._record import FrozenDict, Handle, Record, same
from ._requests import Request, resources_of

__all__ = [
    "DataLocation", "DynamicAllocation", "Exclusion", "ExclusionRules", "ExecutorId",
    "ExecutorSpec", "Grain", "LocalityWaits", "PoolOrder", "PoolSpec", "Ramp", "ResourceProfile",
    "Reuse", "Speculation", "Stage", "StageId", "StageSchedulerOptions", "TaskId",
    "UpfrontAllocation",
]

Ramp: TypeAlias = Literal["straight", "doubling"]
Grain: TypeAlias = Literal["coarse", "fine"]
Reuse: TypeAlias = Literal["exact", "compatible"]
PoolOrder: TypeAlias = Literal["fifo", "fair"]


class StageId(Handle):
    """Names a stage."""


class ExecutorId(Handle):
    """Names an executor."""

    @property
    def node(self) -> NodeId:
        """The executor as a node of `StageScheduler.executors`."""
        return NodeId(self.slot, self.generation)


class TaskId(Record, order=True):
    """One attempt at one task. Events name it, so that a late one cannot reach the next."""

    stage: StageId
    index: int
    attempt: int


class ResourceProfile(Record):
    """What a stage's tasks need. Without `executor`, they run on the default profile's."""

    _: KW_ONLY
    executor: Request | None = None
    task: Request = Request(cpus=1)
    overhead: Mapping[str, float] = same(Resources())


class DataLocation(Record):
    """Where a task's data is, by name."""

    _: KW_ONLY
    executor: str = ""
    host: str = ""
    rack: str = ""


class Stage(Record):
    """Tasks that all need the same."""

    name: str = ""
    _: KW_ONLY
    tasks: int = 1
    profile: ResourceProfile | None = None
    after: Sequence[str] = ()
    """The names of stages in the same graph that must finish first."""
    barrier: bool = False
    """Whether the tasks start together."""
    preferences: Sequence[Sequence[DataLocation]] = ()
    """Empty, or one list for each task."""
    keeps_output: bool = True
    """Whether later stages read its output from its executors, as in a shuffle."""
    pool: str = ""
    inputs: Sequence[StageId] = ()
    """Stages that were submitted earlier, and must finish first."""
    retained: bool = False
    """Whether it is kept until `release`, as an input of stages yet to be submitted."""


class ExecutorSpec(Record):
    """An executor. Without resources or devices, it has what its fleet's profile asks for.

    `fleet` comes from the `ExecutorDemand` that it answers. The rest is as for `NodeSpec`.
    """

    name: str
    host: str = ""
    rack: str = ""
    address: str = ""
    fleet: int = 0
    resources: Resources = same(Resources())
    devices: Sequence[Device] = ()
    links: DeviceLinks = DeviceLinks()
    labels: Mapping[str, str] = same(FrozenDict())

    def __init__(
        self,
        name: str,
        *,
        host: str = "",
        rack: str = "",
        address: str = "",
        fleet: int = 0,
        cpus: float | None = None,
        memory: float | None = None,
        gpus: int | None = None,
        model: str | None = None,
        gpu_memory: float | None = None,
        resources: Mapping[str, float] | None = None,
        devices: Iterable[Device] = (),
        links: DeviceLinks = DeviceLinks(),
        labels: Mapping[str, str] | None = None,
    ) -> None:
        self._set(name=name, host=host, rack=rack, address=address, fleet=fleet, links=links)
        self._set(
            resources=resources_of(resources, cpus=cpus, memory=memory),
            devices=devices_of(gpus, model, gpu_memory, devices),
            labels=labels or {},
        )


class Exclusion(Record):
    """What gets no new tasks: a host, an executor, or an executor's device."""

    _: KW_ONLY
    host: str = ""
    executor: ExecutorId = ExecutorId(0, 0)
    device: int | None = None


class UpfrontAllocation(Record):
    """A fixed number of executors, asked for at the start and held to the end."""

    executors: int = 1


class DynamicAllocation(Record):
    """Executors come and go with the tasks. A timeout of None never runs out."""

    _: KW_ONLY
    grain: Grain = "coarse"
    min_executors: int = 0
    initial_executors: int = 0
    max_executors: int = UNLIMITED
    max_executors_per_profile: int = UNLIMITED
    ratio: float = 1
    ramp: Ramp = "straight"
    backlog_timeout: timedelta = timedelta(seconds=1)
    sustained_backlog_timeout: timedelta = timedelta(seconds=1)
    idle_timeout: timedelta | None = timedelta(seconds=60)
    cached_timeout: timedelta | None = None
    shuffle_timeout: timedelta | None = timedelta()


class LocalityWaits(Record):
    """How long a stage waits for a slot at each distance from its data."""

    _: KW_ONLY
    executor: timedelta = timedelta(seconds=3)
    host: timedelta = timedelta(seconds=3)
    rack: timedelta = timedelta(seconds=3)


class ExclusionRules(Record):
    """When failures put a device, an executor or a host out of use. Zero turns a rule off."""

    _: KW_ONLY
    failures: int = 2
    devices_per_executor: int = 2
    executors_per_host: int = 2
    timeout: timedelta = timedelta(hours=1)


class Speculation(Record):
    """When a running task is a straggler, and gets a second attempt."""

    _: KW_ONLY
    quantile: float = 0.9
    multiplier: float = 3
    min_run_time: timedelta = timedelta(milliseconds=100)


class PoolSpec(Record):
    """A group of stages that shares the slots with other groups."""

    name: str
    _: KW_ONLY
    order: PoolOrder = "fifo"
    weight: int = 1
    min_share: int = 0


class StageSchedulerOptions(Record):
    """One application's settings."""

    _: KW_ONLY
    profile: ResourceProfile = ResourceProfile()
    supply: UpfrontAllocation | DynamicAllocation | None = None
    """With None, the host adds executors as it likes, and none is asked for or given back."""
    policy: AnyPolicy = "best-fit"
    reuse: Reuse = "exact"
    locality: LocalityWaits = LocalityWaits()
    exclusion: ExclusionRules = ExclusionRules()
    pools: Sequence[PoolSpec] = ()
    speculation: Speculation | None = None
    has_shuffle_service: bool = False
    max_failures: int = 4
    max_executor_losses: int = 16
    max_fetch_failures: int = 4
    executor_timeout: timedelta = timedelta(minutes=10)
    driver: Request = Request(cpus=1)
    use_caches: bool = True
