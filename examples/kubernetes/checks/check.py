"""Checks accelsched-kube against a real API server and kube-scheduler."""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Callable

from cluster import EVENTS, LEASES, NODES, PODS, Cluster, command_line, expect, pod_spec
from plane import Failure, Json, control_plane, wait_for

DRA = "/apis/resource.k8s.io/v1"
CLAIMS = f"{DRA}/namespaces/default/resourceclaims"
SLICES = f"{DRA}/resourceslices"
JOBS = "/apis/batch/v1/namespaces/default/jobs"
BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets"
CONFIG_MAPS = "/api/v1/namespaces/accelsched/configmaps"
CLASSES = "/apis/scheduling.k8s.io/v1/priorityclasses"
DRIVER = "gpu.nvidia.com"


def pods_of_job(cluster: Cluster, job: str, count: int) -> list[str]:
    """Those that are alive, by index."""
    def look() -> list[str] | None:
        names = sorted(name for name, pod in cluster.pods().items()
                       if name.startswith(f"{job}-") and "deletionTimestamp" not in pod["metadata"]
                       and pod["status"]["phase"] in ("Pending", "Running"))
        return names if len(names) == count else None
    return wait_for(f"{count} pods of {job}", look, 60)


def add_job(cluster: Cluster, name: str, size: int, notes: Json) -> list[str]:
    spec = pod_spec(8, schedulingGates=[{"name": "accelsched/gate"}])
    cluster.plane.call("POST", JOBS, {"metadata": {"name": name}, "spec": {
        "completionMode": "Indexed", "completions": size, "parallelism": size,
        "template": {"metadata": {"annotations": notes}, "spec": spec}}})
    return pods_of_job(cluster, name, size)


def guide(cluster: Cluster) -> None:
    """The shipped manifests take an operator to a queued gang, and the log replays."""
    plane = cluster.plane
    for at in range(3):
        cluster.add_node(f"n{at}")
    cluster.apply("deployment.yaml", "--dry-run=server")
    cluster.apply("queues.yaml")
    cluster.start_controller("--log=events.jsonl")
    cluster.apply("gang.yaml")
    gang = pods_of_job(cluster, "train", 4)
    cluster.await_event(gang[0], "room for 3 of 4")
    expect("in queue research, as a gang of 4" in plane.kubectl("describe", "pod", gang[0]),
           "kubectl describe does not say why the pod waits")
    cluster.await_metric("waiting_pods 4")
    cluster.add_node("n3")
    cluster.await_bound(gang)
    cluster.await_metric('queue_gpus{queue="research"} 32')
    expect(cluster.page("/healthz") and cluster.page("/readyz"), "it is not healthy and ready")

    command = cluster.programs / "accelsched"
    subprocess.run([command, "replay", plane.folder / "events.jsonl"], check=True,
                   stdout=subprocess.DEVNULL)
    (plane.folder / "jobs.csv").write_text("submit,duration,gpus\n0,60,32\n")
    figures = subprocess.run(
        [command, "simulate", "--jobs", plane.folder / "jobs.csv", "--nodes", "-"], check=True,
        input=plane.kubectl("get", "nodes", "-o", "json"), stdout=subprocess.PIPE, text=True).stdout
    expect("4 nodes" in figures, f"simulate has misread kubectl's nodes: {figures}")


def admission(cluster: Cluster) -> None:
    """The policy gates the GPU pods of a namespace that has asked for it."""
    def is_gated(spec: Json) -> bool:
        pod = cluster.plane.call("POST", f"{PODS}?dryRun=All",
                                 {"metadata": {"name": "probe"}, "spec": spec})
        return {"name": "accelsched/gate"} in pod["spec"].get("schedulingGates", [])

    cluster.apply("gate-policy.yaml")
    cluster.plane.kubectl("label", "namespace", "default", "accelsched/managed=true")
    try:
        wait_for("the policy to gate a GPU pod", lambda: is_gated(pod_spec(1)))
        expect(is_gated(pod_spec(1, schedulingGates=[{"name": "other"}])), "one gate hid ours")
        expect(not is_gated(pod_spec(0)), "a pod with no GPU was gated")
        expect(not is_gated(pod_spec(1, nodeName="n0")), "a pod that has a node was gated")
    finally:
        cluster.plane.kubectl("label", "namespace", "default", "accelsched/managed-")
    wait_for("the policy to let the namespace go", lambda: not is_gated(pod_spec(1)))


