"""Conductivities that vary: reference cases, closed forms, meshes, files and bad input."""

import json

import numpy as np
import pytest
import scipy.io
from meshes import linear_elements, quartered, ring_mesh
from service import DISK, ROOT, case, case_names

from dtn import Error, Medium, Protocol

ADJACENT = Protocol.scan()
TANK = {**DISK, "electrodes": {"count": 8, "width": 0.2}, "contact_impedance": 0.02}
NODES, TRIANGLES, RIM = ring_mesh(6)
MESH = NODES, TRIANGLES
# Plates on its short sides, so that layers across it are in series.
BOX = {
    "outer": {"polygon": [[0, 0], [2, 0], [2, 1], [0, 1]]},
    "electrodes": {"centers": [[0, 0.5], [2, 0.5]], "width": 1},
}
THROUGH = Protocol.matrices([1, -1], [1, -1])


def circle(x, y, radius, conductivity):
    return {"circle": {"center": [x, y], "radius": radius}, "conductivity": conductivity}


def noise(shape, seed=0):
    return np.random.default_rng(seed).lognormal(0, 0.3, shape)


def assert_within(answer, truth, limit, uncertainty=1e-9):
    error, scale = abs(answer.values - truth), abs(np.asarray(truth)).max()
    assert error.max() <= limit * scale
    assert (error <= 2 * answer.error_estimate + uncertainty * scale).all()
    assert answer.error_estimate.max() <= 3 * limit * scale


@pytest.mark.parametrize("name", case_names("field_*") + case_names("eit_*"))
def test_reference_cases(client, name):
    known = case(name)
    setup, protocol = client.setup(known["setup"]).on("cells"), Protocol.matrices(known["currents"])
    truth = known["voltages"] + 1j * np.array(known.get("voltages_imag", 0))
    uncertainty = 10.0 ** (1 - known["digits"])
    assert_within(setup.forward(protocol), truth, known.get("limit", 3e-4), uncertainty)
    if tight := known.get("tolerance"):
        assert_within(setup.forward(protocol, tolerance=tight), truth, tight, uncertainty)


def test_the_server_picks_the_engine(dtn, client):
    tank, apart = client.setup(TANK), [circle(0.4, 0, 0.2, 3), circle(-0.4, 0, 0.2, 0)]
    assert tank.forward(ADJACENT, Medium(inclusions=apart)).engine == "boundary"
    for medium in (
        Medium(conductivity="2 + x"),
        Medium(inclusions=[circle(0.1, 0, 0.3, 3), circle(-0.1, 0, 0.3, 0)]),
        Medium(inclusions=[circle(0.9, 0.3, 0.3, 3)]),
    ):
        assert tank.forward(ADJACENT, medium).engine == "cells"
        with pytest.raises(Error, match="the boundary engine needs"):
            tank.on("boundary").forward(ADJACENT, medium)
    words = "eit", "forward", TANK, "--protocol", "adjacent"
    assert dtn.ask(*words)["engine"] == "boundary"
    assert dtn.ask(*words, "--engine", "cells")["engine"] == "cells"


@pytest.mark.parametrize(
    ("conductivity", "resistance"),
    [
        ("1 + x", np.log(3)),
        ("x < 0.7 ? 1 : 5", 0.7 + 1.3 / 5),
        (["1 + x", "2"], np.log((3 + 2j) / (1 + 2j))),
        (np.tile([1, 2, 4, 8], (4, 1)), 0.5 * 15 / 8),
        # Row 0 is at the top, and only the middle two rows are in the box.
        (np.tile([[np.nan], [2], [6], [np.nan]], 4), 2 / 4),
    ],
)
def test_layers(client, conductivity, resistance):
    medium = Medium(conductivity=conductivity, contact_impedance=0 if resistance == 0.5 else 0.1)
    contacts = 2 * medium.contact_impedance
    assert_within(client.setup(BOX).forward(THROUGH, medium), resistance + contacts, 3e-3)


