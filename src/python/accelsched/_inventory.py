"""What a `Probe` finds. What its source does not say is None."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Literal, TypeAlias

from ._nodes import Health, PciePath
from ._placements import AllocationId
from ._record import Record

__all__ = [
    "ComputeMode", "DeviceChanges", "Gpu", "GpuLink", "Inventory", "MigInstance", "NicLink",
    "ProbeSources",
]

ComputeMode: TypeAlias = Literal["shared", "exclusive_process", "prohibited"]
ProbeSources: TypeAlias = Literal["nvml_else_cuda", "nvml", "cuda", "both"]


class MigInstance(Record):
    """One compute instance of a GPU in MIG mode."""

    _: KW_ONLY
    uuid: str | None = None
    index: int | None = None
    profile: str | None = None
    gpu_instance: int | None = None
    compute_instance: int | None = None
    memory: int | None = None
    free_memory: int | None = None
    health: Health | None = None
    fault: str | None = None
    ordinal: int | None = None


class NicLink(Record):
    """The way from a GPU to one network card."""

    nic: str
    pcie: PciePath = "unknown"


class Gpu(Record):
    """One physical GPU."""

    _: KW_ONLY
    uuid: str | None = None
    index: int | None = None
    """nvidia-smi's number for it. CUDA's is `ordinal`."""
    pci_address: str | None = None
    model: str | None = None
    memory: int | None = None
    capability: tuple[int, int] | None = None
    free_memory: int | None = None
    utilisation_percent: int | None = None
    numa_node: int | None = None
    cpu_affinity: str | None = None
    nearest_nics: Sequence[str] = ()
    nvlink_domain: str | None = None
    health: Health | None = None
    fault: str | None = None
    compute_mode: ComputeMode | None = None
    mig_mode: bool | None = None
    mig_instances: Sequence[MigInstance] = ()
    reserved_memory: int | None = None
    ordinal: int | None = None
    is_fabric_ready: bool | None = None
    is_unidentified: bool = False
    nics: Sequence[NicLink] = ()


class GpuLink(Record):
    """The way between the GPUs at two positions in `Inventory.gpus`."""

    a: int
    b: int
    _: KW_ONLY
    nvlinks: int | None = None
    pcie: PciePath | None = None
    peer_access: bool | None = None
    peer_rank: int | None = None


class Inventory(Record):
    """The GPUs of one machine at one moment."""

    gpus: Sequence[Gpu] = ()
    links: Sequence[GpuLink] = ()
    _: KW_ONLY
    reason: str = ""
    """Why there are no GPUs."""
    warnings: Sequence[str] = ()
    is_partial: bool = False


class DeviceChanges(Record):
    """What a `refresh` did, by the devices' addresses. `affected` ran on lost or failed ones."""

    added: tuple[str, ...]
    lost: tuple[str, ...]
    failed: tuple[str, ...]
    recovered: tuple[str, ...]
    affected: tuple[AllocationId, ...]
    cordoned: tuple[str, ...]
