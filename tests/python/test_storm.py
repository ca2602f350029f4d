"""Calls every method at random, with values that the library has returned and then some damage."""

import dataclasses
import os
import random
import re

import pytest

import accelsched as acs
from accelsched import Request
from conftest import SAMPLES, Tightest, at

SEEDS = int(os.environ.get("ACCELSCHED_STORM_SEEDS", 30))
NUMBERS = [0, 1, 2, 3, 7, 63, 64, 65, 5000, -1, 0.5, 2**31, 2**32 - 1, 2**63 - 1, 2**64 - 1, 1e30]
FUNCTIONS = [
    acs.assign_ranks,
    acs.shrink,
    acs.fill_in,
    acs.torchrun_environments,
    acs.horovod_environments,
    acs.ranks_of_hosts,
]


class Fickle(Tightest):
    def __init__(self, dice):
        self.dice = dice

    def score(self, candidate):
        if self.dice.random() < 0.02:
            raise ZeroDivisionError
        return self.dice.choice(NUMBERS) + candidate.connectedness

    def check(self, candidate):
        return self.dice.choice([None, None, None, "no"])


class Storm:
    def __init__(self, seed):
        self.dice = dice = random.Random(seed)
        policy = dice.choice(["lookahead", Tightest(), Fickle(dice)])
        self.cluster = acs.Cluster()
        self.scheduler = acs.Scheduler(
            policy=policy,
            levels=["rack"],
            preemption=acs.Preemption(for_priority=True),
            lending=acs.Lending(acs.FixedEstimator()),
            backfill=dice.choice(["easy", "trial"]),
        )
        self.driver = acs.StageScheduler(policy=policy)
        objects = [
            self.cluster,
            self.scheduler,
            self.driver,
            acs.Placer(self.cluster, policy),
            acs.GangPlacer(self.cluster, dice.choice([None, policy]), levels=["rack"]),
        ]
        self.calls = FUNCTIONS + [
            getattr(each, name)
            for each in objects
            for name in dir(each)
            if name[0] != "_"
            and name not in ("close", "save", "recover", "restore")
            and callable(getattr(each, name))
        ]
        self.calls += [self.scheduler.decide, self.scheduler.submit, self.driver.decide] * 5
        self.values = {"ClusterView": [self.cluster, self.scheduler.cluster]}
        self.now = 0
        self.stock()

    def stock(self):
        inventory = acs.Probe.saved([SAMPLES / "devices" / "topo.txt"]).read()
        for number in range(3):
            spec = acs.NodeSpec(f"n{number}", cpus=8, gpus=4, labels={"rack": str(number % 2)})
            self.keep((spec, self.cluster.add_node(spec), self.scheduler.add_node(spec)))
            self.keep(self.driver.add_executor(at(0), spec.name, cpus=2, gpus=1))
        gang = acs.gang_of(2, Request(cpus=1, gpus=1), max_count=4)
        members = acs.GangPlacer(self.cluster).place(gang)
        self.keep(
            (
                inventory,
                gang,
                members,
                acs.assign_ranks(self.cluster, gang, members),
                Request(gpus=0.5),
                Request(gpus=4),
                acs.JobTerms(),
                acs.JobTerms(priority=1, limit=at(5)),
                acs.JobTerms(best_effort=True, on_failure="repair"),
                acs.JobUpdate(count=1),
                acs.QueueSpec("a", limit={"gpu": 4}),
                acs.AllocationTerms(),
                acs.EnvironmentOptions(port=1),
                acs.ReservationSpec(count=1, end=at(50)),
                acs.UseSample(devices=[acs.DeviceUse(0, 1)]),
                acs.Maintenance(nodes=self.cluster.nodes()[:1], start=at(30), end=at(60)),
                acs.Adoption(gang, [acs.AdoptedMember(self.cluster.nodes()[0], [1])]),
                acs.Stage(tasks=3),
                acs.Stage(tasks=2, barrier=True, retained=True),
                acs.ResourceProfile(),
                acs.ExecutorSpec("e", cpus=2),
                acs.Exclusion(host="n0"),
                acs.ScalingOptions(),
                acs.NodeType(acs.NodeSpec("t", gpus=4), max=3),
            )
        )

    def keep(self, value):
        if dataclasses.is_dataclass(value):
            self.values.setdefault(type(value).__name__, []).append(value)
            value = tuple(vars(value).values())
        for part in value if isinstance(value, tuple) else ():
            self.keep(part)

    def damaged(self, value):
        dice = self.dice
        if dataclasses.is_dataclass(value):
            name = dice.choice(list(vars(value)))
            return dataclasses.replace(value, **{name: self.damaged(getattr(value, name))})
        if isinstance(value, tuple) and value:
            index = dice.randrange(len(value))
            middle = dice.choice([(), value[index:], *[(self.damaged(value[index]),)] * 3])
            return value[:index] + middle + value[index:][1:]
        if isinstance(value, bool):
            return not value
        return dice.choice(["", "rack", "n0"] if isinstance(value, str) else NUMBERS)

    def value_of(self, annotation):
        dice = self.dice
        if inner := re.fullmatch(r"Iterable\[(.*)\]( \| None)?", annotation):
            return tuple(self.value_of(inner[1]) for _ in range(dice.randrange(4)))
        name = dice.choice(annotation.split(" | ")).rpartition(".")[2]
        plain = {
            "timedelta": at(self.now),
            "int": dice.choice(NUMBERS[:5] * 3 + NUMBERS[:9]),
            "bool": dice.random() < 0.5,
            "str": dice.choice(["", "a", "n0", "gpu"]),
            "tuple[str, int]": ("a", dice.choice(NUMBERS)),
        }
        if name in plain:
            return plain[name]
        value = dice.choice(self.values.get(name, [None])[-12:])
        is_record = dataclasses.is_dataclass(value)
        return self.damaged(value) if is_record and dice.random() < 0.3 else value

    def step(self):
        """True if the call was accepted."""
        call = self.dice.choice(self.calls)
        self.now += self.dice.randrange(3)
        signature = call.__doc__.partition("(")[2].partition(") ->")[0]
        positional, _, keywords = signature.partition("*, ")
        typed = r"(\w+): ((?:[\w.| ]|\[[^\]]*\]+)+?)(?= =|,|$)"
        try:
            arguments = [self.value_of(kind) for _, kind in re.findall(typed, positional)]
            arguments += map(self.value_of, re.findall(r"\*([A-Z]\w+)", signature))
            named = {name: self.value_of(kind) for name, kind in re.findall(typed, keywords)}
            self.keep(call(*arguments, **named))
        except (acs.Error, TypeError, ZeroDivisionError):
            return False
        return True


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_storm_of_damaged_arguments_raises_only_our_errors_and_leaves_whole_ledgers(seed):
    storm = Storm(seed)
    accepted = sum(storm.step() for _ in range(600))
    assert 200 < accepted < 600
    for cluster in storm.cluster, storm.scheduler.cluster, storm.driver.executors:
        for node in cluster.nodes():
            held = sum(each.placement.resources.cpus for each in cluster.allocations_on(node))
            free = cluster.state(node).free.cpus
            assert held + free == pytest.approx(cluster.node(node).resources.cpus)
    assert acs.Cluster.restore(storm.cluster.snapshot()).nodes() == storm.cluster.nodes()