@pytest.mark.parametrize("contrast", [3, 30, 100, 1e3, 1e5])
def test_a_checkerboard_is_answered_honestly_or_refused(client, contrast):
    """By Keller's duality, its conductivity is the geometric mean of the two."""
    square = {"outer": {"polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}}
    setup = client.setup(square | {"electrodes": {"centers": [[0, 0.5], [1, 0.5]], "width": 1}})
    medium = Medium(conductivity=np.array([[1, contrast], [contrast, 1]]))
    if contrast <= 100:
        assert_within(setup.forward(THROUGH, medium), contrast**-0.5, 1e-2)
    else:
        with pytest.raises(Error, match=r"worst near \(0\.[45]\d*, 0\.[45]\d*\).* soften"):
            setup.forward(THROUGH, medium)


def test_later_inclusions_are_painted_over_earlier_ones(client):
    def layer(left, right, conductivity):
        corners = [[left, -1], [right, -1], [right, 2], [left, 2]]
        return {"polygon": corners, "conductivity": conductivity}

    medium = Medium(conductivity="2 + 0 * x", inclusions=[layer(0.3, 1, 10), layer(0.8, 1.5, 0.5)])
    assert_within(client.setup(BOX).forward(THROUGH, medium), 0.8 / 2 + 0.05 + 1.4, 1e-5)


def test_a_mesh_against_extrapolated_linear_elements(client):
    electrodes, values = RIM[::6], noise(len(TRIANGLES))
    drive, mesh, fine, readings = [1, 0, -1, 0, 0, 0], MESH, values, []
    for _ in range(4):
        mesh, fine = quartered(*mesh), fine.repeat(4)
        loads = np.zeros((1, len(mesh[0])))
        loads[0, electrodes] = drive
        readings.append(np.diff(linear_elements(*mesh, fine, loads)[0, electrodes[3:]]))
    protocol = Protocol.matrices(drive, np.diff(np.eye(6)[3:], axis=0))
    answer = client.mesh_setup(MESH, electrodes).forward(protocol, Medium(conductivity=values))
    assert_within(answer, readings[-1] + (readings[-1] - readings[-2]) / 3, 3e-3, 3e-5)


def test_a_mesh_need_only_follow_a_curved_outline(client):
    tank = client.setup(TANK)
    answer = tank.forward(ADJACENT, Medium(conductivity=np.full(len(TRIANGLES), 2), mesh=MESH))
    assert_within(answer, tank.forward(ADJACENT, Medium(conductivity=2)).values, 3e-3)


@pytest.mark.parametrize("model", ["complete", "gap", "point"])
def test_electrode_models_and_units(client, model):
    tank = client.setup(
        {
            "outer": {"ellipse": {"center": [500, 300], "semi_axes": [140, 90]}},
            "holes": [{"circle": {"center": [520, 310], "radius": 20}}],
            "electrodes": {"count": 8, "width": 20},
            "contact_impedance": [1e-3, 2e-4],
            "thickness": 70,
            "units": {"length": "mm", "current": "mA"},
        }
    )
    truth = tank.forward(ADJACENT, Medium(conductivity=0.02, model=model)).values
    answer = tank.forward(ADJACENT, Medium(conductivity="0.02 + 0 * x", model=model))
    assert_within(answer, truth, 3e-4, 1e-6)


def test_a_batch_is_its_media_one_by_one(dtn, client):
    tank = client.setup(TANK)
    media = [Medium(conductivity=noise((8, 8), seed)) for seed in range(5)] + [
        Medium(conductivity=2)
    ]
    batch = tank.forward(ADJACENT, media)
    for medium, values, errors in zip(media, batch.values, batch.error_estimate, strict=True):
        alone = tank.forward(ADJACENT, medium)
        assert values == pytest.approx(alone.values, rel=1e-9)
        assert errors == pytest.approx(alone.error_estimate, rel=1e-3)
    options = "--conductivity", noise((8, 8)), "--conductivity", "2"
    printed = dtn.ask("eit", "forward", TANK, "--protocol", "adjacent", *options)["measurements"]
    assert printed == pytest.approx(batch.values[[0, -1]], rel=1e-9)
    with pytest.raises(Error, match=r"medium 1 \(from 0\): .* is -1"):
        tank.forward(ADJACENT, [media[0], Medium(conductivity=-np.ones((8, 8)))])


def test_the_grid_is_trained_once_and_stored(dtn, client):
    tank = client.setup(TANK)
    first = tank.forward(ADJACENT, Medium(conductivity=noise((16, 16))))
    tank.forward(ADJACENT, Medium(conductivity=noise((16, 16), 1), contact_impedance=0.3))
    dtn.restart()
    again = tank.forward(ADJACENT, Medium(conductivity=noise((16, 16))))
    assert again.values == pytest.approx(first.values, rel=1e-12)
    assert len(client.all("job")) == len(client.all("operator")) == 1


def test_fits_and_images_start_from_a_varying_background(client):
    tank = client.setup(TANK | {"electrodes": {"count": 16, "width": 0.2}})
    reference = tank.forward(ADJACENT, Medium(conductivity="3 * exp(x)")).values
    fit = tank.fit(ADJACENT, reference, Medium(conductivity="exp(x)"))
    assert (fit.conductivity, fit.engine) == (pytest.approx(3, rel=2e-3), "cells")
    changed = Medium(conductivity="3 * exp(x)", inclusions=[circle(0.3, 0.4, 0.2, 1)])
    frame = tank.forward(ADJACENT, changed).values
    image = tank.image(ADJACENT, frame, reference, Medium(conductivity="3 * exp(x)"), pixels=20)
    row, column = np.unravel_index(np.nanargmin(image.values), (20, 20))
    assert [(column - 9.5) / 10, (9.5 - row) / 10] == pytest.approx([0.3, 0.4], abs=0.11)


def test_a_complex_map_is_fitted_and_imaged_like_its_number(client):
    tank, known = client.setup(TANK), Medium(conductivity=["2 + 0 * x", "1"])
    reference, frame = (
        tank.forward(ADJACENT, Medium(conductivity=(2 + 1j) * share)).values for share in (1, 0.99)
    )
    assert tank.fit(ADJACENT, reference, known).conductivity == pytest.approx(2 + 1j, rel=1e-3)
    image = tank.image(ADJACENT, frame, reference, known, pixels=3)
    assert image.values[1, 1] == pytest.approx(-0.02 - 0.01j, rel=0.2)


def test_labels_and_units_in_a_table_of_conductivities(dtn):
    values, pixels = noise(len(TRIANGLES)), noise((5, 5))
    meshed = TANK | {
        "conductivity": {"mesh": {"nodes": NODES.tolist(), "triangles": TRIANGLES.tolist()}}
    }
    words = "eit", "forward", meshed, "--protocol", "adjacent", "--conductivity"
    for clean, saved in (
        (pixels, [["", *range(5)], *([k, *row] for k, row in enumerate(pixels))]),
        (values, [["", 0], *enumerate(values)]),
        (values, [["", "sigma"], *enumerate(values)]),
        (values, ["sigma (mS/cm)", *(10 * values)]),
        (values, ["conductivity [µS/m]", *(1e6 * values)]),
        (values, ["sigma_S_per_cm", *(values / 100)]),
    ):
        truth = dtn.ask(*words, clean)["measurements"]
        assert dtn.ask(*words, saved)["measurements"] == pytest.approx(truth, rel=1e-7)
    for title in "resistivity", "rho", "log sigma", "sigma (mho/ft)":
        assert title in dtn.error(*words, [title, *values])


def test_every_form_in_a_setup_file(dtn, client):
    values, pixels = noise(len(TRIANGLES)), noise((6, 6))
    np.save(dtn.folder / "pixels.npy", pixels)
    scipy.io.savemat(dtn.folder / "mesh.mat", {"nodes": NODES, "elems": TRIANGLES + 1, "s": values})
    inline = {"nodes": NODES.tolist(), "triangles": TRIANGLES.tolist()}
    tank = client.setup(TANK)
    for written, medium in (
        (["2 + x", "y^2"], Medium(conductivity=["2 + x", "y^2"])),
        ({"pixels": "pixels.npy"}, Medium(conductivity=pixels)),
        (
            {"pixels": pixels.tolist(), "pixels_imag": dtn.file(pixels.T).name},
            Medium(conductivity=pixels + 1j * pixels.T),
        ),
        ({"mesh": "mesh.mat", "values": "mesh.mat:s"}, Medium(conductivity=values, mesh=MESH)),
        ({"mesh": inline, "values": values.tolist()}, Medium(conductivity=values, mesh=MESH)),
    ):
        path = dtn.file(TANK | {"conductivity": written})
        truth = tank.forward(ADJACENT, medium).values
        printed = dtn.ask("eit", "forward", path, "--protocol", "adjacent")
        imaginary = np.array(printed.get("measurements_imag", 0))
        assert printed["measurements"] + 1j * imaginary == pytest.approx(truth, rel=1e-9)
        assert client.setup(path).forward(ADJACENT).values == pytest.approx(truth, rel=1e-9)


@pytest.mark.parametrize("name", ["box-2.2", "box-4.1", "box-quadratic"])
def test_meshes_from_gmsh(dtn, name):
    """Its eight triangles fill BOX, and these four are in the left half."""
    path = ROOT / "tests" / "meshes" / f"{name}.msh"
    values = [1, 4, 4, 1, 4, 1, 1, 4]
    setup = {"electrodes": BOX["electrodes"], "conductivity": {"mesh": str(path), "values": values}}
    voltages = dtn.ask("eit", "forward", setup, "--currents", [[1, -1]])["voltages"]
    assert voltages == [pytest.approx([0.625, -0.625], abs=1e-5)]
    cut = dtn.file(path.read_text()[:-30], "msh")
    assert cut.name in dtn.error("eit", "sensitivity", BOX, "--currents", [[1, -1]], "--mesh", cut)


def test_a_setup_from_an_eidors_image(dtn, client):
    electrodes, values = RIM.reshape(6, 6)[:, :3], noise(len(TRIANGLES))
    records = np.array(
        [(one + 1, 0.05) for one in electrodes], [("nodes", "O"), ("z_contact", "O")]
    )
    model = {"nodes": NODES, "elems": TRIANGLES + 1, "electrode": records}
    path = dtn.folder / "image.mat"
    scipy.io.savemat(path, {"img": {"fwd_model": model, "elem_data": values[:, None]}})
    truth = client.mesh_setup(MESH, electrodes, 0.05).forward(ADJACENT, Medium(conductivity=values))
    printed = dtn.ask("eit", "forward", path, "--protocol", "adjacent")["measurements"]
    assert printed == pytest.approx(truth.values, rel=1e-9)
    assert client.setup(path).forward(ADJACENT).values == pytest.approx(truth.values, rel=1e-9)


def test_the_public_chest_model(dtn, public_data):
    path = public_data / "thorax_2d_eidors_model" / "borsic01mdl1.mat"
    answer = dtn.ask("eit", "forward", path, "--protocol", "skip-7", "--keep-driven")
    voltages, errors = (
        np.reshape(answer[key], (64, 64)) for key in ("measurements", "error_estimate")
    )
    assert errors.max() < 3e-3 * abs(voltages).max()
    assert voltages == pytest.approx(voltages.T, abs=1e-6)
    assert json.dumps(dtn.ask("eit", "setup", "show", path)).count("width") == 64


def changed(array, place, value):
    copy = np.array(array, dtype=type(value) if np.ndim(value) == 0 else None)
    copy[place] = value
    return copy


ONES = np.ones(len(TRIANGLES))


@pytest.mark.parametrize(
    ("conductivity", "mesh", "words"),
    [
        (changed(np.ones((8, 8)), (2, 5), -1.0), None, "row 2 and column 5 .* is -1"),
        (changed(np.ones((8, 8)), (3, 3), np.inf), None, "row 3 and column 3 .* is inf"),
        (changed(np.ones((8, 8)), (4, 1), np.nan), None, "row 4 and column 1 .* is missing"),
        (np.ones((8, 9)), None, "8 x 9 pixels"),
        (np.ones((513, 513)), None, "count of pixels"),
        (np.zeros((8, 8)), None, "0 throughout"),
        ("x", None, r"the conductivity at \(-"),
        ("sqrt(0.5 - y)", None, "is missing"),
        (ONES, None, "needs a mesh"),
        (changed(ONES, 17, np.nan), MESH, "element 17 is missing"),
        (ONES[1:], MESH, "215 conductivities for 216 elements"),
        (ONES, (changed(NODES, 0, [0.3, 0.1]), TRIANGLES), r"folded: element \d+ overlaps element"),
        (ONES[1:], (NODES, TRIANGLES[1:]), r"does not cover the body: .* element \d+"),
        (ONES, (0.99 * NODES, TRIANGLES), r"does not cover the body: .* element \d+"),
        (ONES, (NODES, changed(TRIANGLES, (5, 0), 999)), "triangle 5 names node 999"),
    ],
)
def test_a_bad_medium_is_named_and_trains_nothing(client, conductivity, mesh, words):
    with pytest.raises(Error, match=words):
        client.setup(TANK).forward(ADJACENT, Medium(conductivity=conductivity, mesh=mesh))
    assert client.all("job") == []
