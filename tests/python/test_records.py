import copy
import dataclasses
import inspect
import json
import pickle
import typing

import pytest

import accelsched as acs
from accelsched import GiB, _core
from accelsched._record import default_of
from conftest import at

# These hold code, which C++ has in another form; or only Python's options have them.
PYTHONS_OWN = {
    "Fair": {"within_queue"},
    "Lending": {"estimator"},
    "SchedulerOptions": {"order", "policy", "backfill", "defrag", "observer", "event_log"},
    "StageSchedulerOptions": {"policy"},
}


@pytest.mark.parametrize("made", _core.default_records(), ids=lambda made: type(made).__name__)
def test_a_record_has_the_fields_and_the_defaults_of_its_struct(made):
    fields = {field.name: field for field in dataclasses.fields(made)}
    assert set(fields) - PYTHONS_OWN.get(type(made).__name__, set()) == set(vars(made))
    for name, value in vars(made).items():
        assert default_of(fields[name]) in (value, dataclasses.MISSING), name


def test_a_literal_has_the_words_of_its_enumeration():
    for name, words in _core.words().items():
        assert typing.get_args(getattr(acs, name)) == words


def test_every_public_class_function_and_method_has_a_docstring():
    def is_documented(name, value):
        text = inspect.getdoc(value) or ""
        return any(line and not line.startswith(name + "(") for line in text.splitlines())

    for name, value in vars(acs).items():
        if name.startswith("_") or not callable(value) or typing.get_origin(value):
            continue
        assert is_documented(name, value), name
        for part, method in vars(value).items() if isinstance(value, type) else ():
            if not part.startswith("_") and (inspect.isroutine(method) or type(method) is property):
                assert is_documented(part, method), f"{name}.{part}"


def test_a_repr_shows_what_differs_from_the_defaults_and_can_be_pasted():
    request = acs.Request(cpus=4, memory=16 * GiB, gpus=0.25, labels={"zone": "a"})
    assert repr(request) == (
        "Request(resources={'cpus': 4, 'memory': 16 * GiB}, devices=(DeviceRequest(share=0.25),), "
        "labels=(LabelRule(key='zone', values=('a',)),))"
    )
    assert eval(repr(request), vars(acs)) == request


def test_a_request_comes_back_from_the_library_equal_and_can_be_a_key():
    request = acs.Request(
        cpus=0.1,
        gpus=acs.gpu(10 * GiB, models="A100"),
        resources={"scratch": GiB, "licences": 2},
        labels=[~acs.node_named("a"), acs.any_of([acs.label("x")], [acs.label("y", "1", "2")])],
        fallbacks=[acs.Fallback(devices=[])],
        tolerations="spot",
    )
    scheduler = acs.Scheduler()
    job = scheduler.submit(at(0), request)
    stored = scheduler.status(job).gang.roles[0].request
    assert {request: "found"}[stored] == "found"
    assert type(stored.resources["scratch"]) is acs.Bytes
    assert (stored.cpus, stored.gpus) == (0.1, 0)


def test_records_and_errors_cross_between_processes(cluster):
    placer = acs.Placer(cluster)
    refusal = placer.place(acs.Request(gpus=5))
    for value in cluster.node(cluster.nodes()[0]), placer.place(acs.Request(cpus=1)), refusal:
        assert pickle.loads(pickle.dumps(value)) == value == copy.deepcopy(value)
    assert pickle.loads(pickle.dumps(acs.Refused("no", refusal))).refusal == refusal
    assert pickle.loads(pickle.dumps(acs.FileError("bad", 3, 4))).line == 3
    assert json.loads(json.dumps(dataclasses.asdict(refusal)))["shortfalls"][0]["needed"] == 5


def test_a_record_cannot_be_changed_but_can_be_replaced():
    request = acs.Request(cpus=1, gpus=2)
    with pytest.raises(dataclasses.FrozenInstanceError):
        request.labels = ()
    with pytest.raises(TypeError, match="cannot be changed"):
        request.resources["cpus"] = 2
    assert dataclasses.replace(request, tolerations=["spot"]).gpus == 2


def test_sizes_stay_sizes_through_arithmetic_and_print_as_numbers():
    assert repr(GiB * 1.5 + 512 * acs.MiB) == "2 * GiB"
    assert repr(80 * GiB // 8) == "10 * GiB"
    assert type(80 * GiB // GiB) is int
    assert acs.Request(gpus=1.5 * GiB) == acs.Request(gpus=1536 * acs.MiB)
    assert f"{acs.KiB}" == "1024"


@pytest.mark.parametrize(
    "call, error, words",
    [
        (
            lambda c: c.add_node("d", cpus=-1),
            acs.InvalidInput,
            "cpus: an amount cannot be negative",
        ),
        (lambda c: c.add_node("d", cpus="4"), TypeError, "cpus must be a number, not str"),
        (lambda c: c.add_node("d", cpus=float("nan")), acs.InvalidInput, "NaN"),
        (lambda c: c.add_node("d", gpus=1.5), TypeError, "gpus must be an int, not float"),
        (lambda c: c.add_node("d", memory=0.5), acs.InvalidInput, "memory: is in bytes"),
        (lambda c: c.add_node("d", gpu=8), TypeError, "unexpected keyword argument 'gpu'"),
        (lambda c: c.add_node("d", labels={"rack": 1}), TypeError, "NodeSpec.labels must be a str"),
        (lambda c: c.add_node("a"), acs.InvalidInput, "'a'"),
        (lambda c: c.add_node(acs.NodeSpec("d"), cpus=1), TypeError, "and not both"),
        (
            lambda c: c.add_node("d", devices=[acs.Device(health="ok")]),
            ValueError,
            "one of healthy",
        ),
        (lambda c: c.cordon("a"), TypeError, "node must be a NodeId, not str"),
        (lambda c: c.capacity("gpus"), acs.InvalidInput, "did you mean 'gpu'"),
        (lambda c: acs.Placer(c, levels="rack"), TypeError, "levels must be a list or a tuple"),
        (lambda c: acs.Placer(c, "bestfit"), acs.InvalidInput, "choose from .*best-fit"),
        (lambda c: acs.Request(gpus=1.5), acs.InvalidInput, "a fraction lives on one device"),
        (lambda c: acs.Scheduler(grace=30), TypeError, "grace must be a timedelta, not int"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(cluster, call, error, words):
    before = cluster.snapshot()
    with pytest.raises(error, match=words):
        call(cluster)
    assert cluster.snapshot() == before


def test_replace_changes_an_amount_and_does_not_add_to_it():
    request = acs.Request(cpus=1, gpus=1, devices=[acs.device("fpga")])
    assert dataclasses.replace(request, cpus=0, gpus=2) == acs.Request(
        devices=[acs.gpu(2), acs.device("fpga")]
    )
    node = acs.NodeSpec("a", gpus=8, model="A100")
    assert dataclasses.replace(node, gpus=4) == acs.NodeSpec("a", gpus=4, model="A100")
    assert dataclasses.replace(node, gpus=9, model="T4") == acs.NodeSpec("a", gpus=9, model="T4")
