"""Tasks that start together, and what a launcher tells each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Literal, TypeAlias

from ._placements import AllocationId, Placement
from ._record import Record
from ._requests import Request

__all__ = [
    "EnvironmentOptions", "Gang", "GpuVisibility", "HorovodController", "Member", "Rank", "Role",
    "Segment", "Spacing", "gang_of",
]

Spacing: TypeAlias = Literal["pack", "spread", "strict_pack", "strict_spread"]
GpuVisibility: TypeAlias = Literal["by_local_rank", "own", "unset"]
HorovodController: TypeAlias = Literal["gloo", "mpi"]


class Segment(Record):
    """Divides a role into parts of `size` members, each inside one domain of a network level."""

    size: int = 0
    level: str = ""


class Role(Record):
    """Members of a gang that all need the same."""

    request: Request
    count: int = 1
    """The fewest that the gang can run with."""
    _: KW_ONLY
    name: str = ""
    max_count: int = 0
    """If above `count`, the role gets as many as fit, up to this."""
    equal_per_node: bool = False
    per_node: int = 0
    ranked: bool = True
    """False for members outside the collective, such as parameter servers."""
    segment: Segment = Segment()
    required_level: str = ""


class Gang(Record):
    """Tasks that start together or not at all. A level is a label such as "rack"."""

    roles: Sequence[Role]
    _: KW_ONLY
    spacing: Spacing = "pack"
    one_gpu_model: bool = False
    required_level: str = ""
    """It stays inside one domain of this level, or waits."""
    preferred_level: str = ""
    spread_level: str = ""


def gang_of(
    count: int, request: Request, *, max_count: int = 0, required_level: str = ""
) -> Gang:
    """A packed gang of equal members."""
    return Gang([Role(request, count, max_count=max_count)], required_level=required_level)


class Member(Record):
    """One task of a gang, and its place."""

    role: int
    """A position in `Gang.roles`."""
    placement: Placement
    segment: int = 0


class Rank(Record):
    """One process of a collective, numbered as Horovod does it."""

    host: str
    rank: int
    size: int
    local_rank: int
    local_size: int
    cross_rank: int
    cross_size: int
    host_rank: int
    host_count: int
    member: int
    """Its position among the gang's members."""
    role: str
    role_rank: int
    role_size: int
    gpus: tuple[str, ...]
    """The addresses of its GPUs."""
    threads: int
    port: int
    allocation: AllocationId
    executor: str


class EnvironmentOptions(Record):
    """The settings of `torchrun_environments` and `horovod_environments`."""

    _: KW_ONLY
    address: str = ""
    """Where the processes meet. For torchrun, by default the host of rank 0."""
    port: int = 0
    visibility: GpuVisibility = "by_local_rank"
    network_interface: str = ""
    elastic: bool = False
    run_id: str = ""
    restart_count: int = 0
    max_restarts: int = 0
    controller: HorovodController = "gloo"
