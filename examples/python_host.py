"""A host in Python: it packs fractions of a GPU through ctypes until one is refused.

Usage: python3 python_host.py path/to/libaccelsched.so

A struct that starts with its size can be cut short after the last field that is used.
"""

import ctypes
import sys
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char, c_char_p, c_double, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any


class Error(ctypes.Structure):
    _fields_ = [("status", c_int64), ("message", c_char * 1016)]


class Resources(ctypes.Structure):
    _fields_ = [("cpus", c_double), ("memory", c_int64), ("others", c_void_p), ("count", c_size_t)]


class Sized(ctypes.Structure):
    _fields_: Sequence[Any] = [("size", c_size_t)]

    def __init__(self, **fields: object) -> None:
        super().__init__(size=ctypes.sizeof(type(self)), **fields)


class Device(Sized):
    _fields_ = [("kind", c_char_p), ("address", c_char_p)]


class NodeSpec(Sized):
    _fields_ = [
        ("name", c_char_p),
        ("resources", Resources),
        ("devices", POINTER(Device)),
        ("device_count", c_size_t),
    ]


class DeviceRequest(Sized):
    _fields_ = [("kind", c_char_p), ("count", c_size_t), ("share", c_double)]


class Request(Sized):
    _fields_ = [
        ("resources", Resources),
        ("devices", POINTER(DeviceRequest)),
        ("device_count", c_size_t),
    ]


class Grant(ctypes.Structure):
    _fields_ = [
        ("position", c_size_t),
        ("share", c_double),
        ("kind", c_char_p),
        ("address", c_char_p),
    ]


class Placement(Sized):
    _fields_ = [
        ("node", c_uint64),
        ("node_name", c_char_p),
        ("resources", Resources),
        ("grants", POINTER(Grant)),
    ]


class Refused(Exception):
    """The answer was no."""


library = ctypes.CDLL(sys.argv[1])


def call(name: str, *arguments: object) -> None:
    error = Error()
    status = library[f"accelsched_{name}"](*arguments, byref(error))
    if status != 0:
        raise (Refused if status > 0 else RuntimeError)(error.message.decode())


def run_task(cluster: c_void_p, placer: c_void_p, share: float) -> str:
    gpu = DeviceRequest(share=share)
    request = Request(resources=Resources(cpus=1), devices=ctypes.pointer(gpu), device_count=1)
    placed = POINTER(Placement)()
    call("placer_place", placer, byref(request), None, byref(placed))
    try:
        call("cluster_commit", cluster, byref(placed), c_size_t(1), c_uint64(0), byref(c_uint64()))
        return f"{placed.contents.node_name.decode()}, {placed.contents.grants[0].address.decode()}"
    finally:
        library.accelsched_free(placed)


def main() -> None:
    cluster, placer = c_void_p(), c_void_p()
    call("cluster_create", byref(cluster))
    gpus = (Device * 2)(Device(address=b"GPU-a"), Device(address=b"GPU-b"))
    node = NodeSpec(name=b"node", resources=Resources(cpus=8), devices=gpus, device_count=2)
    call("cluster_add_node", cluster, byref(node), byref(c_uint64()))
    call("placer_create", cluster, None, byref(placer))
    for share in (0.7, 1, 0.3, 0.1):
        try:
            print(f"{share}: {run_task(cluster, placer, share)}")
        except Refused as refusal:
            print(f"{share}: {refusal}")
    library.accelsched_placer_destroy(placer)
    library.accelsched_cluster_destroy(cluster)


if __name__ == "__main__":
    main()