def queues(cluster: Cluster) -> None:
    """Quotas bind and change without a restart, and a broken edit changes nothing."""
    def write(text: str) -> None:
        cluster.plane.call("PATCH", f"{CONFIG_MAPS}/accelsched-queues",
                           {"data": {"queues.yaml": text}})

    cluster.add_node("n0")
    cluster.apply("queues.yaml")
    write("[{name: a, limit: {nvidia.com/gpu: 4}}, {name: b, guarantee: {nvidia.com/gpu: 4}}]")
    cluster.start_controller("--preempt")
    first = cluster.add_pod("first", pod_spec(4), {"accelsched/queue": "a"})
    cluster.await_bound([first])
    second = cluster.add_pod("second", pod_spec(4), {"kueue.x-k8s.io/queue-name": "a"})
    cluster.await_event(second, "the limit of queue 'a' leaves 0 of 4 gpu")
    cluster.await_event(cluster.add_pod("lost", pod_spec(1), {"accelsched/queue": "c"}),
                        "has no queue 'c'")
    write("[{name: a, limit: {gpus: 8}}]")
    cluster.await_metric("queues_valid 0")
    cluster.expect_untouched([second], [first])
    write("[{name: a}, {name: b, guarantee: {nvidia.com/gpu: 4}}]")
    cluster.await_bound([second])
    owed = cluster.add_pod("owed", pod_spec(4), {"accelsched/queue": "b"})
    cluster.await_deleting([second])
    cluster.expect_untouched([owed], [first], 1)
    cluster.finish_deleting()
    cluster.await_bound([owed])


def indexed_job(cluster: Cluster) -> None:
    """Neighbouring indexes share a rack, and a replacement joins its peers."""
    for at in range(3):
        for rack in "ab":
            cluster.add_node(f"n{at}{rack}", rack=rack)
    cluster.start_controller("--levels=rack")
    gang = add_job(cluster, "ring", 4,
                   {"accelsched/segment-size": "2", "accelsched/segment-topology": "rack"})
    racks = [node[-1] for node in cluster.await_bound(gang)]
    expect(racks[0] == racks[1] != racks[2] == racks[3], f"the indexes are in racks {racks}")
    cluster.set_phase(gang[3], "Failed")
    replacement = pods_of_job(cluster, "ring", 4)[3]
    expect(cluster.await_bound([replacement])[0][-1] == racks[2], "it has left its segment")


def dra(cluster: Cluster) -> None:
    """Claims get distinct devices, beside one that kube-scheduler has allocated."""
    plane = cluster.plane

    def claimant(name: str, count: int, **request: object) -> Json:
        exactly = {"deviceClassName": DRIVER, "count": count, **request}
        plane.call("POST", CLAIMS, {"metadata": {"name": name}, "spec": {
            "devices": {"requests": [{"name": "gpus", "exactly": exactly}]}}})
        return pod_spec(0, resourceClaims=[{"name": "gpus", "resourceClaimName": name}])

    def devices_of(name: str) -> set[str]:
        allocation = plane.call("GET", f"{CLAIMS}/{name}")["status"]["allocation"]
        return {result["device"] for result in allocation["devices"]["results"]}

    cluster.add_node("n0", gpus=0)
    plane.call("POST", f"{DRA}/deviceclasses", {"metadata": {"name": DRIVER}, "spec": {
        "selectors": [{"cel": {"expression": f'device.driver == "{DRIVER}"'}}]}})
    plane.call("POST", SLICES, {"metadata": {"name": "n0"}, "spec": {
        "driver": DRIVER, "nodeName": "n0",
        "pool": {"name": "n0", "generation": 1, "resourceSliceCount": 1},
        "devices": [{"name": f"gpu-{at}"} for at in range(4)]}})
    cluster.start_controller()
    cluster.await_bound([cluster.add_pod("other", claimant("other", 1), is_gated=False)])
    cluster.await_bound([cluster.add_pod("ours", claimant("ours", 3))])
    expect(len(devices_of("other") | devices_of("ours")) == 4, "a device was given twice")
    later = cluster.add_pod("later", claimant("later", 2))
    cluster.await_event(later, "at best 0 of 2")
    odd = claimant("odd", 1, selectors=[{"cel": {"expression": "size(device.attributes) > 1"}}])
    cluster.await_event(cluster.add_pod("odd", odd), "cannot judge claim odd")
    freed = devices_of("ours")
    cluster.set_phase("ours", "Succeeded")
    cluster.await_bound([later])
    expect(devices_of("later") < freed, "the later claim has a device that is in use")


