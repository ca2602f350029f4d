"""`pack` and `simulate`, which run the code of the command's subcommands of those names."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, TypeAlias, TypeVar

from . import _core
from ._amounts import StrPath
from ._errors import InputWarning, InvalidInput
from ._jobs import QueueSpec
from ._policies import AnyOrder, AnyPolicy
from ._results import Packing, Simulation
from ._tables import Columns, Table, columns_of, path_and_text

__all__ = ["pack", "simulate"]

_Item = TypeVar("_Item")
_OneOrMore: TypeAlias = _Item | Sequence[_Item]
_Choices: TypeAlias = _Item | Sequence[_Item] | Mapping[str, _Item]


def _is_several(given: object) -> bool:
    return isinstance(given, (list, tuple, range, Mapping)) or getattr(given, "ndim", 0) == 1


def _listed(given: Any, what: str) -> list[Any]:
    if given is None:
        return []
    if _is_several(given) and len(given) == 0:
        raise InvalidInput(f"{what} is an empty list")
    return list(given) if _is_several(given) else [given]


@dataclass
class Inputs:
    """What cannot be said on a command line."""

    queues: Sequence[QueueSpec] = ()
    with_units: Sequence[str] = ()
    texts: dict[StrPath, str] = field(default_factory=dict)
    policies: dict[str, object] = field(default_factory=dict)
    orders: dict[str, object] = field(default_factory=dict)

    def path_of(self, table: Table, name: str) -> StrPath:
        path, text = path_and_text(table, name, self.with_units)
        if text is not None:
            self.texts[path] = text
        return path


def _names_of(given: Any, what: str, own: dict[str, object]) -> list[str]:
    """A built-in goes by its own name. The user's go into `own`, under a key or a class's name."""
    names: list[str] = []
    for entry in _listed(given, what):
        if isinstance(given, Mapping):
            name, choice = str(entry), given[entry]
        else:
            name, choice = entry if isinstance(entry, str) else type(entry).__name__, entry
        if name in names:
            raise InvalidInput(f"{what} has {name} twice; give a dict, with a name for each")
        if name != choice:
            own[name] = choice
        names.append(name)
    return names


def _common(done: dict[str, Any]) -> dict[str, Any]:
    for text in done["warnings"]:
        warnings.warn(text, InputWarning, stacklevel=3)
    figures = json.loads(done["json"])
    return {"figures": figures, "report": done["report"], "_summary": done["summary"]}


def pack(
    nodes: Table | None = None,
    tasks: Table | None = None,
    *,
    policy: _Choices[AnyPolicy] = "lookahead",
    inflate: float | None = None,
    seed: int = 1,
    seeds: int = 1,
) -> Packing:
    """Offers the tasks in order to an empty cluster, and measures how much of it they fill.

    Without tables it uses a built-in workload. `inflate=1.3` shuffles and redraws the tasks until
    they ask for 1.3 times the GPUs. A list or a dict of policies, or several `seeds`, makes a
    comparison, in which each run has its own copy of a policy.
    """
    inputs = Inputs()
    files = []
    if nodes is not None and tasks is not None:
        files = [inputs.path_of(nodes, "nodes"), inputs.path_of(tasks, "tasks")]
    elif nodes is not None or tasks is not None:
        raise InvalidInput("give both nodes and tasks, or neither")
    done = _core.pack(
        inputs,
        files=files,
        policy=_names_of(policy, "policy", inputs.policies),
        compare=_is_several(policy) or seeds != 1,
        inflate=inflate,
        seed=seed,
        seeds=seeds,
    )
    columns = {name: done[name] for name in ("runs", "placements", "curves")}
    return Packing(**_common(done), **columns)


def _moment(given: str | timedelta | date | None) -> object:
    if isinstance(given, timedelta):
        return f"{given // timedelta(milliseconds=1)}ms"
    return given.isoformat() if isinstance(given, date) else "" if given is None else given


def _with_times_in_seconds(jobs: Table, fields: dict[str, str]) -> Table:
    """A timedelta can be a moment too, which files write in seconds. `fields` is told the unit."""
    if isinstance(jobs, (str, os.PathLike)):
        return jobs
    columns = columns_of(jobs, "jobs")
    for name in "submit", "start", "end":
        column = fields.get(name, name).partition(":")[0]
        values = columns.get(column, [])
        if any(isinstance(value, timedelta) for value in values):
            columns[column] = [
                value.total_seconds() if isinstance(value, timedelta) else value for value in values
            ]
            fields[name] = column + ":s"
    return columns


def _runs_of(figures: dict[str, Any]) -> Columns:
    rows = [
        {
            **{name: value for name, value in run.items() if isinstance(value, (str, int, float))},
            **{name: value for name, value in run["finished"].items() if name != "jobs"},
            "finished": run["finished"]["jobs"],
            "never_started": len(run["never_started"]),
        }
        for run in figures.get("runs", [figures])
    ]
    return {name: [row[name] for row in rows] for name in rows[0]}


def simulate(
    jobs: Table,
    nodes: _OneOrMore[Table] | None = None,
    *,
    cluster: _OneOrMore[str] | None = None,
    node_count: _OneOrMore[int] | None = None,
    columns: Mapping[str, str] | None = None,
    levels: Sequence[str] = (),
    order: _Choices[AnyOrder] | None = None,
    backfill: _OneOrMore[str] | None = None,
    backfill_depth: int = 500,
    policy: _Choices[AnyPolicy] | None = None,
    queues: Sequence[QueueSpec] = (),
    preempt: bool | None = None,
    defrag: str | None = None,
    since: str | timedelta | date | None = None,
    until: str | timedelta | date | None = None,
    why: str | int | None = None,
    keep_schedule: bool = True,
) -> Simulation:
    """Replays a log of jobs through the scheduler, and measures how long they wait.

    The keywords are the options of `accelsched simulate`, with `since` for its `--from`. The nodes
    come from a `cluster` such as "20x8", or from `nodes`, which may list Slurm's topology and
    partitions too. `columns` says where a field is, as in `{"submit": "submit_time:us"}`. A list of
    clusters, node counts, orders, backfills or policies makes a comparison of every mix, in which
    each run has its own copy of a policy and an order.
    """
    if cluster is not None and (nodes is not None or node_count is not None):
        raise InvalidInput("cluster takes the place of nodes and node_count; give one or the other")
    compare = any(map(_is_several, (cluster, node_count, order, backfill, policy)))
    if compare and why is not None:
        raise InvalidInput("why needs one mix of settings, and not lists")
    fields = dict(columns or {})
    jobs = _with_times_in_seconds(jobs, fields)
    inputs = Inputs(queues, [text.partition(":")[0] for text in fields.values() if ":" in text])
    listings = nodes if isinstance(nodes, (list, tuple)) else [] if nodes is None else [nodes]
    done = _core.simulate(
        inputs,
        jobs=[inputs.path_of(jobs, "jobs")],
        nodes=[
            inputs.path_of(table, f"nodes[{at}]" if len(listings) > 1 else "nodes")
            for at, table in enumerate(listings)
        ],
        cluster=_listed(cluster, "cluster"),
        node_count=_listed(node_count, "node_count"),
        columns=[f"{name}={column}" for name, column in fields.items()],
        levels=levels,
        order=_names_of(order, "order", inputs.orders),
        backfill=_listed(backfill, "backfill"),
        backfill_depth=backfill_depth,
        policy=_names_of(policy, "policy", inputs.policies),
        preempt=preempt,
        defrag=defrag or "",
        since=_moment(since),
        until=_moment(until),
        why="" if why is None else str(why),
        compare=compare,
        keep_schedule=keep_schedule and not compare,
    )
    common = _common(done)
    runs = _runs_of(common["figures"])
    if stuck := max(runs["never_started"]):
        text = f"up to {stuck} jobs can never start, and are left out of the waits"
        warnings.warn(f"{text}; see never_started in runs and figures", InputWarning, stacklevel=2)
    return Simulation(
        **common,
        runs=runs,
        timeline=done["timeline"],
        _jobs=done.get("jobs"),
        _schedule=done.get("schedule"),
    )
