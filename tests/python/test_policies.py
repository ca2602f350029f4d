import collections
import itertools
import random

import pytest

import accelsched as acs
from accelsched import Request
from conftest import Tightest, at, scheduler_of


class Counting(Tightest):
    def __init__(self):
        self.scores = 0

    def score(self, candidate):
        self.scores += 1
        return super().score(candidate)


class Learning(Tightest):
    def __init__(self):
        self.seen = collections.Counter()

    def observe(self, request, census):
        self.seen[request.gpus] += 1
        self.nodes = sum(count for _, _, count in census.nodes())

    def save(self):
        return str(self.seen.total()).encode()

    def restore(self, state):
        self.restored = state


def name_of(cluster, placement):
    return cluster.node(placement.node).name


def test_the_index_asks_about_equal_nodes_once():
    cluster = acs.Cluster()
    for number in range(1000):
        cluster.add_node(f"n{number}", gpus=8)
    policy = Counting()
    acs.Placer(cluster, policy).place(Request(gpus=1))
    assert policy.scores == 1


def test_a_policy_sees_which_node_it_is_only_if_it_is_not_indexable(cluster):
    class ByName:
        def score(self, candidate):
            return ord(candidate.node.name) + len(cluster.allocations_on(candidate.node_id))

    with pytest.raises(acs.Error, match="indexable"):
        acs.Placer(cluster, ByName()).place(Request(gpus=1))
    ByName.indexable = False
    assert name_of(cluster, acs.Placer(cluster, ByName()).place(Request(gpus=1))) == "c"


@pytest.mark.parametrize("scale", [1e-8, 1, 2**40, 1e300])
def test_scores_of_any_size_keep_their_order(cluster, scale):
    class Scaled:
        def score(self, candidate):
            return -candidate.devices_left * scale

    cluster.commit(acs.Placer(cluster).place(Request(gpus=1), within=cluster.nodes()[2:]))
    assert name_of(cluster, acs.Placer(cluster, Scaled()).place(Request(gpus=1))) == "c"


def test_a_sum_weighs_its_parts_and_refuses_a_score_too_large_to_add(cluster):
    class MostMemory:
        def score(self, candidate):
            return candidate.memory_left

    cluster.commit(acs.Placer(cluster).place(Request(gpus=1)))
    for weight, node in (1, "a"), (3, "b"):
        policy = acs.WeightedSum([(2, "best-fit"), (-weight, Tightest())])
        assert name_of(cluster, acs.Placer(cluster, policy).place(Request(gpus=1))) == node
    with pytest.raises(acs.InvalidInput, match="added to others"):
        acs.Placer(cluster, acs.WeightedSum([(1, "spread"), (1, MostMemory())])).place(Request())


def test_a_filters_words_are_in_the_refusal_and_it_holds_for_gangs_too(cluster):
    class KeepOne:
        def check(self, candidate):
            return "the spare GPU" if candidate.devices_left < 1 else None

    policy = acs.filtered("best-fit", KeepOne(), acs.IdleDeviceReserve({"cpus": 8}))
    placer = acs.Placer(cluster, policy)
    assert "the spare GPU" in str(placer.place(Request(gpus=4)))
    assert "idle-device reserve" in str(placer.place(Request(cpus=1)))
    assert (
        len(acs.GangPlacer(cluster, policy).place(acs.gang_of(1, Request(gpus=1), max_count=12)))
        == 9
    )


def test_a_policy_can_score_racks(cluster):
    class SmallestRack(Tightest):
        def score_domain(self, rack, node_is_idle):
            return -rack.nodes

    assert (
        name_of(cluster, acs.Placer(cluster, SmallestRack(), levels=["rack"]).place(Request()))
        == "c"
    )


def test_what_a_policy_has_learned_is_in_the_snapshot_and_advice_teaches_it_nothing():
    policy = Learning()
    scheduler = scheduler_of(2, policy=policy)
    scheduler.submit(at(0), Request(gpus=0.5))
    scheduler.decide(at(0))
    scheduler.submit(at(0), acs.gang_of(1, Request(gpus=16)))
    scheduler.decide(at(0))
    assert scheduler.advise_scaling([acs.NodeType(acs.NodeSpec("big", gpus=16))]).add
    assert (policy.seen, policy.nodes) == ({0.5: 1}, 2)
    fresh, stranger = Learning(), Learning()
    acs.Scheduler.restore(scheduler.snapshot(), at(0), policy=fresh)
    acs.Scheduler.restore(scheduler_of(1).snapshot(), at(0), policy=stranger)
    assert fresh.restored == b"1" and not hasattr(stranger, "restored")


