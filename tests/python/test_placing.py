from fractions import Fraction

import pytest

import accelsched as acs
from accelsched import GiB, Request
from conftest import SAMPLES


def test_thirds_fill_a_gpu_exactly_and_a_fourth_is_told_why_not():
    cluster = acs.Cluster()
    cluster.add_node("a", gpus=1)
    placer = acs.Placer(cluster)
    held = [
        cluster.commit(placer.place(Request(gpus=third)), owner=7)
        for third in (1 / 3, Fraction(1, 3), 1 / 3)
    ]
    refusal = placer.place(Request(gpus=1 / 3))
    assert not refusal and not refusal.is_permanent
    assert refusal.shortfalls[0].rule == "free_share"
    assert cluster.allocated(owner=7) == pytest.approx(1)
    with pytest.raises(TypeError, match="must be a Placement, not Refusal: 1 node"):
        cluster.commit(refusal)
    assert all(map(cluster.release, held))
    assert cluster.allocated() == 0


def test_a_request_by_memory_takes_that_share_and_a_fallback_serves_another_model(cluster):
    placer = acs.Placer(cluster)
    assert placer.place(Request(gpus=10 * GiB)).grants[0].share == 0.25
    either = Request(gpus=acs.gpu(2, models="H100"), fallbacks=[acs.Fallback(devices=[acs.gpu(4)])])
    placed = placer.place(either)
    assert (placed.wish, placed.devices) == (1, (0, 1, 2, 3))
    assert cluster.capacity("memory") == 768 * GiB


def test_a_decision_that_has_gone_stale_raises_and_holds_nothing(cluster):
    placer = acs.Placer(cluster)
    first, second = placer.place(Request(gpus=1)), placer.place(Request(gpus=1))
    cluster.commit(first)
    with pytest.raises(acs.Refused) as raised:
        cluster.commit(second)
    assert raised.value.refusal.shortfalls[0].rule == "stale"
    with pytest.raises(acs.Refused):
        cluster.resize_node(first.node, acs.NodeSpec("a"))
    assert cluster.allocated() == 1


def test_a_batch_keeps_to_the_nodes_given_and_a_lost_nodes_id_names_no_successor(cluster):
    placer = acs.Placer(cluster)
    a, b, _ = cluster.nodes()
    batch = placer.place_many(Request(gpus=1), 100, within=[b])
    assert [placement.node for placement in batch] == [b] * 4
    cluster.commit_all(batch)
    assert len(cluster.lose_node(b)) == 4
    successor = cluster.add_node("d", gpus=4)
    assert successor.slot == b.slot and b not in cluster and a in cluster
    assert not placer.place(Request(gpus=1), within=[b])
    with pytest.raises(acs.InvalidInput, match="not in this cluster"):
        cluster.node(b)


def test_a_gang_stays_in_a_rack_and_each_process_is_told_its_part(cluster):
    gang = acs.gang_of(6, Request(cpus=2, gpus=1), required_level="rack")
    members = acs.GangPlacer(cluster, levels=["rack"]).place(gang)
    ranks = acs.assign_ranks(cluster, gang, members, cluster.commit_all(members))
    assert [(rank.host, rank.local_rank) for rank in ranks] == [
        ("a", 0),
        ("a", 1),
        ("a", 2),
        ("a", 3),
        ("b", 0),
        ("b", 1),
    ]
    last = acs.torchrun_environments(ranks, port=1234)[5]
    last["MINE"] = "too"
    assert (last["RANK"], last["WORLD_SIZE"], last["MASTER_ADDR"], last["MASTER_PORT"]) == (
        "5",
        "6",
        "a",
        "1234",
    )
    assert acs.horovod_environments(ranks, address="x", port=9)[4]["HOROVOD_CROSS_RANK"] == "1"
    with pytest.raises(acs.InvalidInput, match="rendezvous"):
        acs.horovod_environments(ranks)


def test_an_elastic_gang_grows_when_a_node_comes_and_shrinks_by_its_newest(cluster):
    gang = acs.gang_of(2, Request(gpus=4), max_count=4)
    placer = acs.GangPlacer(cluster, "spread")
    members = placer.place(gang)
    cluster.commit_all(members)
    assert len(members) == 3 and placer.grow(gang, members) == ()
    cluster.add_node("d", gpus=4)
    members += placer.grow(gang, members)
    assert acs.shrink(gang, members, 1) == (3,)
    assert [rank.size for rank in acs.ranks_of_hosts([("a", 2), ("b", 2)], most=3)] == [3, 3, 3]


def test_a_cluster_comes_back_from_a_file_and_so_does_one_of_the_first_release(cluster, tmp_path):
    held = cluster.commit(acs.Placer(cluster).place(Request(gpus=0.5)))
    cluster.save(tmp_path / "state")
    assert acs.Cluster.restore(tmp_path / "state").allocation(held) == cluster.allocation(held)
    assert acs.Cluster.restore(SAMPLES / "snapshots" / "cluster-1.snapshot").allocated() > 0
    with pytest.raises(acs.FileError, match="cut short"):
        acs.Cluster.restore(cluster.snapshot()[:-1])


def test_saved_probe_output_describes_a_node_and_a_lost_gpu_is_noticed():
    files = [SAMPLES / "devices" / name for name in ("query.csv", "topo.txt")]
    inventory = acs.Probe.saved(files).read()
    spec = acs.fill_in(acs.NodeSpec("a", cpus=8), inventory)
    assert [device.address for device in spec.devices if device.kind == "gpu"] == [
        gpu.uuid for gpu in inventory.gpus
    ]
    assert any(link.nvlinks for link in spec.links.pairs.values())
    cluster = acs.Cluster()
    node = cluster.add_node(spec)
    assert cluster.node(node) == spec
    changes = cluster.refresh(node, acs.Inventory(inventory.gpus[:-1]))
    assert changes.lost == (inventory.gpus[-1].uuid,)


def test_the_live_probe_finds_gpus_or_says_why_not():
    inventory = acs.Probe().read()
    assert bool(inventory.gpus) != bool(inventory.reason)
