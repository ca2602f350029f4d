import csv
import html
import pickle
import signal
import threading

import numpy
import pandas
import pytest

import accelsched as acs
from conftest import SAMPLES, Tightest, at, command

NODES, TASKS, JOBS = (SAMPLES / name for name in ("nodes.csv", "tasks.csv", "jobs.csv"))

# The samples have a task that names a model which no node has, and a job that is too large.
pytestmark = pytest.mark.filterwarnings("ignore::accelsched.InputWarning")


def untimed(figures):
    return {name: value for name, value in figures.items() if name != "decisions_per_second"}


def rows_of(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("policy", ["lookahead", "fgd", "best-fit", "random"])
def test_pack_places_and_measures_as_the_command_does(policy, tmp_path):
    figures = command(
        "pack",
        "--policy",
        policy,
        "--inflate",
        1.2,
        "--seed",
        3,
        "--placements",
        tmp_path / "out.csv",
    )
    result = acs.pack(policy=policy, inflate=1.2, seed=3)
    assert untimed(result.figures) == untimed(figures)
    placed = result.placements
    assert [
        (row["task"], row["node"], row["devices"]) for row in rows_of(tmp_path / "out.csv")
    ] == [
        (task, node or "", "|".join(map(str, devices)))
        for task, node, devices in zip(placed["task"], placed["node"], placed["devices"])
    ]


def test_a_loop_over_a_placer_does_what_pack_does():
    cluster = acs.Cluster()
    for node in acs.read_nodes(NODES):
        cluster.add_node(node)
    placer = acs.Placer(cluster)
    nodes = []
    for task in acs.read_tasks(TASKS):
        placed = placer.place(task.request)
        nodes.append(cluster.node(placed.node).name if placed and cluster.commit(placed) else None)
    assert nodes == acs.pack(NODES, TASKS).placements["node"]


def test_a_best_fit_in_python_packs_as_the_built_in_one():
    runs = acs.pack(policy={"mine": Tightest(), "theirs": "best-fit"}, inflate=1.3, seeds=2).runs
    assert runs["policy"] == ["mine", "theirs"]
    assert runs["allocated_percent"][0] == pytest.approx(runs["allocated_percent"][1], abs=0.1)


def test_one_run_uses_your_policy_itself_and_a_comparison_uses_copies():
    class Seeing(Tightest):
        seen = 0

        def observe(self, request, census):
            self.seen += 1

    policy = Seeing()
    acs.pack(NODES, TASKS, policy=[policy, "spread"])
    acs.simulate(JOBS, cluster="2x8", policy=[policy, "spread"])
    assert policy.seen == 0
    acs.pack(NODES, TASKS, policy=policy)
    assert policy.seen > 0


@pytest.mark.parametrize(
    "form",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.set_index(frame.columns[0]),
        lambda frame: frame.to_dict("list"),
        lambda frame: {name: column.to_numpy() for name, column in frame.items()},
    ],
)
def test_columns_give_what_their_files_give(form):
    nodes, tasks, jobs = (form(pandas.read_csv(path)) for path in (NODES, TASKS, JOBS))
    assert acs.pack(nodes, tasks).placements == acs.pack(NODES, TASKS).placements
    assert acs.simulate(jobs, cluster="2x8").figures == acs.simulate(JOBS, cluster="2x8").figures


def test_dates_durations_and_awkward_names_in_columns_keep_their_meaning():
    names = ['a,"b"', "=1+1", "zwölf\nzeilen"]
    jobs = {
        "job": names,
        "submit": numpy.array(["2024-03-05T09:00:00.25"] * 3, dtype="datetime64[ns]"),
        "duration": [at(90), pandas.Timedelta("1.125s"), 0.1 + 0.2],
        "gpus": [1, 1, numpy.float32(0.5)],
        "limit": pandas.Series([at(100), None, None], dtype="timedelta64[ns]"),
        "memory": [acs.GiB, None, 512],
        "preemptible": [True, False, True],
    }
    done = acs.simulate(jobs, cluster="1x1").jobs
    assert done["job"] == names and done["submit"] == [1709629200.25] * 3
    assert done["wait"] == [0, 90, 91.125]


def test_simulate_gives_the_commands_figures_and_schedule(tmp_path):
    slurm = SAMPLES / "slurm"
    jobs, nodes = slurm / "sacct-P-final.txt", slurm / "scontrol-show-nodes.txt"
    figures = command(
        "simulate",
        "--jobs",
        jobs,
        "--nodes",
        nodes,
        "--order",
        "fair",
        "--preempt",
        "--from",
        "2s",
        "--schedule",
        tmp_path / "out.csv",
    )
    result = acs.simulate(jobs, nodes, order="fair", preempt=True, since=at(2))
    assert result.figures == figures
    schedule = pandas.read_csv(tmp_path / "out.csv", dtype={"job": str})
    assert schedule.to_dict("list") == result.schedule


