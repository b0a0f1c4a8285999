"""Every release's store opens whole. See tests/stores/README.md."""

import lzma

import numpy as np
import pytest
from disks import check_interior, disk
from service import DISK, ENDLESS, ROOT, Service

from dtn import Client, Protocol

STORES = ROOT / "tests" / "stores"
NETWORK = {"nodes": 16, "method": "least-squares", "network": {"rank": 5}}
RBF = {"source": "4", "elsewhere": "0", "neurons": 16, "trust_region": {"iterations": 20}}


def ask_every_kind_of_operator(client):
    check_interior(client.operator("disk", nodes=16), 1)
    network = client.operator("disk", **NETWORK)
    x, y = network.nodes.T
    np.testing.assert_allclose(network.flux(x**2).values, x**2 - y**2, atol=1e-2)
    solved = client.operator("disk", method="rbf", rbf=RBF).poisson("4", "0", [0.5, 0])
    assert solved.values == pytest.approx([-0.75], abs=1e-3)
    voltage = client.setup("tank").forward(Protocol.quadruples([[0, 1, 3, 2]])).values
    assert voltage == pytest.approx([np.log(2) / np.pi / 2])


@pytest.mark.parametrize("store", sorted(STORES.glob("*.xz")), ids=lambda path: path.name)
def test_it_answers_without_training(tmp_path, store):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "dtn.sqlite3").write_bytes(lzma.decompress(store.read_bytes()))
    with (
        Service(tmp_path, "--workers", 0) as dtn,
        Client(dtn.address, train_on_demand=False) as client,
    ):
        ask_every_kind_of_operator(client)
        states = sorted(job["state"] for job in dtn.ask("job", "list")["jobs"])
        assert states == ["STATE_CANCELLED", "STATE_QUEUED", *4 * ["STATE_SUCCEEDED"]]


def test_a_new_store_holds_the_same(dtn, client, pytestconfig):
    client.register_domain(DISK, name="disk")
    client.setup({**DISK, "electrodes": {"count": 4}, "conductivity": 2}, name="tank")
    ask_every_kind_of_operator(client)
    client.cancel(client.train(disk(2), **ENDLESS).name)
    client.train(disk(3), **ENDLESS)
    assert dtn.stop() == 0
    if target := pytestconfig.getoption("save_store"):
        target.write_bytes(lzma.compress((dtn.folder / "data" / "dtn.sqlite3").read_bytes()))
