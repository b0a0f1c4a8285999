import os
import subprocess
import uuid
from pathlib import Path

import pytest
from service import Service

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
