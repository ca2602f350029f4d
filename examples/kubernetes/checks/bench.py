"""Fills a cluster like openb's with the same pods under kube-scheduler and accelsched-kube."""

import csv
import itertools
import os
import random
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from cluster import GPU, PODS, Cluster, command_line, pod_spec
from plane import Json, Plane, control_plane

Row = dict[str, str]

GANG_SIZE = 4
MOST_ALLOCATED: Json = {"pluginConfig": [{"name": "NodeResourcesFit", "args": {"scoringStrategy": {
    "type": "MostAllocated",
    "resources": [{"name": GPU, "weight": 10}, {"name": "cpu", "weight": 1},
                  {"name": "memory", "weight": 1}]}}}]}
PROFILES: dict[str, list[Json]] = {"shipped": [], "tuned": [MOST_ALLOCATED], "accelsched": []}


@dataclass
class Arrival:
    name: str
    gpus: int
    spec: Json
    gang: str = ""


def rows_of(path: Path) -> list[Row]:
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def draw_arrivals(tasks: list[Row], capacity: int, seed: int) -> list[Arrival]:
    """Shuffled tasks, with fractions rounded up, for as long as the cluster has the GPUs."""
    arrivals: list[Arrival] = []
    for task in itertools.cycle(random.Random(seed).sample(tasks, len(tasks))):
        gpus = int(task["num_gpu"])
        if gpus > capacity:
            break
        capacity -= gpus
        spec = pod_spec(gpus, f"{task['cpu_milli']}m", f"{task['memory_mib']}Mi")
        arrivals.append(Arrival(f"pod-{len(arrivals)}", gpus, spec))
    return arrivals


def form_gangs(arrivals: list[Arrival]) -> None:
    """Every second 8-GPU pod is in a gang. Its members arrive among the other pods."""
    members = [it for it in arrivals if it.gpus == 8][::2]
    for at, member in enumerate(members[:len(members) - len(members) % GANG_SIZE]):
        member.gang = f"gang-{at // GANG_SIZE}"


def cpu_seconds(plane: Plane, name: str) -> float:
    if name not in plane.processes:
        return 0
    fields = Path(f"/proc/{plane.processes[name].pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(plane: Plane, name: str) -> float:
    status = Path(f"/proc/{plane.processes[name].pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def left_unbound(plane: Plane) -> set[str]:
    """Waits until nothing has been bound for five seconds."""
    def look() -> set[str]:
        unbound = plane.items(f"{PODS}?fieldSelector=spec.nodeName=")
        return {it["metadata"]["name"] for it in unbound}
    left = look()
    while left:
        time.sleep(5)
        if left == (left := look()):
            break
    return left


def fill(cluster: Cluster, placer: str, nodes: list[Row], arrivals: list[Arrival]) -> list[str]:
    plane = cluster.plane
    is_ours = placer == "accelsched"
    for at, node in enumerate(nodes):
        cluster.add_node(f"node-{at}", int(node["gpu"]), f"{node['cpu_milli']}m",
                         f"{node['memory_mib']}Mi")
    if is_ours:
        cluster.start_controller()
        cluster.await_metric(f"nodes {len(nodes)}")
    watched = ("accelsched", "scheduler", "api")
    before = [cpu_seconds(plane, name) for name in watched]
    began = time.monotonic()
    for pod in arrivals:
        labels = {"accelsched/group": pod.gang, "accelsched/group-size": str(GANG_SIZE)}
        cluster.add_pod(pod.name, pod.spec, labels if pod.gang else {}, is_ours)
    left = left_unbound(plane)
    seconds = time.monotonic() - began
    spent = [cpu_seconds(plane, name) - old for name, old in zip(watched, before)]

    allocated = sum(pod.gpus for pod in arrivals if pod.name not in left)
    bound_members = Counter(pod.gang for pod in arrivals if pod.gang and pod.name not in left)
    return [placer, f"{allocated / sum(int(node['gpu']) for node in nodes):.2%}",
            str(sum(pod.gpus == 8 and pod.name in left for pod in arrivals)),
            str(sum(count < GANG_SIZE for count in bound_members.values())),
            *(f"{1000 * each / len(arrivals):.2f}" for each in spent),
            f"{peak_megabytes(plane, 'accelsched' if is_ours else 'scheduler'):.0f}",
            f"{seconds:.0f}"]


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("openb", type=Path, help="the folder with openb's CSV files")
    parser.add_argument("--mix", default="multigpu50", help="its list of pods")
    parser.add_argument("--nodes", type=int, help="repeat its nodes until there are this many")
    parser.add_argument("--pods", type=int, help="stop after this many")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--placers", nargs="+", choices=PROFILES, default=list(PROFILES))
    given = parser.parse_args()
    listed = rows_of(given.openb / "openb_node_list_gpu_node.csv")
    nodes = list(itertools.islice(itertools.cycle(listed), given.nodes or len(listed)))
    arrivals = draw_arrivals(rows_of(given.openb / f"openb_pod_list_{given.mix}.csv"),
                             sum(int(node["gpu"]) for node in nodes), given.seed)[:given.pods]
    form_gangs(arrivals)
    print(f"{len(nodes)} nodes and {len(arrivals)} pods, of which",
          f"{sum(pod.gpus == 8 for pod in arrivals)} have 8 GPUs,",
          f"with {len({pod.gang for pod in arrivals} - {''})} gangs. CPU times are in ms a pod.")
    print("| Placed by | GPUs allocated | 8-GPU pods left | Half-bound gangs | accelsched-kube |"
          " kube-scheduler | API server | Peak MB | Seconds |")
    for placer in given.placers:
        with control_plane(given.servers, given.folder, PROFILES[placer]) as plane:
            cells = fill(Cluster(plane, given.programs), placer, nodes, arrivals)
            print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
