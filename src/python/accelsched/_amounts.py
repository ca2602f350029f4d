"""Sizes, and amounts of resources by name."""

from __future__ import annotations

import os
from numbers import Real
from typing import TypeAlias

from ._record import FrozenDict

__all__ = ["Bytes", "FrozenDict", "GiB", "KiB", "MiB", "Resources", "StrPath", "TiB"]

StrPath: TypeAlias = str | os.PathLike[str]


class Bytes(int):
    """A size, such as `16 * GiB` or `GiB * 1.5`. It tells a named resource's bytes from a count."""

    def __mul__(self, times: float) -> Bytes:
        if isinstance(times, Real):
            return Bytes(int(self) * times)
        return NotImplemented

    __rmul__ = __mul__

    def __add__(self, other: int) -> int:
        return _as_bytes(int(self) + other)

    def __sub__(self, other: int) -> int:
        return _as_bytes(int(self) - other)

    def __floordiv__(self, other: int) -> int:
        return int(self) // other if isinstance(other, Bytes) else _as_bytes(int(self) // other)

    def __repr__(self) -> str:
        for name, unit in (("TiB", TiB), ("GiB", GiB), ("MiB", MiB), ("KiB", KiB)):
            if self and self % unit == 0:
                return f"{self // unit} * {name}"
        return f"Bytes({self})" if self else "0"

    def __str__(self) -> str:
        return int.__repr__(self)


def _as_bytes(count: int) -> int:
    return Bytes(count) if type(count) is int else count


KiB = Bytes(1 << 10)
MiB = Bytes(1 << 20)
GiB = Bytes(1 << 30)
TiB = Bytes(1 << 40)


class Resources(FrozenDict[str, float]):
    """Amounts of "cpus", "memory" and any named resources. What is not listed is zero.

    Any dict will do as an argument. A named resource is a size if its amount is a `Bytes`.
    """

    @property
    def cpus(self) -> float:
        """The number of CPUs."""
        return self.get("cpus", 0)

    @property
    def memory(self) -> int:
        """The bytes of main memory."""
        return Bytes(self.get("memory", 0))
