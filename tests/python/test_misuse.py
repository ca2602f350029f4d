"""No mistake in Python may crash the interpreter."""

import concurrent.futures
import gc
import time
import weakref

import pytest

import accelsched as acs
from accelsched import Request
from conftest import Tightest, at, in_new_python, scheduler_of


def policy_that(does):
    return type("Doing", (), {"score": lambda self, candidate: does(candidate) and 0 or 0})()


def test_a_placer_and_a_view_keep_a_dropped_cluster_alive():
    cluster = acs.Cluster()
    cluster.add_node("a", gpus=1)
    placer, view = acs.Placer(cluster), scheduler_of(2).cluster
    del cluster
    gc.collect()
    placer.cluster.commit(placer.place(Request(gpus=1)))
    assert not placer.place(Request(gpus=1)) and view.capacity() == 16


def test_what_a_policy_keeps_past_its_call_raises_and_what_it_read_stays(cluster):
    class Hoarder:
        def score(self, candidate):
            self.candidate, self.state = candidate, candidate.state
            return 0

        def pick_devices(self, choice):
            self.choice = choice

        def observe(self, request, census):
            self.census = census

    policy = Hoarder()
    acs.Placer(cluster, policy).place(Request(gpus=1))
    for use in lambda: policy.candidate.cpus_left, policy.choice.fullest, policy.census.nodes:
        with pytest.raises(acs.Error, match="valid only in the call"):
            use()
    assert policy.state.free.cpus == 32 and "no longer valid" in repr(policy.candidate)


def test_a_candidate_cannot_be_passed_to_another_thread(cluster):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        policy = policy_that(lambda candidate: pool.submit(lambda: candidate.devices).result())
        with pytest.raises(acs.Error, match="valid only in the call"):
            acs.Placer(cluster, policy).place(Request())


def test_a_policy_cannot_change_what_is_calling_it(cluster):
    for meddle in (
        lambda _: cluster.lose_node(cluster.nodes()[0]),
        lambda _: placer.place(Request()),
    ):
        placer = acs.Placer(cluster, policy_that(meddle))
        with pytest.raises(acs.Error, match="may only read"):
            placer.place(Request())
    assert len(cluster.nodes()) == 3
    for meddle in lambda _: scheduler.close(), lambda _: scheduler.cluster.nodes():
        scheduler = scheduler_of(1, policy=policy_that(meddle))
        scheduler.submit(at(0), Request(gpus=1))
        with pytest.raises(acs.Error, match="may not use the scheduler"):
            scheduler.decide(at(0))


def test_threads_take_turns_on_one_scheduler_even_inside_a_policy():
    scheduler = scheduler_of(4, policy=policy_that(lambda _: time.sleep(0.0001)))

    def work(thread):
        for number in range(30):
            scheduler.submit(at(0), Request(gpus=(1 + number) / 100))
            node = scheduler.add_node(f"{thread}-{number}", cpus=1)
            for start in scheduler.decide(at(0)).starts:
                assert scheduler.finished(at(0), start.run)
            scheduler.lose_node(at(0), node)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert scheduler.counters.finished == 120 and scheduler.cluster.allocated() == 0


def test_a_host_that_is_its_own_policy_and_observer_is_collected():
    class Host(Tightest):
        def __init__(self):
            self.scheduler = acs.Scheduler(policy=acs.filtered(self), observer=self.__eq__)
            self.placer = acs.Placer(self.scheduler.cluster, self)

    gone = weakref.ref(Host())
    gc.collect()
    assert gone() is None


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_an_object_that_was_never_or_twice_initialised_raises(cluster):
    for use in lambda: acs.Scheduler.__new__(acs.Scheduler).jobs(), cluster.__init__, acs.Candidate:
        with pytest.raises(TypeError):
            use()
    assert len(cluster.nodes()) == 3


def test_rules_nested_without_end_raise(cluster):
    rule = acs.label("x")
    vars(rule)["any_of"] = ((rule,),)
    with pytest.raises(RecursionError):
        acs.Placer(cluster).place(Request(labels=[rule]))


@pytest.mark.parametrize(
    "call",
    [
        "acs.pack(seeds=10**4)",
        "acs.pack(policy=Slow())",
        "acs.Placer(cluster).place(acs.Request(), within=(nap() for _ in range(10**4)))",
        "acs.Cluster.restore(b'')",
        "placer.place(acs.Request())",
    ],
)
def test_the_interpreter_can_exit_while_a_daemon_thread_is_in_a_call(call):
    ended = in_new_python(f"""
import contextlib, os, threading, time, accelsched as acs
def nap():
    time.sleep(0.001)
    return 0
class Slow:
    epoch = property(lambda self: nap())
    def score(self, candidate):
        return nap()
def work():
    while True:
        with contextlib.suppress(acs.FileError):
            {call}
cluster = acs.Cluster()
cluster.add_node("a")
placer = acs.Placer(cluster, Slow())
class Lingering:
    def __del__(self, sleep=time.sleep, nodes=cluster.nodes, error=Exception):
        sleep(0.2)
        try:
            nodes()
        except error:
            pass
os.lingering = Lingering()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)
""")
    assert (ended.returncode, ended.stderr) == (0, "")


def test_a_subclass_that_observes_itself_is_collected():
    class Host(acs.Scheduler):
        def __init__(self):
            super().__init__(observer=self.hear)

        def hear(self, event):
            pass

    Host()
    gc.collect()
    assert not any(type(each) is Host for each in gc.get_objects())
