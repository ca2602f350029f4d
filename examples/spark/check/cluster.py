"""A standalone Spark cluster on loopback addresses, which stops whatever it has started."""

import contextlib
import os
import shlex
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

MASTER_HOST = "127.0.0.1"
# These JVMs live for a minute, so starting fast matters more than running fast.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


class Failure(Exception):
    """The run cannot go on."""


@dataclass(frozen=True)
class Worker:
    host: str
    cores: int
    gpus: int
    listing: Path


def wait_until(done: Callable[[], bool], what: str, seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            raise Failure(f"waited {seconds:.0f} s for {what}")
        time.sleep(0.1)


class Program:
    """A process and its descendants. They share a POSIX session, but not a process group."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str], log: Path) -> None:
        self.log = log
        with log.open("wb") as out:
            self.process = subprocess.Popen(
                command, env=env, cwd=log.parent, stdin=subprocess.DEVNULL, stdout=out,
                stderr=subprocess.STDOUT, start_new_session=True)

    def members(self) -> Iterator[int]:
        for stat in Path("/proc").glob("[0-9]*/stat"):
            try:
                state, _, _, leader = stat.read_text().rpartition(")")[2].split()[:4]
            except (OSError, ValueError):
                continue
            if int(leader) == self.process.pid and state != "Z":
                yield int(stat.parent.name)

    def kill(self) -> None:
        while members := list(self.members()):
            for member in members:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(member, signal.SIGKILL)
            time.sleep(0.05)
        self.process.wait()

    def wait_for(self, done: Callable[[], bool], what: str) -> None:
        """Gives up as soon as the program ends."""
        wait_until(lambda: done() or self.process.poll() is not None, f"{what}; see {self.log}")
        if not done():
            tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-30:])
            raise Failure(f"{tail}\nthe program ended before {what}; see {self.log}")

    def wait_for_line(self, text: str) -> None:
        self.wait_for(lambda: text in self.log.read_text(errors="replace"), f"'{text}'")


class Cluster(contextlib.ExitStack):
    """Keeps its logs and scratch files in `folder`."""

    def __init__(self, spark_home: Path, accelsched: Path, folder: Path) -> None:
        super().__init__()
        self.spark_home = spark_home
        self.accelsched = accelsched
        self.folder = folder
        self.listings = folder / "listings"
        self.workers: dict[str, Program] = {}
        with socket.socket() as spare:
            spare.bind((MASTER_HOST, 0))
            self.port: int = spare.getsockname()[1]
        self.url = f"spark://{MASTER_HOST}:{self.port}"

    def start(self, workers: Sequence[Worker]) -> None:
        master = self._daemon("master", MASTER_HOST, "master.Master", ["--port", str(self.port)],
                              {"spark.master.rest.enabled": "false"})
        master.wait_for_line("I have been elected leader")
        for worker in workers:
            self.workers[worker.host] = self._start_worker(worker)
        for program in self.workers.values():
            program.wait_for_line("Successfully registered with master")

    def submit(self, name: str, settings: Mapping[str, str], job: Sequence[str]) -> Program:
        everything = {
            "spark.driver.host": MASTER_HOST,
            "spark.driver.extraJavaOptions": QUICK_JVM,
            "spark.executor.extraJavaOptions": QUICK_JVM,
            "spark.ui.enabled": "false",
            **settings,
        }
        options = [word for pair in everything.items() for word in ("--conf", "=".join(pair))]
        return self._run(name, MASTER_HOST, "spark-submit", ["--master", self.url, *options, *job])

    def _start_worker(self, worker: Worker) -> Program:
        saved = self.listings / worker.host
        saved.mkdir(parents=True)
        listing = shutil.copy(worker.listing, saved)
        script = self.folder / f"discover-{worker.host}"
        probe = [str(self.accelsched), "probe", "--format", "spark", "--from", str(listing)]
        script.write_text(f"#!/bin/sh\nexec {shlex.join(probe)}\n")
        script.chmod(0o755)
        name = f"worker-{worker.host}"
        return self._daemon(
            name, worker.host, "worker.Worker",
            ["--cores", str(worker.cores), "--memory", "4g", "--work-dir", name, self.url],
            {"spark.worker.resource.gpu.amount": str(worker.gpus),
             "spark.worker.resource.gpu.discoveryScript": str(script)})

    def _daemon(self, name: str, host: str, main: str, arguments: Sequence[str],
                settings: Mapping[str, str]) -> Program:
        properties = self.folder / f"{name}.conf"
        properties.write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
        return self._run(name, host, "spark-class", [
            f"org.apache.spark.deploy.{main}", "--host", host, "--webui-port", "0",
            "--properties-file", str(properties), *arguments])

    def _run(self, name: str, host: str, tool: str, arguments: Sequence[str]) -> Program:
        # The user's own Spark settings could move a port off loopback.
        env = {key: value for key, value in os.environ.items() if not key.startswith("SPARK_")}
        env.update(SPARK_HOME=str(self.spark_home), SPARK_CONF_DIR=str(Path(__file__).parent),
                   SPARK_LOCAL_IP=host, SPARK_LOCAL_HOSTNAME=host, SPARK_DAEMON_JAVA_OPTS=QUICK_JVM,
                   SPARK_LOCAL_DIRS=str(self.folder / "scratch"))
        program = Program([str(self.spark_home / "bin" / tool), *arguments], env,
                          self.folder / f"{name}.log")
        self.callback(program.kill)
        return program
