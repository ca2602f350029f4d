import pytest

import accelsched as acs
from accelsched import Request
from conftest import SAMPLES, Tightest, at, command, scheduler_of

WHOLE = Request(gpus=8)


def test_an_urgent_gang_has_room_made_for_it_and_the_observer_hears_all():
    heard = []
    scheduler = scheduler_of(
        2,
        order="priority",
        preemption=acs.Preemption(for_priority=True),
        observer=lambda event: heard.append((event.kind, scheduler.state(event.run.job))),
    )
    small = scheduler.submit(at(0), WHOLE, grace=at(0.25))
    (start,) = scheduler.decide(at(0)).starts
    assert scheduler.job_of(start.allocations[0]) == small
    urgent = scheduler.submit(at(5), acs.gang_of(2, WHOLE), priority=1)
    decisions = scheduler.decide(at(5))
    (reclaim,) = decisions.reclaims
    assert (reclaim.cause, reclaim.deadline, decisions.next_call) == (
        "priority",
        at(5.25),
        at(5.25),
    )
    assert scheduler.why(urgent).reason == "making_room"
    assert scheduler.vacated(at(5.1), reclaim.id)
    assert [start.run.job for start in scheduler.decide(at(5.1)).starts] == [urgent]
    assert (
        len(acs.assign_ranks(scheduler.cluster, acs.gang_of(2, WHOLE), scheduler.members(urgent)))
        == 2
    )
    assert ("requeued", "waiting") in heard and scheduler.counters.requeued == 1
    assert not scheduler.finished(at(6), start.run)


def test_a_queue_keeps_to_its_limit_and_a_job_says_so_until_it_moves():
    scheduler = scheduler_of(2)
    scheduler.set_queue("eng", limit={"gpu": 8})
    scheduler.set_queue(acs.QueueSpec("ops"))
    first, second = (scheduler.submit(at(0), WHOLE, queue="eng") for _ in range(2))
    scheduler.decide(at(0))
    assert str(scheduler.why(second)).startswith("the limit of queue 'eng' leaves 0 of 8 gpu")
    assert scheduler.queue_status("eng").used["gpu"] == 8
    assert scheduler.waiting("eng") == (second,) and scheduler.why(first) is None
    scheduler.update(at(1), second, queue="ops")
    assert scheduler.decide(at(1)).starts[0].run == scheduler.run_of(second)


def test_adopted_work_keeps_its_room_and_a_dependent_job_follows_it():
    scheduler = scheduler_of(1)
    (node,) = scheduler.cluster.nodes()
    old = scheduler.adopt(at(0), acs.gang_of(1, Request(gpus=1)), [acs.AdoptedMember(node, [7])])
    after = scheduler.submit(at(0), Request(gpus=1), after=[old])
    assert scheduler.decide(at(0)).starts == () and scheduler.why(after).behind == old
    assert scheduler.cluster.state(node).free_shares == (1,) * 7 + (0,)
    scheduler.finished(at(3), scheduler.run_of(old))
    assert scheduler.decide(at(3)).starts[0].run.job == after
    assert scheduler.status(old).ending == acs.JobEnding(at(3), None)


def test_reserved_nodes_cannot_be_reserved_again_and_scaling_advice_buys_one_more():
    scheduler = scheduler_of(1)
    scheduler.set_queue("vip")
    kept = scheduler.reserve(at(0), "demo", queue="vip", nodes=scheduler.cluster.nodes())
    with pytest.raises(acs.Refused):
        scheduler.reserve(at(0), queue="vip", nodes=scheduler.nodes_of(kept))
    scheduler.cancel_reservation(kept)
    jobs = [scheduler.submit(at(0), WHOLE) for _ in range(2)]
    scheduler.decide(at(0))
    advice = scheduler.advise_scaling([acs.NodeType(acs.NodeSpec("big", gpus=8), price=30)])
    assert (len(advice.add), advice.price, advice.starts) == (1, 30, (jobs[1],))


def test_slack_is_lent_to_a_best_effort_job():
    scheduler = scheduler_of(
        1, lending=acs.Lending(acs.FixedEstimator(0.5)), defrag=acs.DemandDefrag()
    )
    scheduler.submit(at(0), WHOLE)
    scheduler.decide(at(0))
    scheduler.submit(at(1), Request(gpus=0.5), best_effort=True)
    assert scheduler.decide(at(1)).starts[0].revocable


