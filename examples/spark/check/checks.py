"""What must hold of the places where the tasks of job.py ran, on the cluster of main.py."""

from collections import Counter
from itertools import groupby
from pathlib import Path

from sightings import Sighting, devices, footprint, read


def nvlinked(folder: Path, task: Sighting) -> bool:
    """Reads the host's matrix itself, so as not to trust accelsched's reader."""
    (listing,) = (folder.parent / "listings" / task.host).iterdir()
    rows = {row[0]: row[1:] for row in map(str.split, listing.read_text().splitlines()[1:]) if row}
    first, second = task.gpus
    return rows[f"GPU{first}"][int(second)].startswith("NV")


def etl_packs_onto_one_executor(folder: Path) -> bool:
    tasks = read(folder, "etl")
    return len(tasks) == 8 and footprint(tasks) == (1, 1, 0)


def barrier_takes_one_host(folder: Path) -> bool:
    return footprint(read(folder, "barrier")) == (1, 2, 8)


def barrier_keeps_neighbours_together(folder: Path) -> bool:
    runs = groupby(read(folder, "barrier"), lambda task: task.executor)
    return [len(list(run)) for _, run in runs] == [4, 4]


def quarters_fill_two_devices(folder: Path) -> bool:
    tasks = read(folder, "fraction")
    return footprint(tasks) == (1, 1, 2) and set(Counter(devices(tasks)).values()) == {4}


def two_gpu_tasks_get_nvlink(folder: Path) -> bool:
    tasks = read(folder, "links")
    return len(tasks) == 2 and all(nvlinked(folder, task) for task in tasks)


def tasks_follow_their_cached_data(folder: Path) -> bool:
    cached = [task.executor for task in read(folder, "cache")][1::2]
    return len(set(cached)) == 4 and [task.executor for task in read(folder, "read")] == cached


def retry_avoids_the_excluded_executor(folder: Path) -> bool:
    tasks = read(folder, "retry")
    return [task.attempt for task in tasks] == [0, 1] and tasks[0].executor != tasks[1].executor


def lost_tasks_run_again_elsewhere(folder: Path) -> bool:
    killed = (folder / "killed").read_text()
    tasks = read(folder, "loss")
    lost = [task.partition for task in tasks if task.host == killed and task.attempt == 0]
    again = [task.partition for task in tasks if task.host != killed and task.attempt > 0]
    return len(lost) == 4 and again == lost


def a_straggler_runs_again_on_another_host(folder: Path) -> bool:
    attempts = [task for task in read(folder, "straggler") if task.partition == 0]
    return [task.attempt for task in attempts] == [0, 1] and attempts[0].host != attempts[1].host


def every_surviving_gpu_is_free_afterwards(folder: Path) -> bool:
    tasks = read(folder, "refill")
    return len(tasks) == 12 and footprint(tasks) == (2, 3, 12)


def full_profile_gets_its_cores_and_nvlink(folder: Path) -> bool:
    tasks = read(folder, "full")
    return ([task.cpus for task in tasks] == [3, 3] and footprint(tasks) == (1, 1, 4)
            and any(nvlinked(folder, task) for task in tasks))


PLACEMENT = (etl_packs_onto_one_executor, barrier_takes_one_host, barrier_keeps_neighbours_together,
             quarters_fill_two_devices, two_gpu_tasks_get_nvlink)
KEPT_FROM_SPARK = (tasks_follow_their_cached_data, retry_avoids_the_excluded_executor,
                   lost_tasks_run_again_elsewhere, every_surviving_gpu_is_free_afterwards)