def budgets(cluster: Cluster) -> None:
    """A gang that its budget protects is passed over whole, for a victim of a higher priority."""
    for at in range(3):
        cluster.add_node(f"n{at}")
    for name, value in (("middle", 10), ("high", 20)):
        cluster.plane.call("POST", CLASSES, {"metadata": {"name": name}, "value": value})
    cluster.start_controller("--preempt")
    gang = cluster.add_gang("kept", 2, pod_spec(8))
    middle = cluster.add_pod("middle", pod_spec(8, priorityClassName="middle"))
    cluster.await_bound([*gang, middle])
    for name in (*gang, middle):
        cluster.set_phase(name, "Running")
    cluster.plane.call("POST", BUDGETS, {"metadata": {"name": "kept"}, "spec": {
        "minAvailable": 1, "selector": {"matchLabels": {"accelsched/group": "kept"}}}})
    wait_for("the budget to be counted", lambda: bool(
        cluster.plane.call("GET", f"{BUDGETS}/kept")["status"]["disruptionsAllowed"]))
    high = cluster.add_pod("high", pod_spec(8, priorityClassName="high"))
    cluster.await_deleting([middle])
    cluster.await_event(middle, "stopped for default/pod/high")
    cluster.finish_deleting()
    cluster.await_bound([high])
    cluster.expect_untouched([], gang)


def stranger(cluster: Cluster) -> None:
    """A gang whose member loses its room is undone whole, and the stranger is left alone."""
    plane = cluster.plane
    for at in range(2):
        cluster.add_node(f"n{at}")
    plane.stop("scheduler")
    try:
        cluster.start_controller("--bind-timeout=3")
        gang = cluster.add_gang("pair", 2, pod_spec(8))
        wait_for("the gates to be lifted", lambda: not any(
            it["spec"].get("schedulingGates") for it in cluster.pods().values()))
        cluster.add_pod("stranger", pod_spec(1, nodeName="n1"), is_gated=False)
    finally:
        plane.start_scheduler([])
    cluster.await_deleting(gang)
    cluster.await_event(gang[0], "1 of 2 pods not bound after 3 s")
    cluster.finish_deleting()
    cluster.expect_untouched([], ["stranger"])
    cluster.add_node("n2")
    nodes = cluster.await_bound(cluster.add_gang("pair", 2, pod_spec(8)))
    expect(set(nodes) == {"n0", "n2"}, f"the gang's second try is on {nodes}")


def replicas(cluster: Cluster) -> None:
    """One replica schedules. The other takes over after a kill, and at once after a clean stop."""
    for at in range(6):
        cluster.add_node(f"n{at}")
    cluster.start_controller(name="one")
    cluster.await_metric("leader 1", "one")
    cluster.start_controller(name="two")
    nodes = cluster.await_bound(cluster.add_gang("a", 2, pod_spec(8)))
    cluster.await_metric("leader 0", "two")
    cluster.plane.stop("one")
    nodes += cluster.await_bound(cluster.add_gang("b", 2, pod_spec(8)))
    cluster.start_controller(name="one")
    expect(cluster.plane.stop("two", signal.SIGTERM) == 0, "a clean stop has failed")
    nodes += cluster.await_bound(cluster.add_gang("c", 2, pod_spec(8)), 10)
    expect(len(set(nodes)) == 6, "a node was given twice")