def test_a_restored_scheduler_carries_on_with_the_same_ids():
    scheduler = scheduler_of(1)
    running, waiting = (scheduler.submit(at(0), WHOLE) for _ in range(2))
    run = scheduler.decide(at(0)).starts[0].run
    restored = acs.Scheduler.restore(scheduler.snapshot(), at(10), policy=Tightest())
    assert restored.status(running).run == run
    assert restored.finished(at(10), run)
    assert restored.decide(at(10)).starts[0].run.job == waiting


def test_a_snapshot_of_the_first_release_opens():
    restored = acs.Scheduler.restore(
        SAMPLES / "snapshots" / "scheduler-1.snapshot",
        at(0),
        levels=["zone", "rack"],
        lending=acs.Lending(),
        defrag="periodic",
    )
    assert len(restored.jobs()) == restored.counters.waiting + restored.counters.running > 0


def test_a_journal_has_one_owner_and_keeps_every_call(tmp_path):
    path = tmp_path / "journal"
    with acs.Scheduler.recover(path, at(0)) as scheduler:
        scheduler.add_node("a", gpus=8)
        placer = acs.Placer(scheduler.cluster)
        job = scheduler.submit(at(1), WHOLE, key="mine")
        with pytest.raises(acs.FileError):
            acs.Scheduler.recover(path, at(1))
    for call in scheduler.jobs, lambda: placer.place(WHOLE), lambda: placer.cluster.nodes():
        with pytest.raises(acs.Error, match="closed"):
            call()
    with acs.Scheduler.recover(path, at(2)) as again:
        assert again.status(job).terms.key == "mine"


def test_the_command_replays_an_event_log_from_python(tmp_path):
    scheduler = scheduler_of(2, policy="spread", order=acs.Fair(), event_log=tmp_path / "log")
    for second in range(3):
        scheduler.submit(at(second), Request(gpus=2))
        scheduler.decide(at(second))
    assert command("replay", tmp_path / "log")["matched"] == 3


def test_a_driver_gets_executors_for_each_stage_and_the_barrier_tasks_know_each_other():
    etl = acs.ResourceProfile(executor=Request(cpus=8))
    training = acs.ResourceProfile(executor=Request(cpus=8, gpus=2), task=Request(cpus=1, gpus=1))
    driver = acs.StageScheduler(profile=etl, supply=acs.DynamicAllocation(max_executors=8))
    driver.submit_graph(
        at(0),
        [
            acs.Stage("etl", tasks=40),
            acs.Stage("train", tasks=4, profile=training, after=["etl"], barrier=True),
        ],
    )
    launches, results = [], []
    for second in range(10):
        decisions = driver.decide(at(second))
        launches += decisions.launches
        results += [end.result for end in decisions.ends]
        for launch in decisions.launches:
            driver.finished(at(second), launch.task)
        for demand in decisions.demands:
            for number in range(demand.missing):
                driver.add_executor(at(second), f"e{second}-{number}", fleet=demand.fleet)
    assert results == ["finished", "finished"] and len(launches) == 44
    barrier = launches[40:]
    assert [launch.addresses() for launch in barrier] == [["0"], ["1"], ["0"], ["1"]]
    assert all(launch.barrier is barrier[0].barrier for launch in barrier)
    assert acs.torchrun_environments(barrier[0].barrier.ranks)[3]["RANK"] == "3"


def test_the_task_of_a_lost_executor_runs_again_on_another():
    driver = acs.StageScheduler(policy=Tightest())
    first, second = (
        driver.add_executor(at(0), name, cpus=cpus) for name, cpus in (("a", 1), ("b", 2))
    )
    stage = driver.submit(at(0), "only")
    (launch,) = driver.decide(at(0)).launches
    assert launch.executor == first and driver.lose_executor(at(1), first)
    (again,) = driver.decide(at(1)).launches
    assert driver.executors.node(second.node) == again.node and again.task.attempt == 2
    assert not driver.finished(at(2), launch.task) and driver.status(stage).running == 1


def test_an_observer_may_ask_why_and_if_it_raises_no_decision_or_event_is_lost():
    heard = []

    def observer(event):
        heard.append((event.kind, scheduler.why(event.run.job) is None))
        if len(heard) == 1:
            raise KeyboardInterrupt

    scheduler = scheduler_of(1, observer=observer)
    first, _ = (scheduler.submit(at(0), WHOLE) for _ in range(2))
    with pytest.raises(KeyboardInterrupt):
        scheduler.decide(at(0))
    decisions = scheduler.decide(at(1))
    assert ([start.run.job for start in decisions.starts], decisions.next_call) == ([first], at(1))
    assert heard == [("submitted", True), ("submitted", False), ("started", True)]
    assert scheduler.decide(at(1)).starts == ()
