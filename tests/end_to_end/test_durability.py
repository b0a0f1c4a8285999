"""What survives a kill, a stop, a full disk, damage and an upgrade."""

import contextlib
import itertools
import random
import sqlite3
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from bars import bar, check_resistance
from disks import check_interior, disk
from service import DISK, ENDLESS, L_SHAPE, SANITIZED, Service, refusal, wait_for_state

from dtn import Client, Error, Protocol


class Ledger:
    """Keeps changing a store, and notes each change that the server acknowledges."""

    def __init__(self):
        self.radii = (1 + k / 4096 for k in itertools.count())
        self.domains, self.setups, self.deleted, self.jobs, self.operators = {}, [], [], {}, {}
        self.flat_bars, self.solid_bars, self.unfinished = [], [], set()

    def write_until_cut_off(self, address, choices):
        with Client(
            address, retry_for=0, on_progress=lambda job: self.unfinished.add(job.name)
        ) as client:
            try:
                while True:
                    write = self.write if choices.random() < 0.75 else self.write_bar
                    write(client, next(self.radii), choices.random())
            except Error as error:
                if error.reason != "UNSPECIFIED":
                    raise

    def write(self, client, radius, choice):
        name = client.register_domain(disk(radius), name=str(radius)).name
        if choice < 0.2:
            client.delete("domain", name)
            self.deleted.append(name)
            return
        self.domains[str(radius)] = name
        if choice < 0.4:
            client.setup({**disk(radius), "electrodes": {"count": 4}}, name=str(radius))
            self.setups.append(str(radius))
            return
        job = client.train(name).name
        self.jobs[job] = radius
        self.unfinished.add(job)
        if choice < 0.8:
            made = client.get("operator", client.wait(job).operator_name)
            self.operators[made.name] = made.create_time

    def write_bar(self, client, length, choice):
        solid = choice < 0.5
        setup = client.setup(bar(length, solid), name=str(length))
        self.setups.append(str(length))
        check_resistance(setup, length)
        (self.solid_bars if solid else self.flat_bars).append(length)

    def finish_jobs(self, client):
        while self.unfinished:
            client.wait(self.unfinished.pop(), timeout=300)

    def audit(self, client):
        """The client must not train on demand."""
        stored = {alias: one.name for one in client.all("domain") for alias in one.aliases}
        assert self.domains.items() <= stored.items()
        assert not set(self.deleted) & set(stored.values())
        assert set(self.setups) <= {setup.aliases[0] for setup in client.all("setup")}
        self.finish_jobs(client)
        for job, radius in self.jobs.items():
            client.wait(job, timeout=300)
            check_interior(client.operator(str(radius)), radius)
        for length in self.flat_bars + self.solid_bars:
            check_resistance(client.setup(str(length)), length)
        # Equal times show that none was lost and trained again.
        kept = {one.name: one.create_time for one in client.all("operator")}
        assert {name: kept[name] for name in self.operators} == self.operators


def test_nothing_acknowledged_is_lost_to_a_kill(tmp_path, store_flags, pytestconfig):
    kills, moments = pytestconfig.getoption("kills"), random.Random(7)
    ledger = Ledger()
    dtn = Service(tmp_path, *store_flags, "--lease-ms", 500)
    with ThreadPoolExecutor(1) as pool:
        for kill in range(kills):
            if kill % 10 == 0:  # While it starts, and the first time while it makes the store.
                dtn.launch()
                time.sleep(moments.uniform(0, 0.06))
            else:
                dtn.start()
                if kill % 4 == 1:  # A job that five servers die under rightly fails.
                    with Client(dtn.address) as client:
                        ledger.finish_jobs(client)
                        ledger.write_bar(client, next(ledger.radii), kill % 8 / 8)
                writer = pool.submit(ledger.write_until_cut_off, dtn.address, random.Random(kill))
                time.sleep(moments.uniform(0, 6 if SANITIZED else 0.6))
            dtn.kill()
            if kill % 10:
                writer.result()
    with dtn, Client(dtn.address, train_on_demand=False) as client:
        ledger.audit(client)
    kinds = ("domains", "setups", "deleted", "jobs", "operators", "flat_bars", "solid_bars")
    print(f"\n{kills} kills:", {kind: len(getattr(ledger, kind)) for kind in kinds})
    assert all((ledger.jobs, ledger.flat_bars, ledger.solid_bars))


