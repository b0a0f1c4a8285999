"""The Python client's own behaviour."""

import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from scipy.io import savemat
from service import DISK, L_SHAPE, ROOT, write_mat_73

from dtn import Client, Error, Medium, Protocol, Samples

PACKAGE = ROOT / "client" / "python"
TANK = {**DISK, "electrodes": {"count": 8, "width": 0.2}}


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
    with pytest.raises(Error, match='did you mean "electrodes"') as raised:
        client.setup({**DISK, "electrode": {}})
    assert raised.value.code == "INVALID_ARGUMENT"


def id_of(resource):
    return resource.name.split("/")[1]


@pytest.mark.parametrize("name", ["thorax.json", "thorax_with_organs.json"])
def test_the_examples_have_the_command_lines_ids(dtn, client, name):
    path = ROOT / "examples" / name
    assert id_of(client.setup(path).description) == dtn.ask("eit", "setup", "add", path)["id"]


def test_files_in_every_format_have_the_command_lines_ids(dtn, client):
    folder = dtn.folder / "tables"
    folder.mkdir()
    points = np.array([[0, 0], [40, 0], [50, 30], [0, 20]])
    (folder / "ä b.txt").write_text("y (cm);x (cm)\n0;0\n0;4,0\n3;5\n2;0\n")
    np.save(folder / "a.npy", points.T)
    savemat(folder / "one.mat", {"outline": points, "note": "text"})
    savemat(folder / "many.mat", {"other": 1, "body": {"outline": points}})
    write_mat_73(folder / "new.mat", "outline", points.astype(float))
    for table in ("ä b.txt", "a.npy", "one.mat", "many.mat:body.outline", "new.mat"):
        rest = {"electrodes": {"count": 4, "width": 2}, "units": {"length": "mm"}}
        path = dtn.file({"outer": {"spline": f"tables/{table}"}, **rest})
        wanted = dtn.ask("eit", "setup", "add", path)["id"]
        for given in (path, *({"outer": {"spline": x}, **rest} for x in (points, folder / table))):
            assert id_of(client.setup(given).description) == wanted
        domain = client.register_domain(folder / table, smooth=True)
        assert id_of(domain) == dtn.ask("domain", "add", folder / table, "--smooth")["id"]
    with pytest.raises(Error, match="body.outline, other"):
        client.register_domain(folder / "many.mat")


def test_a_mapping_may_hold_pythons_own_values(dtn, client):
    rod = {"circle": {"center": (0, 0.5), "radius": 0.25}}
    written = {
        **TANK,
        "contact_impedance": [0.5, 0.25],
        "inclusions": [{**rod, "conductivity": "inf"}],
    }
    given = {
        "outer": {"circle": {"center": np.zeros(2), "radius": np.float32(1)}},
        "electrodes": {"count": np.int64(8), "width": 0.2},
        "contact_impedance": 0.5 + 0.25j,
        "inclusions": [{**rod, "conductivity": np.inf}],
    }
    assert id_of(client.setup(given).description) == dtn.ask("eit", "setup", "add", written)["id"]


def test_the_server_reads_only_what_it_is_sent_and_only_so_much(dtn, client):
    table = dtn.file(L_SHAPE["outer"]["polygon"])
    text = dtn.file({"outer": {"polygon": str(table)}}).read_bytes()
    with pytest.raises(Error, match="sent no such file"):
        client.call("ReadDomain", document={"path": "a.json", "files": {"a.json": text}})
    with pytest.raises(Error, match="limit of 16 MiB"):
        client.register_domain(dtn.file("0,0\n" * 5_000_000))


def test_a_mask_hides_values_in_a_frame_and_is_an_error_elsewhere(client):
    tank, adjacent = client.setup(TANK), Protocol.scan()
    frame = np.ma.array(tank.forward(adjacent, Medium(2)).values)
    frame[3] = 1e3
    frame[3] = np.ma.masked
    for reference in (frame, [frame, frame]):
        assert tank.fit(adjacent, reference).conductivity == pytest.approx(2)
    disk = client.operator(DISK, nodes=40)
    points = np.ma.masked_equal([[0, 0], [0.5, 0], [0, 0.25], [9, 9]], 9)
    for mistake in (
        lambda: disk.flux(frame),
        lambda: disk.flux([frame]),
        lambda: disk.interior("x", points),
        lambda: client.register_domain(points),
        lambda: tank.forward(adjacent, Medium(contact_impedance=frame[:8])),
        lambda: tank.forward(adjacent, Medium(inclusions=[{"polygon": points, "conductivity": 0}])),
    ):
        with pytest.raises(ValueError, match="masked"):
            mistake()


def test_points_may_have_a_third_column_if_it_is_level(client):
    tank, adjacent = client.setup(TANK), Protocol.scan()
    nodes = np.array([[0, 0, 0], [0.5, 0, 0], [0, 0.5, 0]])
    np.testing.assert_allclose(
        tank.sensitivity(adjacent, mesh=(nodes, [[0, 1, 2]])).values,
        tank.sensitivity(adjacent, mesh=(nodes[:, :2], [[0, 1, 2]])).values,
    )
    belt = client.setup({**DISK, "electrodes": {"centers": [[1, 0, 0], [0, 1, 0]], "width": 0}})
    np.testing.assert_allclose(belt.electrodes, np.eye(2), atol=1e-9)
    with pytest.raises(ValueError, match="column z"):
        tank.sensitivity(adjacent, points=nodes[:, ::-1])


def test_numpys_integers_and_endless_timeouts(dtn):
    eight = np.int64(8)
    with Client(dtn.address, timeout=np.inf) as client:
        client.wait(client.train(DISK, nodes=8 * eight).name, timeout=np.inf)
        disk = client.operator(DISK, nodes=8 * eight)
        assert disk.nodes.shape == (64, 2)
        assert disk.interior(eight, grid=eight).values[4, 4] == pytest.approx(8)
        assert disk.spectrum(eight).values.shape == (8,)
        tank, scan = client.setup(TANK), Protocol.scan(np.int32(1), current=eight, rotate=True)
        frame = tank.forward(scan).values
        image = tank.image(scan, frame, frame, pixels=eight, dropped_electrodes=np.arange(1))
        assert image.values.shape == (8, 8)


def test_a_file_in_another_encoding_gets_a_message(dtn, client):
    path = dtn.folder / "latin.json"
    path.write_bytes('{"units": {"length": "µm"}}'.encode("latin-1"))
    with pytest.raises(Error, match="not valid JSON.*UTF-8"):
        client.setup(path)


def test_labels_need_no_operator(client):
    tank = client.setup({**DISK, "electrodes": {"count": 4}})
    labels = tank.labels(Protocol.scan())
    assert client.all("job") == []
    experiment = {"setup": tank.description.name, "protocol": Protocol.scan().fields}
    solved = client.call("Forward", experiment=experiment, labels=True).labels
    assert labels.shape == (4, 4)
    assert (labels + 1 == np.frombuffer(solved.data).reshape(4, -1)[:, 1:5]).all()
