"""Runs one job under stock Spark and under the plug-in, and checks where its tasks ran.

usage: main.py SPARK_HOME ACCELSCHED PLUGIN_FOLDER
"""

import json
import os
import re
import shutil
import signal
import sys
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import checks
from cluster import Cluster, Failure, Program, Worker
from sightings import footprint, read

HERE = Path(__file__).resolve().parent
FOUR_GPUS = HERE.parents[2] / "tests/samples/devices/topo.txt"
# The second has room for two executors, so that hosts and executors can be told apart.
WORKERS = (Worker("127.0.0.2", 8, 4, FOUR_GPUS), Worker("127.0.0.3", 16, 8, HERE / "topo8.txt"),
           Worker("127.0.0.4", 8, 4, FOUR_GPUS))
EXECUTORS = 4
VICTIM = WORKERS[0].host
SETTINGS = {
    "spark.executor.memory": "512m",
    "spark.executor.resource.gpu.amount": "4",
    "spark.task.resource.gpu.amount": "0.5",
    "spark.excludeOnFailure.enabled": "true",
    # A busy machine must not make a task give up on its data.
    "spark.locality.wait": "30s",
    # Otherwise each reducer prefers the executors that happen to hold the previous stage's output.
    "spark.shuffle.reduceLocality.enabled": "false",
}
FIXED = {"spark.executor.cores": "8"}
# This also shows that the plug-in does not need spark.executor.cores.
DYNAMIC = {"spark.dynamicAllocation.enabled": "true"}
SPECULATIVE = {"spark.speculation": "true", "spark.speculation.multiplier": "1.1"}


@dataclass(frozen=True)
class Run:
    driver: Program
    folder: Path

    def results(self) -> dict[str, object]:
        self.driver.wait_for(lambda: self.driver.process.poll() == 0, "the job had succeeded")
        results: dict[str, object] = json.loads((self.folder / "results.json").read_text())
        return results

    def ledger_has(self, executors: int) -> bool:
        return f"ledger at exit: {executors} executors" in self.driver.log.read_text()


class Report:
    def __init__(self) -> None:
        self.failures = 0

    def expect(self, holds: bool, what: str) -> None:
        print("ok    " if holds else "FAILED", what.replace("_", " "), flush=True)
        self.failures += not holds


def start(cluster: Cluster, name: str, settings: Mapping[str, str], executors: int,
          steps: Sequence[str]) -> Run:
    folder = cluster.folder / name
    folder.mkdir()
    job = [str(HERE / "job.py"), str(folder), str(executors), *steps]
    return Run(cluster.submit(name, {**SETTINGS, **settings}, job), folder)


def print_table(stock: Run, steered: Run) -> None:
    print("\nHosts, executors and GPUs used\n")
    print("| Stage | Stock Spark | With accelsched |\n|---|---|---|")
    for stage in ("etl", "barrier", "fraction"):
        counts = (footprint(read(run.folder, stage)) for run in (stock, steered))
        cells = (", ".join(map(str, count)) for count in counts)
        print(f"| {stage} | {' | '.join(cells)} |")
    print()


def check_full_profile(cluster: Cluster, plugin: Mapping[str, str], report: Report) -> None:
    run = start(cluster, "dynamic", {**plugin, **DYNAMIC}, 0, ["full_profile"])
    report.expect(run.results() == {"full_profile": list(range(10))}, "a full profile's result")
    check = checks.full_profile_gets_its_cores_and_nvlink
    report.expect(check(run.folder), check.__name__)


def check_bad_setting(cluster: Cluster, plugin: Mapping[str, str], report: Report) -> None:
    run = start(cluster, "mistaken", {**plugin, "spark.accelsched.policy": "tetris"}, 0, [])
    run.driver.wait_for(lambda: run.driver.process.poll() is not None, "the job to end")
    named = re.search(r"spark\.accelsched\.policy.*tetris", run.driver.log.read_text())
    report.expect(run.driver.process.returncode != 0 and named is not None,
                  "an unknown policy is refused by name")


def check_other_version(cluster: Cluster, plugin: Mapping[str, str], report: Report) -> None:
    """A copy of the jar claims to be for another Spark."""
    key = "spark.driver.extraClassPath"
    jar = cluster.folder / "other.jar"
    with zipfile.ZipFile(plugin[key]) as real, zipfile.ZipFile(jar, "w") as copy:
        for name in real.namelist():
            copy.writestr(name, re.sub(rb"(Specification-Version: )\S+", rb"\g<1>9.9.9",
                                       real.read(name)))
    run = start(cluster, "other", {**plugin, key: str(jar)}, 0, [])
    run.driver.wait_for(lambda: run.driver.process.poll() is not None, "the job to end")
    report.expect(run.driver.process.returncode != 0
                  and "was built for Spark 9.9.9" in run.driver.log.read_text(),
                  "a Spark of another version is refused")


def check_speculation(cluster: Cluster, plugin: Mapping[str, str], report: Report) -> None:
    settings = {**plugin, **FIXED, **SPECULATIVE}
    run = start(cluster, "speculative", settings, EXECUTORS, ["straggler"])
    report.expect(run.results() == {"straggler": [True] * 3}, "GPU addresses read as integers")
    check = checks.a_straggler_runs_again_on_another_host
    report.expect(check(run.folder), check.__name__)


def compare_with_stock(cluster: Cluster, plugin: Mapping[str, str], report: Report) -> None:
    """Kills a worker, so it comes last."""
    stock = start(cluster, "stock", FIXED, EXECUTORS, ["pipeline", "links"])
    expected = stock.results()
    odd_tens = [row for row in range(80) if row // 10 % 2 == 1]
    expected.update(locality=odd_tens, retry=list(range(10)), loss=list(range(100)))
    for check in checks.PLACEMENT:
        report.expect(not check(stock.folder), f"stock Spark fails: {check.__name__}")

    run = start(cluster, "accelsched", {**plugin, **FIXED}, EXECUTORS, list(expected))
    run.driver.wait_for(lambda: len(read(run.folder, "loss")) == 16, "every GPU was taken")
    cluster.workers[VICTIM].kill()
    (run.folder / "killed").write_text(VICTIM)
    results = run.results()
    for step, result in expected.items():
        report.expect(results[step] == result, f"the result of '{step}'")
    for check in (*checks.PLACEMENT, *checks.KEPT_FROM_SPARK):
        report.expect(check(run.folder), check.__name__)
    report.expect(run.ledger_has(EXECUTORS - 1), "the lost executor left nothing behind")
    print_table(stock, run)


def main() -> int:
    spark_home, accelsched, built = (Path(argument).resolve() for argument in sys.argv[1:])
    folder = built / "run"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.environ["PYSPARK_PYTHON"] = os.environ["PYSPARK_DRIVER_PYTHON"] = sys.executable
    for stop in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    report = Report()
    with Cluster(spark_home, accelsched, folder) as cluster:
        plugin = {
            "spark.plugins": "org.apache.spark.scheduler.accelsched.Plugin",
            "spark.driver.extraClassPath": str(built / "accelsched-spark.jar"),
            "spark.driver.extraLibraryPath": str(built),
            "spark.accelsched.listings": str(cluster.listings),
        }
        cluster.start(WORKERS)
        check_bad_setting(cluster, plugin, report)
        check_other_version(cluster, plugin, report)
        check_full_profile(cluster, plugin, report)
        check_speculation(cluster, plugin, report)
        compare_with_stock(cluster, plugin, report)
    if report.failures:
        print(f"{report.failures} checks failed; the logs are in {folder}", file=sys.stderr)
    return 1 if report.failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"error: {failure}")