def test_a_comparison_has_a_row_for_each_mix_and_an_order_of_your_own():
    class Smallest:
        def key(self, job):
            return job.devices

    result = acs.simulate(
        JOBS,
        cluster=["2x8", "4x8"],
        order=["fifo", Smallest()],
        backfill="none",
        queues=[acs.QueueSpec("research", weight=2)],
    )
    runs = pandas.DataFrame(result.runs)
    assert list(zip(runs["nodes"], runs["order"])) == [
        (2, "fifo"),
        (2, "Smallest"),
        (4, "fifo"),
        (4, "Smallest"),
    ]
    assert runs["mean_wait"][1] < runs["mean_wait"][0]
    assert set(pandas.DataFrame(result.timeline)["run"]) == set(runs.index)
    assert len(acs.simulate(JOBS, cluster=["2x8"]).runs["order"]) == 1
    with pytest.raises(acs.Error, match="comparison"):
        result.jobs


def test_a_result_prints_pickles_and_shows_in_a_notebook_with_names_as_text():
    result = acs.pack(NODES, TASKS, policy={"<script>": Tightest()})
    shown = result._repr_html_()
    assert html.unescape(shown.split('"')[1]) == result.report
    assert "<svg" in result.report and "<script>" not in result.report + shown
    assert "<script>" in str(result) and pickle.loads(pickle.dumps(result)) == result


def test_bad_input_names_its_place_and_a_doubtful_one_warns(tmp_path):
    tasks = pandas.read_csv(TASKS)
    with pytest.raises(acs.FileError, match="<tasks>:3:2") as raised:
        acs.pack(NODES, tasks.assign(cpu_milli=tasks["cpu_milli"].mask(tasks.index == 1, -5)))
    assert (raised.value.line, raised.value.column) == (3, 2)
    with pytest.raises(acs.FileError, match="missing.csv"):
        acs.simulate(tmp_path / "missing.csv", cluster="1x1")
    with pytest.raises(acs.InvalidInput, match="differ in length"):
        acs.simulate({"submit": [0, 1], "duration": [1], "gpus": [1]}, cluster="1x1")
    with pytest.warns(acs.InputWarning) as warned:
        acs.pack(NODES, tasks.assign(gpu_spec=tasks["gpu_spec"].replace("T4|L4", "t4")))
    assert "'t4'" in str(warned[0].message) and warned[0].filename == __file__


ENDLESS = {"submit": [0, 0], "duration": [3e9, 1], "gpus": [1, 8]}


@pytest.mark.parametrize(
    "run",
    [
        lambda: acs.pack(seeds=10**9),
        lambda: acs.pack(seeds=10**9, policy=Tightest()),
        lambda: acs.simulate(ENDLESS, cluster=["1x8"] * 1000, defrag="periodic"),
    ],
)
def test_other_threads_run_during_a_run_of_days_and_ctrl_c_stops_it(run):
    main = threading.main_thread().ident
    threading.Timer(0.2, signal.pthread_kill, (main, signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        run()


def test_a_built_in_policy_is_the_same_under_another_name_or_behind_a_filter():
    policies = {"random": "random", "dice": "random", "fgd": "fgd", "filtered": acs.filtered("fgd")}
    runs = acs.pack(policy=policies, seeds=2, inflate=1.1).runs
    figures = list(zip(runs["allocated_percent"], runs["deviation"]))
    assert figures[0] == figures[1] != figures[2] == figures[3]


def test_each_run_of_a_comparison_has_its_own_copy_of_an_order():
    class TakingTurns:
        keys = 0

        def key(self, job):
            self.keys += 1
            return self.keys % 2

    jobs = {"submit": [0, 0, 0], "duration": [1, 10, 100], "gpus": [8, 8, 8]}
    waits = acs.simulate(jobs, cluster=["1x8", "1x8"], order=TakingTurns()).runs["mean_wait"]
    assert waits == [7, 7]


def test_a_frame_that_has_lost_a_meaning_is_refused_and_a_timedelta_keeps_its_unit():
    jobs = pandas.DataFrame({"submit": [at(45_000)], "duration": [at(6000)], "gpus": [8]})
    done = acs.simulate(jobs, cluster="1x8", columns={"duration": "duration:min"}).jobs
    assert (done["start"], done["end"]) == ([45_000], [51_000])
    with pytest.raises(acs.InvalidInput, match="seems to hold bytes"):
        acs.simulate(jobs.assign(memory=16 * acs.GiB), cluster="1x8")
    with pytest.raises(acs.InvalidInput, match="dtype"):
        acs.simulate(jobs.assign(JobID=100.0), cluster="1x8")
    with pytest.warns(acs.InputWarning, match="1 jobs can never start"):
        assert acs.simulate(jobs, cluster=["1x4", "1x8"]).runs["never_started"] == [1, 0]