def test_the_check_passes_a_sound_policy_and_catches_two_that_are_not():
    class Dice:
        def score(self, candidate):
            return random.random()

    class Moody(Learning):
        def score(self, candidate):
            return candidate.devices_left * (-1) ** (self.seen.total() // 10)

    class Honest(Moody):
        def epoch(self):
            return self.seen.total() // 10

    sound = acs.check_policy(Tightest(), requests=300)
    assert sound and sound.safe_to_index and sound.hooks == ("pick_devices",)
    assert "not deterministic" in acs.check_policy(Dice(), requests=100).problems[0]
    assert "not safe to index" in acs.check_policy(Moody(), requests=100).problems[0]
    assert acs.check_policy(Honest(), requests=100)


@pytest.mark.parametrize(
    "body, error, words",
    [
        (
            {"score": lambda self, candidate: None},
            TypeError,
            "result of score must be a number, not None",
        ),
        ({"score": lambda self, candidate: float("nan")}, acs.InvalidInput, "NaN"),
        ({"score": lambda self, candidate: 1 / 0}, ZeroDivisionError, "zero"),
        ({"score": None}, TypeError, "needs a method score"),
        ({"check": lambda self, candidate: False}, TypeError, "None to allow"),
        ({"chek": lambda self, candidate: None}, acs.InvalidInput, "did you mean check"),
        ({"is_indexable": False}, acs.InvalidInput, "did you mean indexable"),
        ({"save": lambda self: b""}, acs.InvalidInput, "both of save and restore"),
        ({"pick_devices": lambda self, choice: [99]}, acs.InvalidInput, "above 63"),
    ],
)
def test_a_faulty_policy_raises_in_the_caller_whoever_that_is(cluster, body, error, words):
    policy = type("Mine", (Tightest,), body)()
    for use in (
        lambda: acs.Placer(cluster, policy).place(Request(gpus=1)),
        lambda: acs.check_policy(policy),
        lambda: acs.pack(policy=policy),
    ):
        with pytest.raises(error, match=words):
            use()


def test_a_class_given_for_its_object_is_told_so(cluster):
    with pytest.raises(TypeError, match=r"write Tightest\(\)"):
        acs.Placer(cluster, Tightest)


@pytest.mark.parametrize(
    "key",
    [
        lambda job: -job.devices,
        lambda job: (job.limit is None, job.submitted - at(job.devices * 100)),
    ],
)
def test_an_order_lets_the_largest_job_go_first(key):
    order = type("Largest", (), {"key": staticmethod(key)})()
    scheduler = scheduler_of(0, order=acs.Fair(within_queue=order))
    scheduler.cordon(scheduler.add_node("a", gpus=8))
    jobs = [
        scheduler.submit(at(second), Request(gpus=gpus)) for second, gpus in enumerate((0.5, 8, 2))
    ]
    assert scheduler.waiting() == (jobs[1], jobs[2], jobs[0])


def test_an_order_that_raises_leaves_the_scheduler_as_it_was():
    class NeedsLimit:
        def key(self, job):
            return job.limit

    scheduler = scheduler_of(1, order=NeedsLimit())
    scheduler.submit(at(0), Request(), limit=at(1))
    before = scheduler.snapshot()
    with pytest.raises(TypeError, match="result of key must be a number, not None"):
        scheduler.submit(at(0), Request())
    assert scheduler.snapshot() == before


def test_whichever_call_of_the_policy_raises_no_job_is_lost_or_started_twice():
    class Failing(Counting):
        def score(self, candidate):
            if self.scores == fails_at:
                self.scores += 1
                raise KeyboardInterrupt
            return super().score(candidate)

    for fails_at in itertools.count():
        scheduler = scheduler_of(3, policy=Failing())
        works = Request(gpus=0.5), acs.gang_of(3, Request(gpus=4)), Request(gpus=2), Request(gpus=1)
        jobs = [scheduler.submit(at(0), work) for work in works]
        try:
            scheduler.decide(at(0))
            break
        except KeyboardInterrupt:
            assert sorted(start.run.job for start in scheduler.decide(at(0)).starts) == jobs
            assert scheduler.cluster.allocated() == 15.5
    assert fails_at > 3
