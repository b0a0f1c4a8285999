import os
from pathlib import Path

import pytest
from service import Service

from dtn import Client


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
