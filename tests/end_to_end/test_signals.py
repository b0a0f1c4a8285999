"""Signals, with the threads that OpenBLAS starts by default and the other tests turn off."""

import signal
import subprocess
import time
from pathlib import Path

import pytest
from disks import check_interior
from service import BIN, DISK, Service

from dtn import Client


@pytest.fixture(autouse=True)
def default_blas_threads(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)


@pytest.fixture
def private(tmp_path):
    """A private server and its address. Ctrl-C reaches it, as it would in a terminal."""
    with subprocess.Popen(
        [BIN / "dtn-server", "--private", "--data-dir", tmp_path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as server:
        yield server, server.stdout.readline().split()[-1]


def folder_of(address):
    return Path(address.removeprefix("unix:")).parent


def test_further_signals_do_not_cut_a_stop_short(tmp_path):
    with Service(tmp_path) as dtn:
        while dtn.process.poll() is None:
            dtn.process.terminate()
            time.sleep(1e-4)
        assert dtn.stop() == 0


def test_a_private_server_outlives_ctrl_c_since_its_program_may(private):
    server, address = private
    server.send_signal(signal.SIGINT)
    with Client(address, retry_for=0) as client:
        check_interior(client.operator(DISK), 1)
    server.stdin.close()
    assert server.wait(60) == 0
    assert not folder_of(address).exists()


def test_sigterm_stops_a_private_server_cleanly(private):
    server, address = private
    assert folder_of(address).exists()
    server.terminate()
    assert server.wait(60) == 0
    assert not folder_of(address).exists()
