"""What `pack` and `simulate` return. It is plain data, so it can cross between processes."""

from __future__ import annotations

import html
from dataclasses import dataclass
from typing import Any

from ._errors import Error
from ._tables import Columns

__all__ = ["Packing", "Simulation"]


@dataclass(frozen=True, repr=False)
class _Result:
    figures: dict[str, Any]
    """What the command prints with `--json`."""
    runs: Columns
    """A row of the main figures for each run."""
    report: str
    """The command's HTML page. A notebook shows it for the result."""
    _summary: str

    def __str__(self) -> str:
        return self._summary.rstrip()

    def _repr_html_(self) -> str:
        # In a frame, the page's style stays out of the notebook's.
        return (
            f'<iframe srcdoc="{html.escape(self.report)}" title="accelsched report" sandbox '
            'style="width:100%;height:720px;border:0"></iframe>'
        )


@dataclass(frozen=True, repr=False)
class Packing(_Result):
    """The result of `pack`. It prints as the command's summary."""

    placements: Columns
    """For the first seed: policy, task, node and devices. A refused task's node is None."""
    curves: Columns
    """How the cluster filled: policy, asked_percent and allocated_percent."""

    @property
    def allocated_percent(self) -> float:
        """The GPUs that were allocated at the end, under the first policy."""
        return float(self.runs["allocated_percent"][0])

    def __repr__(self) -> str:
        rows = zip(self.runs["policy"], self.runs["allocated_percent"])
        return f"<Packing: {', '.join(f'{name} {part:.2f}%' for name, part in rows)} of the GPUs>"


@dataclass(frozen=True, repr=False)
class Simulation(_Result):
    """The result of `simulate`. It prints as the command's summary. Times are in seconds."""

    timeline: Columns
    """Means over time: run (a row of `runs`), time, utilisation_percent and waiting."""
    _jobs: Columns | None
    _schedule: Columns | None

    @property
    def jobs(self) -> Columns:
        """A row for each job: job, queue, gpus, submit, start, end, wait and runs."""
        if self._jobs is None:
            raise Error("a comparison keeps no rows of jobs; simulate one mix of settings")
        return self._jobs

    @property
    def schedule(self) -> Columns:
        """A row for each node of each run of a job: job, node, gpus, start and end."""
        if self._schedule is None:
            raise Error("there is no schedule after a comparison, or with keep_schedule=False")
        return self._schedule

    def __repr__(self) -> str:
        waits = self.runs["mean_wait"]
        if len(waits) == 1:
            return f"<Simulation: {self.runs['finished'][0]} jobs, mean wait {waits[0]:.1f} s>"
        return f"<Simulation: {len(waits)} runs, mean waits {min(waits):.1f} to {max(waits):.1f} s>"
