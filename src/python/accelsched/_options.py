"""A `Scheduler`'s settings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from datetime import timedelta

from ._amounts import StrPath
from ._decisions import JobEvent
from ._policies import AnyOrder, AnyPolicy
from ._record import Record

__all__ = [
    "Backfill", "DemandDefrag", "DisruptionBudget", "FixedEstimator", "Lending",
    "MeasuringEstimator", "PeriodicDefrag", "Preemption", "SchedulerOptions",
]

UNLIMITED = 2**64 - 1


class Backfill(Record):
    """What may pass a blocked job, where the names of the usual settings will not do."""

    _: KW_ONLY
    depth: int = 500
    """How many blocked jobs the scheduler looks at."""
    reservations: int = 1
    """How many of those are booked a start that no later job may put off."""
    trials: int = 0
    trial_period: timedelta = timedelta(seconds=30)


class Preemption(Record):
    """When running jobs are stopped for waiting ones."""

    _: KW_ONLY
    for_priority: bool = False
    for_guarantees: bool = False
    for_fair_share: bool = False
    min_run_time: timedelta = timedelta()
    max_stops_per_job: int = 10


class FixedEstimator(Record):
    """Takes the same part of every allocation as slack."""

    slack_fraction: float = 0.25


class MeasuringEstimator(Record):
    """Takes as slack what lies above the recent peak of `report_use`, and a margin."""

    _: KW_ONLY
    margin: float = 0.1
    warm_up: timedelta = timedelta(minutes=2)


class Lending(Record):
    """Lends what is allocated but unused to best-effort jobs."""

    estimator: MeasuringEstimator | FixedEstimator = MeasuringEstimator()
    _: KW_ONLY
    resources: Sequence[str] = ("cpus", "gpu")
    history: timedelta = timedelta(minutes=10)


class DemandDefrag(Record):
    """Drains room for large jobs that have waited long."""

    _: KW_ONLY
    patience: timedelta = timedelta(hours=14)
    patience_power: int = 5
    small_job: float = 0.5
    max_jobs: int = 16
    lost_work_cost: float = 0.02
    requeue_cost: timedelta = timedelta(minutes=5)
    must_move: bool = False
    interval: timedelta = timedelta(minutes=10)


class PeriodicDefrag(Record):
    """Drains nodes for blocked jobs at a steady rate."""

    _: KW_ONLY
    interval: timedelta = timedelta(minutes=10)
    nodes_per_hour: float = 1
    max_draining: int = UNLIMITED
    max_whole: int = 2
    graceful: bool = True
    retirement: timedelta = timedelta()


class DisruptionBudget(Record):
    """Limits on defragmentation."""

    _: KW_ONLY
    max_draining_nodes: int = UNLIMITED
    max_stops_per_job: int = 3
    lost_hours_per_day: float | None = None


class SchedulerOptions(Record):
    """A scheduler's settings. They are fixed for its life, and a snapshot does not hold them."""

    _: KW_ONLY
    order: AnyOrder = "fifo"
    """One of fifo, priority, sjf, fair, balanced and multifactor; or an `Order`."""
    policy: AnyPolicy = "lookahead"
    backfill: str | Backfill = "easy"
    """One of easy, none, greedy, conservative and trial."""
    preemption: Preemption = Preemption()
    levels: Sequence[str] = ()
    """The labels that name network domains, widest first."""
    grace: timedelta = timedelta(seconds=30)
    """From a `Reclaim` to its deadline, for a job that names none."""
    enforce_limits: bool = False
    start_timeout: timedelta | None = None
    repair_timeout: timedelta = timedelta(minutes=10)
    enforce_quota_changes: bool = False
    lending: Lending | None = None
    defrag: str | DemandDefrag | PeriodicDefrag = "off"
    disruption: DisruptionBudget = DisruptionBudget()
    ageing: timedelta | None = None
    """A job gains one priority for each such time that it waits."""
    confirm_stops: bool = False
    use_caches: bool = True
    observer: Callable[[JobEvent], object] | None = None
    """Hears each event, at the end of `decide`. It may make any call but `decide`."""
    event_log: StrPath | None = None
    """A file to which each call is added, for `accelsched replay`."""
