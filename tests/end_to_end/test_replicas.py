"""Two servers on one store, and HAProxy in front of them."""

import contextlib
import itertools
import os
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from disks import check_interior
from relay import Relay
from service import DISK, L_SHAPE, ROOT, Service, refusal, scrape

from dtn import Client, Error


@contextlib.contextmanager
def replica(folder, store):
    folder.mkdir()
    flags = ("--store", store, "--token-file", folder.parent / "token", "--metrics", "127.0.0.1:0")
    with Service(folder, *flags) as server:
        server.metrics = server.process.stdout.readline().split()[-1]
        yield server


@contextlib.contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def runner_first(replicas, job):
    """The replicas, once one of them has started the job."""
    started = f"job {job.split('/')[1]} started"
    eventually(lambda: any(started in one.log() for one in replicas))
    return sorted(replicas, key=lambda one: started not in one.log())


def calls_to(server, method):
    return scrape(server.metrics)[1].get(f'dtn_call_seconds_count{{method="{method}"}}', 0)


@pytest.fixture
def relay(postgres):
    """The first replica's way to the database."""
    relay = Relay(postgres)
    relay.start()
    yield relay
    relay.stop()


@pytest.fixture
def replicas(tmp_path, postgres, relay, monkeypatch):
    monkeypatch.setenv("DTN_TOKEN_FILE", str(tmp_path / "token"))
    with replica(tmp_path / "a", relay.url) as one, replica(tmp_path / "b", postgres) as other:
        yield one, other


@pytest.fixture
def proxy(replicas, tmp_path):
    """The command line, pointed at HAProxy with the configuration that compose uses."""
    with socket.create_server(("127.0.0.1", 0), backlog=128) as listener:
        settings = {"DTN_LISTEN": f"fd@{listener.fileno()}"}
        for number, server in enumerate(replicas, 1):
            settings[f"DTN_REPLICA_{number}"] = server.address
            settings[f"DTN_HEALTH_PORT_{number}"] = server.metrics.split(":")[1]
        command = ["/usr/sbin/haproxy", "-db", "-f", ROOT / "docker" / "haproxy.cfg"]
        with subprocess.Popen(command, env=settings, pass_fds=[listener.fileno()]) as haproxy:
            yield Service(tmp_path, address=f"127.0.0.1:{listener.getsockname()[1]}")
            haproxy.kill()


def test_a_replica_dies_during_training_and_under_queries(replicas, proxy):
    client, finished = Client(proxy.address), threading.Event()
    operator = client.operator(DISK)
    check_interior(operator, 1)

    def keep_asking(ask):
        while not finished.is_set():
            ask()
        ask()

    def ask_the_command_line():
        assert proxy.values("interior", DISK, "--g", "x^2", "--grid", 151)[75, 75] == pytest.approx(
            0.5
        )

    with ThreadPoolExecutor(8) as pool:
        askers = [pool.submit(keep_asking, ask_the_command_line)]
        many = 2000 * [(0.1, 0.2)]
        askers += [
            pool.submit(keep_asking, lambda: check_interior(operator, 1, many)) for _ in range(3)
        ]
        try:
            job = client.train(L_SHAPE, nodes=1500).name
            waiters = [pool.submit(client.wait, job), pool.submit(proxy.run, "job", "watch", job)]
            victim, survivor = runner_first(replicas, job)
            time.sleep(0.3)
            victim.kill()
            for waiter in waiters:
                waiter.result()
        finally:
            finished.set()
        for asker in askers:
            asker.result()
    assert f"job {job.split('/')[1]} succeeded" in survivor.log()
    answer = client.operator(L_SHAPE, nodes=1500).interior("x^2", [0.99, 0.99])
    assert answer.values == pytest.approx([1.0267919261073], abs=1e-8)


def test_a_deletion_reaches_the_other_replica(replicas):
    one, other = (Client(server.address, train_on_demand=False) for server in replicas)
    name = one.wait(one.train(DISK).name).operator_name
    other.call("GetSpectrum", operator_name=name, count=2)
    one.delete("operator", name)

    def keep_asking():
        for _ in range(600):
            other.call("GetSpectrum", operator_name=name, count=2)
            time.sleep(0.05)

    with pytest.raises(Error, match="no operator"):
        keep_asking()


def test_replicas_outlive_their_connections(replicas, postgres):
    client = Client(replicas[0].address)
    check_interior(client.operator(DISK), 1)
    cut = (
        "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity "
        "WHERE datname = current_database() AND application_name = 'dtn-server'"
    )
    assert int(subprocess.check_output(["psql", "-XAtc", cut, postgres])) >= 2
    assert client.operator(L_SHAPE).spectrum(1).values == pytest.approx([0])


