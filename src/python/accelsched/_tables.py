"""Tables, from files or from columns. Columns become text, so that both have one reader."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Container, Iterable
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
    if isinstance(value, Bytes):
        return f"{value}B"
    if isinstance(value, float):
        # A column of whole numbers turns into floats once one is missing.
        return "" if value != value else int(value) if value.is_integer() else value
    if isinstance(value, (list, tuple, set, frozenset)) or getattr(value, "ndim", 0) > 0:
        return "|".join(str(_cell(item)) for item in value)
    if value is None or type(value).__name__ == "NAType" or value != value:
        return ""
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, timedelta):
        # As on a clock, it keeps its meaning whatever unit the column is said to have.
        minutes, milliseconds = divmod(abs(value) // timedelta(milliseconds=1), 60_000)
        sign = "-" if value < timedelta() else ""
        return f"{sign}{minutes // 60}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
    return value.isoformat() if isinstance(value, date) else value


def _values(name: object, column: Any) -> list[Any]:
    if isinstance(column, (str, bytes, dict)) or not isinstance(column, Iterable):
        raise TypeError(f"column {name!r} must be a list or an array, not {type(column).__name__}")
    array: Any = column
    if getattr(array, "ndim", 1) != 1:
        raise InvalidInput(f"there are several columns named {name!r}, or it has rows of its own")
    kind = getattr(getattr(array, "dtype", None), "kind", "")
    if kind in ("M", "m") and type(array).__module__ == "numpy":
        array = array.astype(f"{kind}8[us]")  # or `tolist` would give bare nanoseconds
    return list(array.tolist() if hasattr(array, "tolist") else array)


def columns_of(table: _HasColumns, name: str) -> Columns:
    if not hasattr(table, "keys"):
        raise TypeError(f"{name} must be a path, or columns by name, not {type(table).__name__}")
    columns = {str(key): _values(key, table[key]) for key in table.keys()}
    # A frame's index is a column too, once it has a name.
    index: Any = getattr(table, "index", None)
    for level in getattr(index, "names", ()):
        if level is not None and level not in columns:
            columns[level] = _values(level, index.get_level_values(level))
    if len({len(cells) for cells in columns.values()}) > 1:
        lengths = ", ".join(f"{key} has {len(cells)}" for key, cells in columns.items())
        raise InvalidInput(f"the columns of {name} differ in length: {lengths}")
    return columns


def _cells(name: str, values: list[Any], has_unit: bool) -> list[Any]:
    types = set(map(type, values))
    if float in types and name.lower() in ("jobid", "jobidraw"):
        raise InvalidInput(
            f"{name} has floats, in which step 7.0 is job 7; read it with dtype={{{name!r}: str}}"
        )
    # A frame keeps `16 * GiB` as a plain number, and no machine has a pebibyte.
    if name.lower() in ("memory", "memory_mib") and not has_unit:
        if any(type(value) in (int, float) and value >= 2**30 for value in values):
            raise InvalidInput(f"{name} is in MiB, and seems to hold bytes; divide it by MiB")
    if types <= {str, int}:
        return values
    return [value if type(value) is str else _cell(value) for value in values]


def path_and_text(
    table: Table, name: str, with_units: Container[str] = ()
) -> tuple[StrPath, str | None]:
    """A path; or for columns, the name by which errors call them, and their text."""
    if isinstance(table, (str, os.PathLike)):
        return table, None
    columns = columns_of(table, name)
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows(zip(*(_cells(key, it, key in with_units) for key, it in columns.items())))
    return f"<{name}>", text.getvalue()


def read_nodes(nodes: Table) -> tuple[NodeSpec, ...]:
    """The nodes of a table, or of the output of `kubectl`, `scontrol` or `sinfo`."""
    return _core.parse_nodes(*path_and_text(nodes, "nodes"))


def read_tasks(tasks: Table) -> tuple[Task, ...]:
    """The tasks of a table as `pack` takes it."""
    return _core.parse_tasks(*path_and_text(tasks, "tasks"))