def test_a_job_that_keeps_killing_its_server_fails(tmp_path):
    with Service(tmp_path, "--lease-ms", 500) as dtn, Client(dtn.address) as client:
        job = client.train(DISK, **ENDLESS).name
        for deaths in range(5):
            while dtn.log().count("started") == deaths:
                time.sleep(0.02)
            dtn.restart()
        with pytest.raises(Error, match="died each of the 5 times"):
            client.wait(job, timeout=60)
        check_interior(client.operator(DISK), 1)


def test_a_job_beside_one_that_kills_its_server_is_spared(tmp_path):
    with Service(tmp_path, "--lease-ms", 500) as dtn, Client(dtn.address) as client:
        jobs = [client.train(disk(radius), **ENDLESS).name for radius in (1, 2)]
        for starts in (2, 4, 5):
            while dtn.log().count("started") < starts:
                time.sleep(0.02)
            if starts < 5:
                dtn.restart()
        time.sleep(1.5)
        states = [client.get("job", job) for job in jobs]
        assert {job.State.Name(job.state) for job in states} == {"STATE_QUEUED", "STATE_RUNNING"}


def test_sigterm_finishes_calls_and_requeues_jobs(dtn):
    with Client(dtn.address, retry_for=0) as client, ThreadPoolExecutor() as pool:
        operator = client.operator(L_SHAPE)
        operator.spectrum(2)
        job = client.train(DISK, **ENDLESS).name
        wait_for_state(client, job, "RUNNING")
        watch = pool.submit(client.wait, job)
        query = pool.submit(operator.interior, "x*y", grid=700)
        time.sleep(0.3)
        assert not query.done()
        assert dtn.stop() == 0
        assert np.nanmax(query.result().values) == pytest.approx(2, abs=0.01)
        assert watch.exception().code == "UNAVAILABLE"
    with Service(dtn.folder, "--workers", 0) as idle:
        wait_for_state(Client(idle.address), job, "QUEUED")


def test_a_backup_is_whole_while_a_job_runs(dtn, client, tmp_path_factory):
    client.register_domain(L_SHAPE, "kept")
    wait_for_state(client, client.train(DISK, **ENDLESS).name, "RUNNING")
    copy = tmp_path_factory.mktemp("backup")
    (copy / "data").mkdir()
    with contextlib.closing(sqlite3.connect(dtn.folder / "data" / "dtn.sqlite3")) as store:
        store.execute("VACUUM INTO ?", [str(copy / "data" / "dtn.sqlite3")])
    with Service(copy, "--workers", 0) as restored, Client(restored.address) as other:
        assert other.get("domain", "kept").name == client.get("domain", "kept").name


def test_a_large_reply_does_not_hold_up_a_stop(tmp_path):
    """A write that has blocked leaves gRPC with a poller that sleeps for 10 s."""
    with Service(tmp_path, address=f"unix:{tmp_path}/socket") as dtn, Client(dtn.address) as client:
        client.operator(DISK).interior("x", grid=500)
        client.close()
        assert dtn.stop(patience=8) == 0


def test_a_quiet_stream_does_not_hold_up_a_stop(dtn, client):
    tank = client.setup({**DISK, "electrodes": {"count": 8}})
    frame = tank.forward(Protocol.scan()).values
    finished = threading.Event()

    def frames():
        yield frame
        finished.wait(60)

    images = tank.stream(Protocol.scan(), frames(), reference=frame, pixels=4)
    next(images)
    assert dtn.stop(patience=20) == 0
    finished.set()
    with pytest.raises(Error):
        next(images)


class SmallDisk:
    """The data folder of the servers that `wrapper` starts."""

    def __init__(self, holder, folder):
        self.wrapper = ["nsenter", "--target", holder.pid, "-U", "-m", "--preserve-credentials"]
        self.filler = Path(f"/proc/{holder.pid}/root{folder}/filler")

    def fill(self):
        with contextlib.suppress(OSError):
            self.filler.write_bytes(bytes(32 << 20))


@pytest.fixture
def small_disk(tmp_path):
    (tmp_path / "data").mkdir()
    mount = 'mount -t tmpfs -o size=32m dtn "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path / "data"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user cannot mount a small disk")
        yield SmallDisk(holder, tmp_path / "data")