def test_a_replica_gives_up_on_a_connection_that_hangs(tmp_path, postgres):
    with Service(tmp_path, "--store", postgres, "--workers", 0):
        ours = (
            "SELECT pid FROM pg_stat_activity "
            "WHERE datname = current_database() AND application_name = 'dtn-server'"
        )
        backends = set(subprocess.check_output(["psql", "-XAtc", ours, postgres]).split())
        try:
            for backend in backends:
                os.kill(int(backend), signal.SIGSTOP)
            # It polls for deletions, so it meets the silence unasked, and then connects anew.
            for _ in range(120):
                time.sleep(1)
                if (
                    set(subprocess.check_output(["psql", "-XAtc", ours, postgres]).split())
                    > backends
                ):
                    break
            else:
                pytest.fail("it still waits")
        finally:
            for backend in backends:
                os.kill(int(backend), signal.SIGCONT)


def test_those_who_wait_on_a_frozen_replica_get_their_operator_from_the_other(replicas, proxy):
    """The proxy sends one watch to each."""
    job = Client(proxy.address).train(L_SHAPE, nodes=1500).name
    watching = [threading.Event() for _ in replicas]

    def wait(heard):
        client = Client(proxy.address, on_progress=lambda _: heard.set())
        return client.wait(job, timeout=120).operator_name

    with ThreadPoolExecutor(2) as pool:
        waiters = [pool.submit(wait, heard) for heard in watching]
        assert all(heard.wait(60) for heard in watching)
        victim, survivor = runner_first(replicas, job)
        with frozen(victim):
            (name,) = {waiter.result() for waiter in waiters}
            assert f"job {job.split('/')[1]} succeeded" in survivor.log()
            client = Client(proxy.address, retry_for=0, train_on_demand=False)
            for _ in range(10):
                assert client.get("operator", name).options.node_count == 1500
    eventually(lambda: calls_to(victim, "WatchJob") == 1)


def test_python_notices_a_frozen_server_without_a_proxy(tmp_path):
    with Service(tmp_path, "--workers", 0) as dtn, contextlib.ExitStack() as thaw:
        client = Client(
            dtn.address, retry_for=0, on_progress=lambda _: thaw.enter_context(frozen(dtn))
        )
        with pytest.raises(Error) as raised:
            client.wait(client.train(DISK).name, timeout=120)
    assert raised.value.code == "UNAVAILABLE"


def test_a_replica_without_its_database_gets_no_calls_until_it_is_back(replicas, proxy, relay):
    patient, impatient = Client(proxy.address), Client(proxy.address, retry_for=0)
    radii = (1 + k / 4096 for k in itertools.count())

    def write(client):
        """Returns whether the first replica was called."""
        before = calls_to(replicas[0], "RegisterDomain")
        for _ in range(10):
            client.call("RegisterDomain", shape={"outer": {"circle": {"radius": next(radii)}}})
        return calls_to(replicas[0], "RegisterDomain") > before

    assert write(impatient)
    relay.stop()
    eventually(lambda: not write(patient))
    assert not write(impatient)
    check_interior(impatient.operator(DISK), 1)
    relay.start()
    eventually(lambda: write(impatient))


def test_the_database_over_tls_needs_its_authority(tmp_path, postgres, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as free:
        monkeypatch.setenv("PGPORT", str(free.getsockname()[1]))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PGPASSWORD", "for-this-test")
    script = f"""
        psql -Xqc "ALTER ROLE dtn PASSWORD '$PGPASSWORD'" "$DTN_TEST_POSTGRES"
        cp "${{DTN_TEST_POSTGRES#*=}}/data/server.crt" {tmp_path}/root.crt
        echo ready && cat"""
    command = [ROOT / "scripts" / "with-postgres", "--tls", "sh", "-ec", script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as database:
        assert database.stdout.readline() == b"ready\n"
        url = "postgresql://dtn@127.0.0.1/postgres?sslmode=verify-full"
        assert "root certificate" in refusal(tmp_path, "--store", url)
        others = "&sslrootcert=/etc/ssl/certs/ca-certificates.crt"
        assert "verify failed" in refusal(tmp_path, "--store", url + others)
        with Service(tmp_path, "--store", f"{url}&sslrootcert={tmp_path}/root.crt") as dtn:
            check_interior(Client(dtn.address).operator(DISK), 1)
