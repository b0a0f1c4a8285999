import os
import subprocess
import uuid
from pathlib import Path

import pytest
import scipy.io
from service import BIN, ROOT, Service

from dtn import Client


def pytest_addoption(parser):
    parser.addoption("--kills", type=int, default=15)
    parser.addoption("--load-seconds", type=int, default=45)
    parser.addoption("--trials", type=int, default=12)
    parser.addoption("--save-store", type=Path)


@pytest.fixture
def postgres():
    """The URL of a new database."""
    server = os.environ.get("DTN_TEST_POSTGRES")
    if not server:
        pytest.skip("run this under scripts/with-postgres")
    name = "test_" + uuid.uuid4().hex
    subprocess.run(["psql", "-Xqc", f"CREATE DATABASE {name}", server], check=True)
    return f"{server}&dbname={name}"


@pytest.fixture(params=["sqlite", "postgres"])
def store_flags(request):
    return () if request.param == "sqlite" else ("--store", request.getfixturevalue("postgres"))


@pytest.fixture
def dtn(tmp_path):
    with Service(tmp_path) as service:
        yield service


@pytest.fixture
def client(dtn):
    with Client(dtn.address) as connected:
        yield connected


@pytest.fixture
def public_data():
    folder = os.environ.get("DTN_PUBLIC_DATA")
    if not folder:
        pytest.skip("DTN_PUBLIC_DATA does not name the folder of public data sets")
    return Path(folder)


@pytest.fixture
def own_server(tmp_path, monkeypatch):
    """The environment in which a client starts a private server."""
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "client" / "python" / "src"))
    monkeypatch.delenv("DTN_SERVER", raising=False)


@pytest.fixture
def octave(tmp_path, own_server):
    """Runs a script on some variables, and returns those that it leaves."""
    folder = BIN.parent / "matlab"
    if not (folder / "dtn_call.mex").exists():
        pytest.skip("the MEX file was not built; install octave-dev")

    def run(script, **variables):
        scipy.io.savemat(tmp_path / "in.mat", variables)
        (tmp_path / "script.m").write_text(f"load in.mat\n{script}\nsave -v7 out.mat\n")
        command = ["octave-cli", "--quiet", "--path", folder, "script.m"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stderr
        return scipy.io.loadmat(tmp_path / "out.mat", simplify_cells=True)

    return run