def dry_run(cluster: Cluster) -> None:
    """A dry run says where pods would go, and writes nothing."""
    cluster.add_node("n0")
    cluster.add_pod("fits", pod_spec(8))
    cluster.add_pod("waits", pod_spec(8))
    before = json.dumps(cluster.pods())
    cluster.start_controller("--dry-run")
    for words in ("would place default/fits on n0", "default/waits: Waiting"):
        wait_for(words, lambda: words in cluster.plane.log_of("accelsched"))
    expect(json.dumps(cluster.pods()) == before, "a pod has changed")
    ours = cluster.plane.items(f"{EVENTS}?fieldSelector=source=accelsched")
    expect(not ours and not cluster.plane.items(LEASES), "an Event or a Lease was written")


def tls(cluster: Cluster) -> None:
    """A server that the kubeconfig's authority has not signed is refused."""
    cluster.plane.make_certificate("other")
    cluster.start_controller(
        name="wary", kubeconfig=cluster.plane.write_kubeconfig("wary", cluster.token, "other.crt"))
    wait_for("a complaint", lambda: "certificate" in cluster.plane.log_of("wary"))
    expect(not cluster.page("/readyz", "wary") and not cluster.plane.items(LEASES), "it went on")


def restart(cluster: Cluster) -> None:
    """The controller outlives the API server, and misses nothing that happens around that."""
    for at in range(2):
        cluster.add_node(f"n{at}")
    cluster.start_controller()
    first = cluster.add_gang("first", 2, pod_spec(8))
    cluster.await_bound(first)
    second = cluster.add_gang("second", 2, pod_spec(8))
    cluster.plane.stop("api")
    wait_for("the controller to notice", lambda: not cluster.page("/readyz"))
    cluster.plane.start_api_server()
    for name in first:
        cluster.set_phase(name, "Succeeded")
    cluster.await_bound(second, 120)


CHECKS: dict[str, Callable[[Cluster], None]] = {it.__name__: it for it in (
    guide, admission, queues, indexed_job, dra, budgets, stranger, replicas, dry_run, tls, restart)}


def clear(cluster: Cluster) -> None:
    """Stops the controllers, looks through their logs, and empties the cluster."""
    plane = cluster.plane
    for name in cluster.ports:
        expect(name not in plane.processes or plane.processes[name].poll() is None, f"{name} died")
        if name in plane.processes:
            plane.stop(name)
        log = plane.log_of(name)
        expect(cluster.token not in log, "the token is in the log")
        expect("starting over" not in log, f"{name} has met an error:\n{log}")
    cluster.ports.clear()
    plane.call("DELETE", f"{JOBS}?propagationPolicy=Background")
    for path in (PODS, CLAIMS, BUDGETS, NODES, SLICES, CONFIG_MAPS, LEASES, EVENTS):
        plane.call("DELETE", f"{path}?gracePeriodSeconds=0")
    wait_for("the pods to go", lambda: not cluster.pods())


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CHECKS))
    given = parser.parse_args()
    if unknown := set(given.names) - set(CHECKS):
        parser.error(f"there is no check {unknown.pop()}")
    with control_plane(given.servers, given.folder, []) as plane:
        cluster = Cluster(plane, given.programs)
        for name in given.names or CHECKS:
            began = time.monotonic()
            try:
                CHECKS[name](cluster)
                clear(cluster)
            except Failure as failure:
                for event in plane.items(EVENTS):
                    print(event["involvedObject"]["name"], event["reason"], event["message"])
                sys.exit(f"FAILED {name}: {failure}\nThe logs are in {plane.folder}")
            print(f"ok {name}, in {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
