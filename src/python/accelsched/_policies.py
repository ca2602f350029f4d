"""Policies, filters and orders: the forms that they take, and the check of a user's class."""

from __future__ import annotations

import copy
import difflib
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from datetime import timedelta
from typing import Protocol, TypeAlias

from ._core import Candidate
from ._errors import InvalidInput
from ._record import Record

__all__ = [
    "AnyOrder", "AnyPolicy", "Balanced", "Conformance", "Domain", "Fair", "FairSharing", "Filter",
    "IdleDeviceReserve", "JobFacts", "Multifactor", "Order", "Policy", "WeightedSum", "filtered",
]


class Policy(Protocol):
    """Any object with `score`. These are optional:

        check(candidate) -> str | None          rules a candidate out, and says why
        pick_devices(choice) -> Iterable[int]   chooses the devices on a node
        score_domain(domain, node_is_idle)      is added, for each network domain of the node
        tie_rank(slot) -> int                   the lowest wins a tie
        observe(request, census)                sees each request before it is placed
        observe_gang(gang, census)              and each gang
        epoch                                   an int that must change when the scores do
        indexable                               False if scores depend on which node it is
        save() -> bytes, restore(state)         keep what it has learned in a snapshot

    Scores are remembered until `epoch` changes, so they must depend on the candidate alone.
    """

    def score(self, candidate: Candidate, /) -> float:
        """How good the candidate is. The highest wins, to nine decimal places."""


class Filter(Protocol):
    """Any object with `check`, for `filtered`. It may learn as a `Policy` may."""

    def check(self, candidate: Candidate, /) -> str | None:
        """None to allow the candidate; or a few words that name the objection in the refusal."""


class Domain(Record):
    """The room left in one network domain, such as a rack."""

    level: str
    nodes: int
    idle_nodes: int
    devices: float
    free_devices: float
    idle_devices: float


class IdleDeviceReserve(Record):
    """A filter: work without such a device must leave this much free for each idle one."""

    per_device: Mapping[str, float]
    kind: str = "gpu"


class WeightedSum(Record):
    """A policy that adds up others' scores: `WeightedSum([(3, "best-fit"), (1, Mine())])`.

    The first part picks the devices and orders ties. A part of weight 0 may be a filter.
    """

    parts: Sequence[tuple[int, AnyPolicy | Filter | IdleDeviceReserve]]


AnyPolicy: TypeAlias = str | Policy | WeightedSum


def filtered(policy: AnyPolicy, *filters: Filter | IdleDeviceReserve) -> WeightedSum:
    """The policy, choosing only among the candidates that all the filters allow."""
    for each in filters:
        if not isinstance(each, IdleDeviceReserve) and not hasattr(each, "check"):
            raise TypeError(f"a filter needs a method check(candidate), and {each!r} has none")
    return WeightedSum([(1, policy), *((0, each) for each in filters)])


class Conformance(Record):
    """What `check_policy` found. It is true if there were no problems."""

    deterministic: bool
    safe_to_index: bool
    problems: tuple[str, ...]
    hooks: tuple[str, ...]
    """The optional methods that the policy has."""

    def __bool__(self) -> bool:
        return not self.problems


class JobFacts(Record):
    """What an order knows of a waiting job. The amounts are for its fewest members."""

    submitted: timedelta
    priority: int
    limit: timedelta | None
    members: int
    devices: float
    cpus: float
    ageing: timedelta | None


class FairSharing(Record):
    """An order's `sharing`: the queue with the lowest weighted share gets the next turn."""

    _: KW_ONLY
    half_life: timedelta | None = None
    """If set, a queue's past use counts against it too."""
    history_weight: float = 1


class Order(Protocol):
    """Any object with `key`. If it has a `sharing` too, keys only order the jobs within a queue."""

    def key(self, job: JobFacts, /) -> float | timedelta | tuple[float | timedelta, ...]:
        """The job's place in line, in one or two parts. The lowest goes first, and then the oldest.

        It is asked at submission. To let jobs gain by waiting, add a handicap to `job.submitted`.
        """


class Balanced(Record):
    """The order "balanced" with settings: a job's handicap is its limit times `scale`."""

    _: KW_ONLY
    max_handicap: timedelta = timedelta(hours=60)
    scale: int = 4


class Fair(Record):
    """The order "fair" with settings."""

    _: KW_ONLY
    half_life: timedelta | None = None
    history_weight: float = 1
    within_queue: AnyOrder = "priority"


class Multifactor(Record):
    """The order "multifactor" with settings. `full_size` is the number of GPUs in the cluster."""

    _: KW_ONLY
    age_weight: int = 1000
    size_weight: int = 1000
    priority_weight: int = 1000
    max_age: timedelta = timedelta(days=7)
    full_size: int = 1000
    half_life: timedelta | None = timedelta(days=7)


AnyOrder: TypeAlias = str | Order | Balanced | Fair | Multifactor

_METHODS = (
    "score", "score_domain", "check", "pick_devices", "tie_rank", "observe", "observe_gang", "save",
    "restore",
)


def _present(given: object, what: str, methods: Sequence[str], values: Sequence[str]) -> list[str]:
    """Those of the names that the object has. One that it only nearly has would never be called."""
    if isinstance(given, type):
        raise TypeError(f"the {what} must be an object: write {given.__name__}(), with brackets")
    owner = type(given).__name__
    known = [*methods, *values]
    present = [name for name in known if getattr(given, name, None) is not None]
    for name in present:
        if name in methods and not callable(getattr(given, name)):
            raise TypeError(f"{owner}.{name} must be a method")
    missing = [name for name in known if name not in present]
    for name in dir(type(given)):
        if name.startswith("_") or name in known:
            continue
        is_method = callable(getattr(type(given), name))
        likely = missing if is_method else [each for each in missing if each == "indexable"]
        for meant in difflib.get_close_matches(name.lower(), likely, n=1, cutoff=0.8):
            raise InvalidInput(
                f"{owner}.{name} would never be used; did you mean {meant}? "
                "If it is a helper, start its name with an underscore"
            )
    return present


def hooks_of(policy: object, is_filter: bool) -> list[str]:
    """For the compiled part: what a user's policy has."""
    present = _present(policy, "policy", _METHODS, ("indexable", "epoch"))
    owner = type(policy).__name__
    if "score" not in present and not (is_filter and "check" in present):
        is_meant_as_filter = "check" in present or isinstance(policy, IdleDeviceReserve)
        hint = "; for a filter, use filtered(policy, filter)" if is_meant_as_filter else ""
        raise TypeError(f"a policy needs a method score(candidate), and {owner} has none{hint}")
    if ("save" in present) != ("restore" in present):
        raise InvalidInput(f"{owner} must have both of save and restore, or neither")
    return present


def check_order(order: object) -> None:
    """For the compiled part."""
    if "key" not in _present(order, "order", ("key",), ("sharing",)):
        raise TypeError(f"an order needs a method key(job), and {type(order).__name__} has none")


def copy_of(policy: object) -> object:
    """For the compiled part, where runs must not learn from each other."""
    try:
        return copy.deepcopy(policy)
    except TypeError as error:
        error.add_note(f"This call copies the {type(policy).__name__}; give it a __deepcopy__.")
        raise
