"""Jobs, queues and reservations, as a `Scheduler` is told of them and reports them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from datetime import timedelta
from typing import Literal, TypeAlias

from . import _core
from ._gangs import Gang
from ._placements import NodeId, Refusal
from ._record import FrozenDict, Handle, Record, same
from ._requests import Request

__all__ = [
    "AdoptedMember", "Adoption", "Cause", "DeviceUse", "JobEnding", "JobId", "JobState",
    "JobStatus", "JobTerms", "JobUpdate", "Maintenance", "NameKind", "OnFailure", "QueueSpec",
    "QueueStatus", "QuotaShortfall", "ReclaimId", "ReservationId", "ReservationSpec", "RunId",
    "UnknownName", "UseSample", "Wait", "WaitReason", "WaitSummary",
]

OnFailure: TypeAlias = Literal["requeue", "repair", "give_up", "carry_on"]
JobState: TypeAlias = Literal["waiting", "running", "gone"]
Cause: TypeAlias = Literal[
    "priority", "guarantee", "reservation", "revoked", "maintenance", "quota", "defragmentation",
    "time_limit", "cancelled", "failed", "node_lost", "device_failed", "start_timeout",
    "unrepaired", "elastic", "fair_share", "resized", "taken_back", "dependency", "trial",
]
WaitReason: TypeAlias = Literal[
    "never", "unavailable", "not_before", "quota", "resources", "reservation", "making_room",
    "turn", "held", "dependency",
]
NameKind: TypeAlias = Literal["resource", "model", "label", "level"]


class JobId(Handle):
    """Names a job from its submission until it is gone."""


class ReclaimId(Handle):
    """Names a `Reclaim`."""


class ReservationId(Handle):
    """Names a reservation or a maintenance window."""


class RunId(Record, order=True):
    """One attempt at running a job. Events name it, so that a late one cannot reach the next."""

    job: JobId
    attempt: int


class JobTerms(Record):
    """How a job is to be treated, apart from what it needs."""

    _: KW_ONLY
    queue: str = ""
    """A path such as "eng/vision". The empty one is the root."""
    priority: int = 0
    limit: timedelta | None = None
    """The longest that it expects to run, by which backfill plans."""
    not_before: timedelta | None = None
    on_failure: OnFailure = "requeue"
    max_retries: int = 3
    preemptible: bool = True
    min_run_time: timedelta | None = None
    grace: timedelta | None = None
    """How long it needs to stop."""
    checkpoint_interval: timedelta | None = None
    best_effort: bool = False
    """Whether it will run on borrowed resources."""
    lends: bool = True
    key: str = ""
    """A second submission with this key, while the job lives, returns the first one's id."""
    after: Sequence[JobId] = ()
    may_preempt: bool = True
    held: bool = False


class JobUpdate(Record):
    """What `Scheduler.update` changes. What is None stays as it is."""

    _: KW_ONLY
    priority: int | None = None
    limit: timedelta | None = None
    removes_limit: bool = False
    queue: str | None = None
    role: int = 0
    """The position of the role that `count` and `max_count` are for."""
    count: int | None = None
    max_count: int | None = None


class AdoptedMember(Record):
    """Where one member of adopted work runs. Without `devices`, the scheduler guesses them."""

    node: NodeId
    devices: Sequence[int] = ()
    role: int = 0


class Adoption(Record):
    """Work that runs already."""

    gang: Gang
    members: Sequence[AdoptedMember]
    _: KW_ONLY
    terms: JobTerms = JobTerms()
    since: timedelta | None = None
    is_foreign: bool = False
    """Someone else's work takes room and quota, and is never stopped."""


class QueueSpec(Record):
    """A queue's share and quota. A quota is like `{"gpu": 8, "gpu:H100": 2, "cpus": 64}`."""

    name: str
    _: KW_ONLY
    weight: float = 1
    guarantee: Mapping[str, float] = same(FrozenDict())
    limit: Mapping[str, float] = same(FrozenDict())
    borrows: bool = True
    lends: bool = True


class ReservationSpec(Record):
    """Whole nodes for one queue: those named, and `count` more that can each hold `each`."""

    name: str = ""
    _: KW_ONLY
    queue: str = ""
    nodes: Sequence[NodeId] = ()
    count: int = 0
    each: Request = Request()
    start: timedelta | None = None
    end: timedelta | None = None
    evicts: bool = True
    lends: bool = False


class Maintenance(Record):
    """Nodes that nobody may use for a time."""

    _: KW_ONLY
    nodes: Sequence[NodeId]
    start: timedelta
    end: timedelta | None = None
    name: str = "maintenance"
    enforced: bool = True


class DeviceUse(Record):
    """How busy the device at a position is with a member's own work, from 0 to 1."""

    device: int
    share: float


class UseSample(Record):
    """What one member uses at some moment. What is not listed was not measured."""

    _: KW_ONLY
    resources: Mapping[str, float] = same(FrozenDict())
    devices: Sequence[DeviceUse] = ()


class JobEnding(Record):
    """When a job ended; and why, unless it succeeded."""

    time: timedelta
    cause: Cause | None


class JobStatus(Record):
    """All that a scheduler knows of a job. Of one that is gone, that is at most its `ending`."""

    state: JobState
    gang: Gang
    terms: JobTerms
    submitted: timedelta
    waited: timedelta
    run: RunId | None
    started: timedelta | None
    is_revocable: bool
    is_foreign: bool
    is_stopping: bool
    reclaims: tuple[ReclaimId, ...]
    missing: tuple[int, ...]
    """For a gang under repair: how many members each role lacks."""
    repair_by: timedelta | None
    awaits: tuple[JobId, ...]
    paused_until: timedelta | None
    failures: int
    times_preempted: int
    ending: JobEnding | None
    is_on_trial: bool


class QueueStatus(Record):
    """What a queue holds now, with those below it."""

    used: Mapping[str, float]
    borrowed: Mapping[str, float]
    share: float
    past_share: float
    waiting: int
    running: int
    unknown_resources: tuple[str, ...]


class WaitSummary(Record):
    """How long the jobs that are in line have waited."""

    jobs: int
    mean: timedelta
    median: timedelta
    p90: timedelta
    longest: timedelta


class QuotaShortfall(Record):
    """A quota that a job would break."""

    queue: str
    resource: str
    needed: float
    available: float
    kept_idle: bool

    def __str__(self) -> str:
        return _core.text_of(self)


class Wait(Record):
    """Why a job waits. It prints as a sentence."""

    reason: WaitReason
    refusal: Refusal | None
    quota: QuotaShortfall | None
    behind: JobId | None
    reservation: str
    estimated_start: timedelta | None
    held_for: JobId | None
    is_on_offer: bool
    is_paused: bool

    def __str__(self) -> str:
        return _core.text_of(self)

    def __repr__(self) -> str:
        return f"<Wait for {self.reason!r}: {self}>"


class UnknownName(Record):
    """A name that no node has: it is misspelt, or its nodes have yet to come."""

    kind: NameKind
    name: str
    used_by: str
    suggestion: str

    def __str__(self) -> str:
        return _core.text_of(self)
