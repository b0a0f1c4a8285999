"""Two servers on one store, and HAProxy in front of them."""

import os
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from disks import check_interior
from service import DISK, L_SHAPE, ROOT, Service

from dtn import Client, Error


def replica(folder, *flags):
    folder.mkdir()
    return Service(folder, *flags)


@pytest.fixture
def replicas(tmp_path, postgres):
    flags = ("--store", postgres, "--token-file", tmp_path / "token")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DTN_TOKEN_FILE", str(tmp_path / "token"))
        with replica(tmp_path / "a", *flags) as one, replica(tmp_path / "b", *flags) as other:
            yield one, other


@pytest.fixture
def proxy(replicas, tmp_path):
    """The command line, pointed at HAProxy with the configuration that compose uses."""
    with socket.create_server(("127.0.0.1", 0), backlog=128) as listener:
        settings = {
            "DTN_LISTEN": f"fd@{listener.fileno()}",
            "DTN_REPLICA_1": replicas[0].address,
            "DTN_REPLICA_2": replicas[1].address,
        }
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
            started = f"job {job.split('/')[1]} started"
            while not any(started in one.log() for one in replicas):
                time.sleep(0.01)
            victim, survivor = sorted(replicas, key=lambda one: started not in one.log())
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


def test_the_proxy_avoids_a_replica_that_hangs(replicas, proxy):
    client = Client(proxy.address)
    replicas[0].process.send_signal(signal.SIGSTOP)
    try:
        time.sleep(12)  # Two checks must fail.
        for _ in range(10):
            client.register_domain(DISK)
        assert len(client.all("domain")) == 1
    finally:
        replicas[0].process.send_signal(signal.SIGCONT)
