import json
import shutil
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

import accelsched as acs

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests" / "samples"


def at(seconds):
    return timedelta(seconds=seconds)


class Tightest:
    """Best fit, with the built-in one's weights."""

    def score(self, candidate):
        return -candidate.devices_left / 8 - candidate.cpus_left / 128

    def pick_devices(self, choice):
        return choice.fullest()


def command(*arguments):
    """What the command that came with the package prints with --json."""
    program = shutil.which("accelsched")
    assert program, "the accelsched command is not on the PATH"
    return json.loads(subprocess.check_output([program, *map(str, arguments), "--json"]))


def in_new_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=300)


@pytest.fixture
def cluster():
    made = acs.Cluster()
    for name, rack in ("a", "r1"), ("b", "r1"), ("c", "r2"):
        made.add_node(
            name,
            cpus=32,
            memory=256 * acs.GiB,
            gpus=4,
            model="A100",
            gpu_memory=40 * acs.GiB,
            labels={"rack": rack},
        )
    return made


def scheduler_of(nodes, **options):
    made = acs.Scheduler(**options)
    for number in range(nodes):
        made.add_node(f"n{number}", cpus=32, gpus=8)
    return made
