"""Times the Python package beside the command, on openb. Usage: speed.py FOLDER_OF_OPENB"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas

import accelsched as acs

TURNS = 21


class BestFit:
    def score(self, candidate: acs.Candidate) -> float:
        return -candidate.devices_left / 8 - candidate.cpus_left / 128

    def pick_devices(self, choice: acs.DeviceChoice) -> Iterable[int]:
        return choice.fullest()


def median_seconds(cases: dict[str, Callable[[], object]]) -> dict[str, float]:
    """The cases take turns, so that a busy machine slows them alike."""
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(TURNS):
        for name, case in cases.items():
            start = time.perf_counter()
            case()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(each) for name, each in times.items()}


def compare_with_command(nodes: Path, tasks: Path) -> None:
    command = ["accelsched", "pack", "--nodes", str(nodes), "--tasks", str(tasks), "--json"]
    frames = pandas.read_csv(nodes), pandas.read_csv(tasks)
    seconds = median_seconds(
        {
            "the command": lambda: subprocess.check_output(command),
            "pack, from paths": lambda: acs.pack(nodes, tasks),
            "pack, from frames": lambda: acs.pack(*frames),
        }
    )
    for name, taken in seconds.items():
        print(f"{name:36}{1000 * taken:9.1f} ms {taken / seconds['the command']:6.2f} times")


def loop_rate(nodes: Path, tasks: Path, policy: acs.AnyPolicy) -> float:
    cluster = acs.Cluster()
    for node in acs.read_nodes(nodes):
        cluster.add_node(node)
    placer = acs.Placer(cluster, policy)
    requests = [task.request for task in acs.read_tasks(tasks)]
    start = time.perf_counter()
    for request in requests:
        if placed := placer.place(request):
            cluster.commit(placed)
    return len(requests) / (time.perf_counter() - start)


def compare_policies(nodes: Path, tasks: Path) -> None:
    policies: dict[str, acs.AnyPolicy] = {"built-in": "best-fit", "Python": BestFit()}
    runs = acs.pack(nodes, tasks, policy=policies, inflate=1.3, seeds=10).runs
    for (name, policy), rate, part in zip(
        policies.items(), runs["decisions_per_second"], runs["allocated_percent"]
    ):
        looped = statistics.median(loop_rate(nodes, tasks, policy) for _ in range(5))
        print(f"{name + ' best-fit, in pack':36}{rate:9,.0f} decisions/s, {part:.2f}% allocated")
        print(f"{name + ' best-fit, in a loop':36}{looped:9,.0f} decisions/s")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    files = folder / "openb_node_list_gpu_node.csv", folder / "openb_pod_list_default.csv"
    compare_with_command(*files)
    compare_policies(*files)