def test_a_full_disk_fails_the_write_while_queries_go_on(tmp_path, small_disk):
    with Service(tmp_path, wrapper=small_disk.wrapper) as dtn, Client(dtn.address) as client:
        first = client.operator(DISK)
        check_interior(first, 1)
        small_disk.fill()

        with pytest.raises(Error, match="full") as raised:
            check_interior(client.operator(L_SHAPE), 1)
        assert (raised.value.code, raised.value.reason) == ("RESOURCE_EXHAUSTED", "STORE_FULL")
        check_interior(first, 1)
        assert len(client.all("operator")) == 1

        small_disk.filler.unlink()
        assert client.operator(L_SHAPE).interior("x^2", [0.99, 0.99]).values == pytest.approx(
            [1.0267919261]
        )


def test_a_server_starts_and_answers_on_a_full_disk(tmp_path, small_disk):
    with Service(tmp_path, wrapper=small_disk.wrapper) as dtn, Client(dtn.address) as client:
        operator = client.operator(DISK)
        check_interior(operator, 1)
        dtn.stop()
        small_disk.fill()
        dtn.start(dtn.address)
        check_interior(operator, 1)


def test_whoever_waits_for_a_job_hears_of_a_full_disk(tmp_path, small_disk):
    with Service(tmp_path, "--workers", 0, wrapper=small_disk.wrapper) as dtn:
        job = Client(dtn.address).train(DISK).name
    small_disk.fill()
    with Service(tmp_path, wrapper=small_disk.wrapper) as dtn, Client(dtn.address) as client:
        with pytest.raises(Error, match="disk is full"):
            client.wait(job, timeout=60)
        small_disk.filler.unlink()
        wait_for_state(client, job, "SUCCEEDED")


@contextlib.contextmanager
def store_of_stopped(dtn):
    dtn.stop()
    with contextlib.closing(sqlite3.connect(dtn.folder / "data" / "dtn.sqlite3")) as store, store:
        yield store
    dtn.start(dtn.address)


def flip_a_bit(dtn, table, column):
    with store_of_stopped(dtn) as store:
        blob = bytearray(store.execute(f"SELECT {column} FROM {table}").fetchone()[0])
        blob[-2] ^= 0x01
        store.execute(f"UPDATE {table} SET {column} = ?", [bytes(blob)])


@pytest.mark.parametrize("column", ["model", "report"])
def test_a_damaged_operator_is_trained_again(dtn, client, column):
    operator = client.operator(DISK)
    check_interior(operator, 1)
    flip_a_bit(dtn, "operators", column)
    check_interior(operator, 1)
    assert "damaged" in dtn.log()


def test_an_operator_on_a_damaged_page_is_trained_again(dtn, client):
    operator = client.operator(DISK)
    check_interior(operator, 1)
    with store_of_stopped(dtn) as store, open(dtn.folder / "data" / "dtn.sqlite3", "r+b") as file:
        overflow = "SELECT pageno FROM dbstat WHERE name = 'operators' AND pagetype = 'overflow'"
        file.seek((store.execute(overflow).fetchall()[0][0] - 1) * 16384)
        file.write(bytes(4096))
    check_interior(operator, 1)
    client.delete("domain", operator.description.domain)
    check_interior(client.operator(disk(2)), 2)


@pytest.mark.parametrize(
    ("table", "column"), [("domains", "shape"), ("setups", "setup"), ("jobs", "options")]
)
def test_a_damaged_definition_is_refused_until_it_is_given_again(dtn, client, table, column):
    def define():
        client.setup({**DISK, "electrodes": {"count": 4}}, name="tank")
        return client.wait(client.train(DISK, nodes=32).name).operator_name

    def ask(name):
        client.get("setup", "tank")
        client.call("GetSpectrum", operator_name=name, count=2)

    name = define()
    flip_a_bit(dtn, table, column)
    with pytest.raises(Error, match="damaged"):
        ask(name)
    ask(define())


def test_a_newer_store_is_refused_untouched(dtn):
    dtn.run("train", DISK)
    dtn.stop()
    file = dtn.folder / "data" / "dtn.sqlite3"
    with contextlib.closing(sqlite3.connect(file)) as store, store:
        store.execute("INSERT INTO formats VALUES (99)")
    before = file.read_bytes()
    assert "format 99" in refusal(dtn.folder)
    assert file.read_bytes() == before
