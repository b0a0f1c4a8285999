"""The budget for operators that queries train for their own data."""

import lzma
import time

import numpy as np
import pytest
from service import DISK, ROOT, Service, scrape
from test_old_stores import ask_every_kind_of_operator

from dtn import Client, Error, Protocol, Samples

NO_ROOM = ("--provisional-mib", 0)
POINT = 0.6 + 0.7j


def pole(k):
    """Harmonic, and too sharp for the default operator."""
    return f"log((x-{1.01 + k / 1000})^2+y^2)"


def check(operator, k):
    answer = operator.interior(pole(k), [POINT.real, POINT.imag]).values
    assert answer == pytest.approx([2 * np.log(abs(POINT - 1.01 - k / 1000))], abs=1e-7)


def provisional(client):
    return [op for op in client.all("operator") if op.provisional]


def eventually(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def proposal(operator, k):
    """What a client that does its own training is told to train."""
    with pytest.raises(Error) as refusal:
        check(operator, k)
    assert refusal.value.reason == "FINER_OPERATOR_NEEDED"
    return {"domain": refusal.value.detail.domain, "options": refusal.value.detail.options}


def test_the_file_stops_growing_and_the_latest_stay(tmp_path):
    flags = ("--provisional-mib", 1, "--metrics", "127.0.0.1:0")
    order = [k / 10 for k in [*range(40), 0]]
    with Service(tmp_path, *flags) as dtn, Client(dtn.address) as client:
        address = dtn.process.stdout.readline().split()[-1]
        disk = client.operator(DISK)
        for k in order:
            check(disk, k)
        time.sleep(3.5)  # The grace, and a round of evictions.
        eventually(lambda: scrape(address)[1]["dtn_provisional_bytes"] <= 1 << 20)
        kept = {op.options.resolve[0] for op in provisional(client)}
        assert kept == {pole(k) for k in order[-len(kept) :]}
        assert len(client.all("job")) == len(kept) + 1 < 20
        assert scrape(address)[1]["dtn_provisional_evictions_total"] >= 40 - len(kept)
        check(disk, order[1])
    assert (tmp_path / "data" / "dtn.sqlite3").stat().st_size < 2 << 20


def test_every_kind_of_data_is_provisional(tmp_path):
    angles = np.linspace(0, 2 * np.pi, 4000, endpoint=False)
    samples = Samples(np.c_[np.cos(angles), np.sin(angles)], np.cos(150 * angles))
    beside = {"circle": {"center": [0.78, 0], "radius": 0.2}, "conductivity": 0}
    with Service(tmp_path, *NO_ROOM) as dtn, Client(dtn.address) as client:
        disk = client.operator(DISK)
        tank = client.setup({**DISK, "electrodes": {"count": 4}, "inclusions": [beside]})
        for ask in (
            lambda: disk.interior(samples, [0, 0]),
            lambda: disk.poisson("1/((x-1.02)^2+y^2)", "0", [0, 0]),
            lambda: tank.forward(Protocol.quadruples([[0, 1, 3, 2]])),
        ):
            before = {op.name for op in provisional(client)}
            ask()
            assert {op.name for op in provisional(client)} - before
        eventually(lambda: len(client.all("job")) == 2)


def test_what_is_trained_or_named_stays_on_every_replica(tmp_path, store_flags):
    with (
        Service(tmp_path, *NO_ROOM, *store_flags) as one,
        Service(tmp_path, *NO_ROOM, *store_flags) as other,
        Client(one.address, train_on_demand=False) as client,
        Client(other.address) as elsewhere,
    ):
        client.wait(client.train(DISK).name)
        disk = client.operator(DISK)
        requests = [proposal(disk, k) for k in range(6)]
        names = [client.wait(elsewhere.call("Train", **r).name).operator_name for r in requests]
        assert {op.name for op in provisional(client)} == set(names)

        elsewhere.call("Train", **requests[0])
        elsewhere.get("operator", names[1])
        elsewhere.call("ApplyDtn", operator_name=names[2], data={"expressions": ["x"]})
        elsewhere.call("ApplyDtn", **requests[3], data={"expressions": ["x"]})
        for k in range(5):
            check(disk, k)
        # The last has been trained for longer than the grace, and still awaits its query.
        eventually(lambda: [op.name for op in provisional(client)] == names[5:])
        check(disk, 5)
        eventually(lambda: not provisional(client))
        assert {op.name for op in client.all("operator")} == {disk.description.name, *names[:4]}
        time.sleep(0.5)  # For the caches to hear of it.
        assert proposal(disk, 5) == requests[5]


def test_training_makes_a_waiting_job_permanent(tmp_path):
    with Service(tmp_path) as dtn:
        dtn.run("train", DISK)
    with (
        Service(tmp_path, "--workers", 0) as dtn,
        Client(dtn.address, train_on_demand=False) as client,
    ):
        disk = client.operator(DISK)
        with pytest.raises(Error, match="wait for the job"):
            client.call(
                "ApplyDtn", **disk.selector, data={"expressions": [pole(0)]}, start_training=True
            )
        job = client.train(DISK, resolve=[pole(0)]).name
        assert len(client.all("job")) == 2
    with Service(tmp_path) as dtn, Client(dtn.address) as client:
        client.wait(job)
        assert not provisional(client)


def test_a_store_of_format_1_is_all_permanent(tmp_path):
    store = ROOT / "tests" / "stores" / "format-1.sqlite3.xz"
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "dtn.sqlite3").write_bytes(lzma.decompress(store.read_bytes()))
    with Service(tmp_path, *NO_ROOM) as dtn, Client(dtn.address) as client:
        before = {job.name for job in client.all("job")}
        client.cancel(next(job.name for job in client.all("job") if not job.done))
        check(client.operator("disk", nodes=16), 0)
        assert provisional(client)
        eventually(lambda: {job.name for job in client.all("job")} == before)
    with Service(tmp_path) as dtn, Client(dtn.address, train_on_demand=False) as client:
        ask_every_kind_of_operator(client)
