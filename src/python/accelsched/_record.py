"""The base of the package's values."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, NoReturn, Self, TypeVar, dataclass_transform

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class FrozenDict(dict[_Key, _Value]):
    """A dict that cannot be changed, and so can be hashed. `dict(it)` gives one that can."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type[Self], tuple[dict[_Key, _Value]]]:
        return type(self), (dict(self),)

    def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        """Raises TypeError."""
        raise TypeError(f"a {type(self).__name__} cannot be changed; copy it with dict()")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse


def frozen(value: Any) -> Any:
    """Lists as tuples and dicts as FrozenDicts, which is how the library returns them."""
    if isinstance(value, list):
        return tuple(frozen(item) for item in value)
    if isinstance(value, Mapping) and not isinstance(value, FrozenDict):
        return FrozenDict(value)
    return value


def same(value: Any) -> Any:
    """A field with this default. Python 3.11 takes any dict for a mutable one."""
    return dataclasses.field(default_factory=lambda: value)


def default_of(field: dataclasses.Field[Any]) -> Any:
    made = field.default_factory
    return field.default if made is dataclasses.MISSING else made()


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
class Record:
    """A frozen dataclass: it compares, hashes and pickles, and `dataclasses.replace` changes it."""

    def __init_subclass__(cls, *, order: bool = False) -> None:
        has_init = "__init__" in vars(cls)
        dataclasses.dataclass(cls, frozen=True, repr=False, order=order, init=not has_init)

    def __post_init__(self) -> None:
        values = vars(self)
        for name, value in values.items():
            if isinstance(value, (list, dict)):
                values[name] = frozen(value)

    def _set(self, **values: object) -> None:
        """For a record with an `__init__` of its own."""
        vars(self).update((name, frozen(value)) for name, value in values.items())

    def __repr__(self) -> str:
        """Leaves out the fields that have their defaults."""
        shown = (
            f"{field.name}={value!r}"
            for field in dataclasses.fields(self)  # type: ignore[arg-type]
            if (value := getattr(self, field.name)) != default_of(field)
        )
        return f"{type(self).__name__}({', '.join(shown)})"


class Handle(Record, order=True):
    """An id. It is never given to a second object, so a stale one is harmless."""

    slot: int
    generation: int

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.slot}, {self.generation})"
