"""What a `Scheduler` tells its host."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY
from datetime import timedelta
from typing import Literal, TypeAlias

from ._gangs import Member
from ._jobs import Cause, JobId, JobState, ReclaimId, RunId
from ._nodes import NodeSpec
from ._placements import AllocationId, NodeId
from ._record import FrozenDict, Record, same

__all__ = [
    "Decisions", "JobEvent", "JobEventKind", "JobMove", "NodeType", "Reclaim", "ReclaimAnswer",
    "ScalingAdvice", "ScalingOptions", "SchedulerCounters", "SpareNode", "Start", "Stop",
]

ReclaimAnswer: TypeAlias = Literal["none", "accepted", "declined"]
JobEventKind: TypeAlias = Literal[
    "submitted", "started", "grew", "reclaimed", "accepted", "declined", "shrank", "requeued",
    "finished", "abandoned",
]


class Start(Record):
    """Launch these members. `allocations[i]` names `members[i]` from now on."""

    run: RunId
    members: tuple[Member, ...]
    allocations: tuple[AllocationId, ...]
    joins: bool
    """Whether they join a run that is under way."""
    revocable: bool
    on_trial: bool


class Reclaim(Record):
    """Ask the job to give these members back by the deadline, and then report `vacated`."""

    id: ReclaimId
    run: RunId
    allocations: tuple[AllocationId, ...]
    whole: bool
    cause: Cause
    deadline: timedelta
    enforced: bool
    """Whether a `Stop` follows at the deadline."""
    for_job: JobId | None
    answer: ReclaimAnswer


class Stop(Record):
    """Kill these members now."""

    run: RunId
    allocations: tuple[AllocationId, ...]
    cause: Cause
    leaves_job: JobState
    reclaim: ReclaimId | None
    """Under `confirm_stops`: pass it to `vacated` once they are dead."""


class Decisions(Record):
    """The result of `Scheduler.decide`. Carry out the stops first: starts may use their room."""

    stops: tuple[Stop, ...]
    starts: tuple[Start, ...]
    reclaims: tuple[Reclaim, ...]
    withdrawn: tuple[ReclaimId, ...]
    next_call: timedelta | None
    """When to call `decide` again if nothing happens before."""
    abandoned: tuple[JobId, ...]


class JobEvent(Record):
    """Something that has happened to a job, for an observer."""

    kind: JobEventKind
    time: timedelta
    run: RunId
    cause: Cause | None
    waited: timedelta


class SchedulerCounters(Record):
    """The jobs that wait and run now, and totals since the scheduler was made."""

    waiting: int
    running: int
    submitted: int
    started: int
    backfilled: int
    reclaimed: int
    requeued: int
    finished: int
    abandoned: int
    ignored: int


class NodeType(Record):
    """A kind of node that can be bought. The node's name is the type's."""

    node: NodeSpec
    _: KW_ONLY
    price: float = 1
    min: int = 0
    max: int = 1000
    nodes_per_domain: Mapping[str, int] = same(FrozenDict())


class ScalingOptions(Record):
    """The settings of `Scheduler.advise_scaling`."""

    _: KW_ONLY
    type_label: str = "node_type"
    max_moves: int = 10


class JobMove(Record):
    """A job that is to be stopped, and room in which it would fit again."""

    job: JobId
    to: tuple[Member, ...]


class SpareNode(Record):
    """A node that the cluster can do without, and the moves that would empty it."""

    node: NodeId
    moves: tuple[JobMove, ...]


class ScalingAdvice(Record):
    """Nodes to add, with the jobs that would then start; and nodes that can go."""

    add: tuple[NodeSpec, ...]
    price: float
    starts: tuple[JobId, ...]
    unhelped: tuple[JobId, ...]
    remove: tuple[SpareNode, ...]
