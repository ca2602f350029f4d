"""Tables, from files or from columns. Columns become text, so that both have one reader."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any, Protocol, TypeAlias

from . import _core
from ._amounts import Bytes, StrPath
from ._errors import InvalidInput
from ._nodes import NodeSpec
from ._requests import Task

__all__ = ["Columns", "Table", "read_nodes", "read_tasks"]

Columns: TypeAlias = dict[str, list[Any]]


class _HasColumns(Protocol):
    def keys(self) -> Iterable[Any]: ...

    def __getitem__(self, name: Any, /) -> Any: ...


Table: TypeAlias = StrPath | _HasColumns
"""A file's path; or columns by name, such as a dict of lists or a pandas frame."""


def _cell(value: Any) -> object:
    """What a file would have for the value."""
    if value is None or type(value).__name__ == "NAType" or value != value:
        return ""
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, Bytes):
        return f"{value}B"
    if isinstance(value, float):
        # A column of whole numbers turns into floats once one is missing.
        return int(value) if value.is_integer() else value
    if isinstance(value, timedelta):
        return _cell(value.total_seconds())
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, (list, tuple)):
        return "|".join(str(_cell(item)) for item in value)
    return value


def _cells(name: object, column: Any) -> list[object]:
    if isinstance(column, (str, bytes, dict)) or not isinstance(column, Iterable):
        raise TypeError(f"column {name!r} must be a list or an array, not {type(column).__name__}")
    array: Any = column
    if getattr(array, "ndim", 1) != 1:
        raise InvalidInput(f"there are several columns named {name!r}, or it has rows of its own")
    kind = getattr(getattr(array, "dtype", None), "kind", "")
    if kind in ("M", "m") and type(array).__module__ == "numpy":
        array = array.astype(f"{kind}8[us]")  # or `tolist` would give bare nanoseconds
    values = array.tolist() if hasattr(array, "tolist") else list(array)
    if set(map(type, values)) <= {str, int}:
        return list(values)
    return [value if type(value) is str else _cell(value) for value in values]


def path_and_text(table: Table, name: str) -> tuple[StrPath, str | None]:
    """A path; or for columns, the name by which errors call them, and their text."""
    if isinstance(table, (str, os.PathLike)):
        return table, None
    if not hasattr(table, "keys"):
        raise TypeError(f"{name} must be a path, or columns by name, not {type(table).__name__}")
    columns = {key: _cells(key, table[key]) for key in table.keys()}
    # A frame's index is a column too, once it has a name.
    index: Any = getattr(table, "index", None)
    for level in getattr(index, "names", ()):
        if level is not None and level not in columns:
            columns[level] = _cells(level, index.get_level_values(level))
    if len({len(cells) for cells in columns.values()}) > 1:
        lengths = ", ".join(f"{key} has {len(cells)}" for key, cells in columns.items())
        raise InvalidInput(f"the columns of {name} differ in length: {lengths}")
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*columns.values()))
    return f"<{name}>", text.getvalue()


def read_nodes(nodes: Table) -> tuple[NodeSpec, ...]:
    """The nodes of a table as `pack` takes it, or of the output of `kubectl get nodes -o json`."""
    return _core.parse_nodes(*path_and_text(nodes, "nodes"))


def read_tasks(tasks: Table) -> tuple[Task, ...]:
    """The tasks of a table as `pack` takes it."""
    return _core.parse_tasks(*path_and_text(tasks, "tasks"))
