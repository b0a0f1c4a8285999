"""The Python client's own behaviour."""

import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from service import DISK, L_SHAPE, ROOT

from dtn import Client, Error, Samples

PACKAGE = ROOT / "client" / "python"


def test_its_descriptors_are_current(tmp_path):
    subprocess.run([ROOT / "scripts" / "describe-api", tmp_path / "api"], check=True)
    assert (tmp_path / "api").read_bytes() == (PACKAGE / "src" / "dtn" / "api.binpb").read_bytes()


def test_installed_it_runs_the_example(dtn, tmp_path):
    source = shutil.copytree(PACKAGE, tmp_path / "source")
    install = ["-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([sys.executable, *install, "--target", tmp_path / "site", source], check=True)
    environment = {**os.environ, "PYTHONPATH": tmp_path / "site", "DTN_SERVER": dtn.address}
    steps = subprocess.check_output(
        [sys.executable, ROOT / "examples" / "fit_inclusion.py"], env=environment
    )
    assert np.loadtxt(steps.splitlines())[-1] == pytest.approx([0.06, -0.04], abs=5e-4)


def test_every_kind_of_data_and_answer(client):
    disk = client.operator(DISK, nodes=64)
    x, y = disk.nodes.T
    for data in ("x*y", x * y, Samples(disk.nodes[::-1], (x * y)[::-1])):
        np.testing.assert_allclose(disk.flux(data).values, 2 * x * y, atol=1e-9)
    np.testing.assert_allclose(disk.interior([x, y], [0.1, 0.2]).values, [[0.1], [0.2]])
    np.testing.assert_allclose(disk.gradient("x*y", [[0.1, 0.2]]).values, [[0.2, 0.1]])
    assert disk.interior(["x", "y"], grid=5).error_estimate.shape == (2, 5, 5)
    np.testing.assert_allclose(disk.matrix().values @ x, x, atol=1e-9)
    np.testing.assert_allclose(disk.spectrum(3).values, [0, 1, 1])
    np.testing.assert_allclose(disk.normals, disk.nodes, atol=1e-12)
    assert disk.weights.sum() == pytest.approx(2 * np.pi)
    assert disk.loop_totals("x^2")[0].values == pytest.approx([0])
    assert disk.poisson(4, 0, [0, 0]).values == pytest.approx([-1])


def test_other_methods(client):
    left, right = client.operator(
        DISK, nodes=32, method="least-squares", network={"rank": 5}
    ).factors()
    assert (left.shape, right.shape) == ((32, 5), (5, 32))
    network = client.operator(
        DISK, method="rbf", rbf={"neurons": 25, "trust_region": {"iterations": 10}}
    )
    assert network.poisson("4", "0", [0, 0]).values == pytest.approx([-1], abs=1e-3)


def test_resources(client):
    domain = client.register_domain(L_SHAPE, name="ell")
    job = client.wait(client.train("ell").name)
    assert client.get("operator", job.operator_name).domain == domain.name
    client.setup({**L_SHAPE, "electrodes": {"count": 4, "width": 0.1}}, name="tank")
    assert client.setup("tank").electrodes.shape == (4, 2)
    assert client.cancel(client.train("ell", nodes=4096).name).done
    client.delete("setup", "tank")
    assert [len(client.all(kind)) for kind in ("domain", "setup", "job", "operator")] == [
        1,
        0,
        2,
        1,
    ]


def test_errors_have_a_code_and_a_reason(dtn):
    with Client(dtn.address, train_on_demand=False) as passive:
        with pytest.raises(Error, match="crosses") as raised:
            passive.register_domain([[0, 0], [2, 2], [2, 0], [0, 1]])
        assert (raised.value.code, raised.value.reason) == ("INVALID_ARGUMENT", "BAD_GEOMETRY")
        with pytest.raises(Error) as raised:
            passive.operator(DISK).spectrum(3)
        assert raised.value.reason == "NOT_TRAINED"


def test_calls_are_repeated_across_a_restart(dtn, client):
    disk = client.operator(DISK)
    disk.spectrum(3)
    dtn.kill()
    restart = threading.Timer(0.1, dtn.start, [dtn.address])
    restart.start()
    np.testing.assert_allclose(disk.spectrum(3).values, [0, 1, 1])
    restart.join()


def test_mistakes_in_arguments_are_named(client):
    for setup in (
        {"outer": {"spline": "a.csv"}, "electrodes": {"count": 4}},
        {**DISK, "electrodes": {"centers": "a.csv", "width": 0}},
    ):
        with pytest.raises(ValueError, match="not the file"):
            client.setup(setup)
    with pytest.raises(ValueError, match="one of domain, setup"):
        client.all("domains")
