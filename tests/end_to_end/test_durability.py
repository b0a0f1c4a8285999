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
from disks import check_interior, disk
from service import DISK, ENDLESS, L_SHAPE, Service, refusal, wait_for_state

from dtn import Client, Error, Protocol


class Ledger:
    """Keeps changing a store, and notes each change that the server acknowledges."""

    def __init__(self):
        self.radii = (1 + k / 4096 for k in itertools.count())
        self.domains, self.setups, self.deleted, self.jobs, self.operators = {}, [], [], {}, {}

    def write_until_cut_off(self, address, choices):
        with Client(address, retry_for=0) as client:
            try:
                while True:
                    self.write(client, next(self.radii), choices.random())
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
        if choice < 0.8:
            made = client.get("operator", client.wait(job).operator_name)
            self.operators[made.name] = made.create_time

    def audit(self, client):
        stored = {domain.aliases[0]: domain.name for domain in client.all("domain")}
        assert self.domains.items() <= stored.items()
        assert not set(self.deleted) & set(stored.values())
        assert set(self.setups) <= {setup.aliases[0] for setup in client.all("setup")}
        for job, radius in self.jobs.items():
            client.wait(job, timeout=300)
            check_interior(client.operator(str(radius)), radius)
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
                writer = pool.submit(ledger.write_until_cut_off, dtn.address, random.Random(kill))
                time.sleep(moments.uniform(0, 0.6))
            dtn.kill()
            if kill % 10:
                writer.result()
    with dtn, Client(dtn.address, train_on_demand=False) as client:
        ledger.audit(client)
    assert ledger.jobs
    kinds = ("domains", "setups", "deleted", "jobs", "operators")
    print(f"\n{kills} kills:", {kind: len(getattr(ledger, kind)) for kind in kinds})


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


def test_a_full_disk_fails_the_write_while_queries_go_on(tmp_path):
    (tmp_path / "data").mkdir()
    mount = 'mount -t tmpfs -o size=32m dtn "$0" && exec "$@"'
    small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path / "data"]
    if subprocess.run([*small_disk, "true"]).returncode:
        pytest.skip("this user cannot mount a small disk")
    with Service(tmp_path, wrapper=small_disk) as dtn, Client(dtn.address) as client:
        first = client.operator(DISK)
        check_interior(first, 1)
        filler = Path(f"/proc/{dtn.process.pid}/root{tmp_path}/data/filler")
        with contextlib.suppress(OSError):
            filler.write_bytes(bytes(32 << 20))

        with pytest.raises(Error, match="full") as raised:
            check_interior(client.operator(L_SHAPE), 1)
        assert (raised.value.code, raised.value.reason) == ("RESOURCE_EXHAUSTED", "STORE_FULL")
        check_interior(first, 1)
        assert len(client.all("operator")) == 1

        filler.unlink()
        assert client.operator(L_SHAPE).interior("x^2", [0.99, 0.99]).values == pytest.approx(
            [1.0267919261]
        )


@pytest.mark.parametrize("column", ["model", "report"])
def test_a_damaged_operator_is_trained_again(dtn, client, column):
    operator = client.operator(DISK)
    check_interior(operator, 1)
    dtn.stop()
    with contextlib.closing(sqlite3.connect(dtn.folder / "data" / "dtn.sqlite3")) as store, store:
        blob = bytearray(store.execute(f"SELECT {column} FROM operators").fetchone()[0])
        blob[len(blob) // 2] ^= 0x40
        store.execute(f"UPDATE operators SET {column} = ?", [bytes(blob)])
    dtn.start(dtn.address)
    check_interior(operator, 1)
    assert "damaged" in dtn.log()


def test_a_newer_store_is_refused_untouched(dtn):
    dtn.run("train", DISK)
    dtn.stop()
    file = dtn.folder / "data" / "dtn.sqlite3"
    with contextlib.closing(sqlite3.connect(file)) as store, store:
        store.execute("INSERT INTO formats VALUES (99)")
    before = file.read_bytes()
    assert "format 99" in refusal(dtn.folder)
    assert file.read_bytes() == before
