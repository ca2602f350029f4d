"""A plain PySpark job, which knows nothing of accelsched. Each task notes where it runs.

usage: job.py FOLDER EXECUTORS STEP...
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from pyspark import BarrierTaskContext, SparkContext, TaskContext
from pyspark.core.rdd import RDD
from pyspark.resource.profile import ResourceProfile, ResourceProfileBuilder
from pyspark.resource.requests import ExecutorResourceRequests, TaskResourceRequests

FOLDER = Path(sys.argv[1])
EXECUTORS = int(sys.argv[2])
GPUS_PER_EXECUTOR = 4


def wait_until(done: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 120
    while not done():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited too long for {what}")
        time.sleep(0.1)


def context() -> TaskContext:
    task = TaskContext.get()
    assert task is not None
    return task


def note(stage: str) -> None:
    task = context()
    gpus = task.resources().get("gpu")
    sighting = {
        "stage": stage,
        "partition": task.partitionId(),
        "attempt": task.attemptNumber(),
        "host": os.environ["SPARK_LOCAL_IP"],
        "executor": Path.cwd().name,  # A worker names each executor's folder after its id.
        "cpus": task.cpus(),
        "gpus": sorted(gpus.addresses) if gpus else [],
    }
    draft = FOLDER / f"{task.taskAttemptId()}.draft"
    draft.write_text(json.dumps(sighting))
    draft.rename(FOLDER / f"{stage}.{task.taskAttemptId()}.task")


def together(rdd: RDD[int], stage: str, profile: ResourceProfile) -> RDD[int]:
    """No task ends before all have started, so what they note was held at one time."""
    count = rdd.getNumPartitions()

    def run(rows: Iterable[int]) -> Iterable[int]:
        note(stage)
        wait_until(lambda: len(list(FOLDER.glob(f"{stage}.*.task"))) >= count, f"all of {stage}")
        return rows

    return rdd.mapPartitions(run).withResources(profile)


def needs(cpus: int, gpus: float = 0) -> ResourceProfileBuilder:
    task = TaskResourceRequests().cpus(cpus)
    return ResourceProfileBuilder().require(task.resource("gpu", gpus) if gpus else task)


def pipeline(spark: SparkContext) -> object:
    """Three stages joined by shuffles, each with a task-only profile."""

    def train(rows: Iterable[int]) -> Iterable[int]:
        note("barrier")
        mine = list(rows)
        total = sum(map(int, BarrierTaskContext.get().allGather(str(sum(mine)))))
        return [row + total for row in mine]

    def shuffled(rdd: RDD[int], profile: ResourceProfile) -> RDD[int]:
        # Rows are dealt evenly, so that no task prefers an executor.
        pairs = rdd.map(lambda row: (row, 0)).withResources(profile)
        return pairs.partitionBy(8, lambda row: row // 7).keys()

    etl, barrier, fraction = needs(1).build, needs(1, 1).build, needs(1, 0.25).build
    rows = together(spark.parallelize(range(8000), 8).map(lambda row: row * row), "etl", etl)
    rows = shuffled(rows, etl).barrier().mapPartitions(train)
    return sorted(together(shuffled(rows, barrier), "fraction", fraction).collect())


def links(spark: SparkContext) -> object:
    return together(spark.parallelize(range(2), 2), "links", needs(8, 2).build).collect()


def locality(spark: SparkContext) -> object:
    """Caches two partitions on each executor, then reads some that would pack onto two."""

    def read(rows: Iterable[int]) -> Iterable[int]:
        note("read")
        return rows

    rows = spark.parallelize(range(80), 2 * EXECUTORS)
    cached = together(rows, "cache", needs(4).build).cache()
    cached.count()
    return spark.runJob(cached, read, range(1, 2 * EXECUTORS, 2))


def retry(spark: SparkContext) -> object:
    def fail_once(rows: Iterable[int]) -> Iterable[int]:
        note("retry")
        if context().attemptNumber() == 0:
            raise RuntimeError("failing on purpose")
        return rows

    return spark.parallelize(range(10), 1).mapPartitions(fail_once).collect()


def loss(spark: SparkContext) -> object:
    """Holds every GPU until one executor has been killed, then needs all that are left at once."""

    def hold(rows: Iterable[int]) -> Iterable[int]:
        note("loss")
        wait_until((FOLDER / "killed").exists, "a worker to be killed")
        return rows

    def refill(rows: Iterable[int]) -> Iterable[int]:
        note("refill")
        return rows

    profile = needs(1, 1).build
    gpus = EXECUTORS * GPUS_PER_EXECUTOR
    held = spark.parallelize(range(100), gpus).mapPartitions(hold).withResources(profile).collect()
    rest = spark.parallelize(held, gpus - GPUS_PER_EXECUTOR)
    return rest.barrier().mapPartitions(refill).withResources(profile).collect()


def straggler(spark: SparkContext) -> object:
    """Needs speculation. Each task reads its GPU as a number, as PyTorch users do."""

    def run(_: Iterable[int]) -> Iterable[int]:
        note("straggler")
        if context().partitionId() == 0 and context().attemptNumber() == 0:
            time.sleep(600)
        return [int(context().resources()["gpu"].addresses[0])]

    tasks = spark.parallelize(range(3), 3).mapPartitions(run).withResources(needs(1, 1).build)
    return [gpu in range(8) for gpu in tasks.collect()]


def full_profile(spark: SparkContext) -> object:
    """Needs dynamic allocation, and gets an executor of its own."""
    executor = ExecutorResourceRequests().cores(6).memory("512m").resource("gpu", 4)
    profile = needs(3, 2).require(executor).build
    return together(spark.parallelize(range(10), 2), "full", profile).collect()


def main() -> None:
    steps = {step.__name__: step
             for step in (pipeline, links, locality, retry, loss, straggler, full_profile)}
    with SparkContext(appName="accelsched check") as spark:
        # The driver is listed too.
        tracker = spark._jsc.sc().statusTracker()
        wait_until(lambda: len(tracker.getExecutorInfos()) > EXECUTORS, "the executors")
        results = {name: steps[name](spark) for name in sys.argv[3:]}
    (FOLDER / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    main()
