"""What the tasks of job.py noted."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Sighting:
    stage: str
    partition: int
    attempt: int
    host: str
    executor: str
    cpus: int
    gpus: list[str]


def read(folder: Path, stage: str) -> list[Sighting]:
    """By partition, then attempt."""
    found = [Sighting(**json.loads(file.read_text())) for file in folder.glob(f"{stage}.*.task")]
    return sorted(found, key=lambda task: (task.partition, task.attempt))


def devices(tasks: Sequence[Sighting]) -> list[tuple[str, str]]:
    """One entry for each use."""
    return [(task.host, gpu) for task in tasks for gpu in task.gpus]


def footprint(tasks: Sequence[Sighting]) -> tuple[int, int, int]:
    """The numbers of hosts, executors and devices."""
    return (len({task.host for task in tasks}), len({task.executor for task in tasks}),
            len(set(devices(tasks))))
