"""What a `StageScheduler` tells its driver."""

from __future__ import annotations

from datetime import timedelta
from typing import Literal, TypeAlias

from ._amounts import Resources
from ._gangs import Rank
from ._nodes import NodeSpec
from ._record import Record
from ._requests import Request
from ._stages import ExecutorId, StageId, TaskId

__all__ = [
    "BarrierPeers", "ExecutorDemand", "ExecutorRelease", "ExecutorShrink", "Launch", "Locality",
    "StageAwaits", "StageDecisions", "StageEnd", "StageResult", "StageStatus", "TaskKill",
]

Locality: TypeAlias = Literal["executor", "host", "rack", "any"]
StageResult: TypeAlias = Literal[
    "finished", "failed", "impossible", "timed_out", "input_failed", "cancelled"
]
StageAwaits: TypeAlias = Literal["nothing", "inputs", "executors", "slots", "locality"]


class BarrierPeers(Record):
    """The address and the rank of each task of a barrier stage, by its index."""

    peers: tuple[str, ...]
    ranks: tuple[Rank, ...]


class Launch(Record):
    """Run this task. `node` describes its executor, and `devices` are positions there."""

    task: TaskId
    executor: ExecutorId
    node: NodeSpec
    devices: tuple[int, ...]
    locality: Locality
    barrier: BarrierPeers | None
    stage_name: str
    is_speculative: bool

    def addresses(self, kind: str = "gpu") -> list[str]:
        """The addresses of the task's devices of one kind."""
        held = (self.node.devices[position] for position in self.devices)
        return [device.address for device in held if device.kind == kind]

    def __repr__(self) -> str:
        task = f"task {self.task.index} of {self.stage_name!r}, attempt {self.task.attempt}"
        return f"<Launch: {task}, on {self.node.name!r} with devices {self.devices}>"


class TaskKill(Record):
    """Stop this task now. Its end need not be reported."""

    task: TaskId
    executor: ExecutorId


class StageEnd(Record):
    """A stage is over. `message` says why, unless it finished."""

    stage: StageId
    result: StageResult
    message: str


class ExecutorRelease(Record):
    """Stop this executor. The scheduler has forgotten it already."""

    executor: ExecutorId
    name: str


class ExecutorShrink(Record):
    """Give back all of the executor but these resources, and these shares of its devices."""

    executor: ExecutorId
    resources: Resources
    shares: tuple[float, ...]


class ExecutorDemand(Record):
    """The executors to ask a cluster manager for. It replaces the fleet's earlier demand."""

    fleet: int
    container: Request
    overhead: Resources
    target: int
    missing: int
    """How many more to get now. Requests that are still open count among them."""
    together: int
    """How many of those a barrier stage needs before it can start."""


class StageDecisions(Record):
    """The result of `StageScheduler.decide`. Carry the lists out in this order."""

    kills: tuple[TaskKill, ...]
    launches: tuple[Launch, ...]
    ends: tuple[StageEnd, ...]
    shrinks: tuple[ExecutorShrink, ...]
    releases: tuple[ExecutorRelease, ...]
    demands: tuple[ExecutorDemand, ...]
    next_call: timedelta | None


class StageStatus(Record):
    """How many of a stage's tasks are in each state, and what the waiting ones wait for."""

    waiting: int
    running: int
    finished: int
    awaits: StageAwaits
    speculative: int
    result: StageResult | None
