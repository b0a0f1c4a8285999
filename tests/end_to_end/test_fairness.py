"""Many callers on one server. How long small work takes beside large is in the benchmark."""

import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from disks import disk
from service import BIN, DISK, ENDLESS, L_SHAPE, Service, wait_for_state

from dtn import Client, Error, Protocol

ENDLESS_FLAGS = ["--nodes", 64, "--method", "adam", "--epochs", 10_000]
# Longer than an abandoned job is given.
GRACE = 4


def check_l_shape(client):
    answer = client.operator(L_SHAPE).interior("x^2", [0.99, 0.99])
    assert answer.values == pytest.approx([1.0267919261])


def the_running_job(client):
    for _ in range(3000):
        if jobs := [job for job in client.all("job") if job.HasField("progress")]:
            return jobs[0].name
        time.sleep(0.02)
    raise TimeoutError("no job has started")


def start_waiting(dtn, *flags):
    """A command that waits for an endless job. Ctrl-C reaches it, as it would in a terminal."""
    command = dtn.command(*flags, "flux", DISK, "--g", "x", *ENDLESS_FLAGS)
    return subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def interrupt(command):
    command.send_signal(signal.SIGINT)
    words = command.communicate(timeout=60)[1]
    assert command.returncode == -signal.SIGINT
    return words


def state_of(client, job):
    found = client.get("job", job)
    return found.State.Name(found.state)


def test_a_small_job_passes_any_number_of_large_ones(tmp_path, store_flags):
    with Service(tmp_path, *store_flags, "--workers", 1) as dtn, Client(dtn.address) as client:
        before = [client.train(disk(1 + k), **ENDLESS).name for k in range(24)]
        small = client.train(L_SHAPE).name
        after = [client.train(disk(30 + k), **ENDLESS).name for k in range(3)]
        client.wait(small, timeout=300)
        check_l_shape(client)
        assert not any(client.get("job", job).done for job in before + after)


def test_a_large_job_ends_beside_endless_ones(tmp_path):
    with Service(tmp_path, "--workers", 1) as dtn, Client(dtn.address) as client:
        for radius in (2, 3):
            client.train(disk(radius), **ENDLESS)
        large = client.train(DISK, nodes=64, method="adam", adam={"epochs": 60})
        assert client.wait(large.name, timeout=500).operator_name


def test_small_queries_pass_large_ones_which_all_end(dtn, client):
    operator = client.operator(L_SHAPE)
    operator.interior("x*y", [0.5, 0.5])
    with ThreadPoolExecutor(12) as pool:
        large = [pool.submit(operator.interior, "x*y", grid=500 + k) for k in range(12)]
        time.sleep(0.2)
        for _ in range(10):
            assert operator.interior("x*y", [0.5, 0.5]).values == pytest.approx([0.25])
        assert not any(query.done() for query in large)
        for query in large:
            assert np.nanmax(query.result().values) == pytest.approx(2, abs=0.02)


def test_ctrl_c_stops_a_job_once_its_last_caller_has_gone(tmp_path, store_flags):
    with (
        Service(tmp_path, *store_flags) as one,
        Service(tmp_path, *store_flags) as other,
        Client(one.address) as client,
    ):
        first = start_waiting(one)
        job = the_running_job(client)
        second = start_waiting(other)
        time.sleep(1)
        assert "interrupted; the job stops" in interrupt(first)
        time.sleep(GRACE)
        assert state_of(client, job) == "STATE_RUNNING"
        interrupt(second)
        wait_for_state(client, job, "CANCELLED")
        assert "last caller had gone" in client.get("job", job).error.message


@pytest.mark.parametrize("train_first", [True, False])
def test_a_job_from_train_no_wait_outlives_its_callers(dtn, client, train_first):
    train = ["train", DISK, *ENDLESS_FLAGS, "--no-wait"]
    if train_first:
        dtn.run(*train)
    command = start_waiting(dtn)
    job = the_running_job(client)
    time.sleep(1)
    if not train_first:
        dtn.run(*train)
    interrupt(command)
    time.sleep(GRACE)
    assert state_of(client, job) == "STATE_RUNNING"


def test_a_job_outlives_a_wait_that_times_out(dtn):
    with Client(dtn.address, train_on_demand=False) as client:
        selector = client.operator(DISK, **ENDLESS).selector
        with pytest.raises(Error) as raised:
            client.call("GetOperator", **selector, start_training=True)
        with pytest.raises(Error, match="Deadline"):
            client.wait(raised.value.detail.job, timeout=0.5)
        time.sleep(GRACE)
        assert state_of(client, raised.value.detail.job) == "STATE_RUNNING"


def test_ctrl_c_leaves_no_job_behind_a_private_server(tmp_path, monkeypatch):
    monkeypatch.setenv("DTN_DATA_DIR", str(tmp_path / "data"))
    with Service(tmp_path, "--workers", 0) as dtn, Client(dtn.address) as client:
        dtn.command = lambda *words: [BIN / "dtn", *Service.command(dtn, *words)[3:]]
        command = start_waiting(dtn, "--local")
        job = the_running_job(client)
        interrupt(command)
        wait_for_state(client, job, "CANCELLED")


def test_a_caller_hears_that_its_domain_was_deleted(dtn, client):
    command = start_waiting(dtn)
    job = client.get("job", the_running_job(client))
    time.sleep(0.5)
    client.delete("domain", job.domain)
    assert f"domain {job.domain.split('/')[1]} was deleted" in command.communicate(timeout=60)[1]
    with pytest.raises(Error, match="its domain may have been deleted"):
        client.wait(job.name)


def test_an_interrupt_in_python_stops_the_job_while_its_traceback_lives(dtn, client):
    def interrupt_python(_):
        raise KeyboardInterrupt

    with Client(dtn.address, on_progress=interrupt_python) as notebook:
        with pytest.raises(KeyboardInterrupt) as raised:
            notebook.operator(DISK, **ENDLESS).flux("x")
        wait_for_state(client, client.all("job")[0].name, "CANCELLED")
        assert raised.traceback


def test_a_burst_of_different_setups_on_a_cold_server_is_answered(dtn, client):
    """Each needs tables that are made once in a process."""
    setups = [
        client.setup(disk(1 + k) | {"electrodes": {"count": 4, "width": 0.3}}) for k in range(40)
    ]
    first = [setup.forward(Protocol.scan()).values for setup in setups]
    dtn.restart()
    client.check_health()
    again = ThreadPoolExecutor(40).map(lambda setup: setup.forward(Protocol.scan()).values, setups)
    np.testing.assert_allclose(list(again), first, rtol=1e-9)
