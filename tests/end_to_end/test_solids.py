"""EIT on solids: reference cases, derivatives, images, public data and refusals."""

import numpy as np
import pytest
import scipy.io
from service import case, case_names
from solid_samples import BALL, TANK, cube_mesh, obj, prism

from dtn import Error, Medium, Protocol

ADJACENT = Protocol.scan()
SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]
BOX = {"outer": {"polygon": SQUARE}, "height": 1}
SIDES = [[0, 0.4, 0.3], [0.6, 0, 0.7], [1, 0.5, 0.4], [0.5, 1, 0.6], [0.4, 0.5, 1]]
PADS = {"contact_impedance": 0.05, "electrodes": {"centers": SIDES, "radius": 0.15}}


def ball(center, radius, conductivity):
    return {"sphere": {"center": center, "radius": radius}, "conductivity": conductivity}


def assert_agree(one, other, limit=3e-3):
    assert (abs(one.values - other.values) <= one.error_estimate + other.error_estimate).all()
    assert one.error_estimate.max() <= limit * abs(one.values).max()


def lattice(radius, height, pitch):
    axis, heights = np.arange(-radius, radius + 1e-9, pitch), np.arange(pitch, height, pitch)
    points = np.stack(np.meshgrid(axis, axis, heights), axis=-1).reshape(-1, 3)
    return points[np.hypot(points[:, 0], points[:, 1]) < 0.95 * radius]


def darkest(points, values):
    """The centre of what is below half of the least."""
    weights = np.maximum(values.min() / 2 - values, 0)
    return weights @ points / weights.sum()


@pytest.mark.parametrize("name", case_names("solid_*"))
def test_reference_cases(client, name):
    known = case(name)
    answer = client.setup(known["setup"]).forward(Protocol.matrices(known["currents"]))
    error, scale = abs(answer.values - known["voltages"]), abs(answer.values).max()
    assert error.max() <= known["limit"] * scale
    assert (error <= 2 * answer.error_estimate + min(10.0 ** -known["digits"], 1e-3) * scale).all()


def test_a_tolerance_refines_and_one_that_cannot_fit_names_one_that_would(client):
    box = client.setup(BOX | PADS)
    tight, usual = box.forward(ADJACENT, tolerance=3e-4), box.forward(ADJACENT)
    assert_agree(tight, usual, 3e-4)
    with pytest.raises(Error, match="would fit") as refusal:
        box.forward(ADJACENT, tolerance=1e-9)
    assert 1e-9 < float(str(refusal.value).split()[-3]) < 3e-4


def test_one_medium_as_voxels_elements_and_an_inclusion(client):
    nodes, elements = cube_mesh(4)
    in_corner = (nodes[elements].mean(axis=1) < 0.5).all(axis=1)
    values, voxels = np.where(in_corner, 3 + 1j, 1), np.ones((2, 2, 2), complex)
    voxels[0, 1, 0] = 3 + 1j
    box = client.setup(BOX | PADS)
    want = box.forward(ADJACENT, Medium(conductivity=voxels))
    assert_agree(box.forward(ADJACENT, Medium(conductivity=values, mesh=(nodes, elements))), want)
    corner = {"surface": (cube_mesh(1)[0] - 0.5, cube_mesh(1)[1]), "conductivity": 3 + 1j}
    assert_agree(box.forward(ADJACENT, Medium(inclusions=[corner])), want)
    mesh = {"nodes": nodes.tolist(), "tetrahedra": elements.tolist()}
    own = client.setup(PADS | {"conductivity": {"mesh": mesh}})
    assert_agree(own.forward(ADJACENT, Medium(conductivity=values)), want)
    assert_agree(own.forward(ADJACENT, Medium(conductivity=voxels)), want)


def test_a_sheet_that_is_far_thinner_than_the_cells_blocks_the_current(client):
    sheet = {"polygon": [[-0.61, 0.131], [0.63, 0.231], [0.63, 0.236], [-0.61, 0.136]]}
    body, belt = {"outer": TANK["outer"], "contact_impedance": 0.2}, {"count": 4, "width": 0.4}
    insulator = {"inclusions": [sheet | {"conductivity": 0}]}
    solid = body | {"height": 1, "electrodes": belt | {"heights": [0.5], "height": 1}}
    every = Protocol.scan(keep_driven=True)
    truth = client.setup(body | insulator | {"electrodes": belt}).forward(every).values
    for barrier in insulator, {"holes": [sheet]}:
        answer = client.setup(solid | barrier).forward(every)
        assert abs(answer.values - truth).max() < 3e-3 * abs(truth).max()
        assert (abs(answer.values - truth) <= 2 * answer.error_estimate).all()


def test_a_ring_may_be_one_electrode(client):
    line = {"count": 1, "heights": [0.2, 0.4, 0.6, 0.8]}
    assert len(client.setup(TANK | {"electrodes": line}).electrodes) == 4


def test_lengths_may_be_in_any_unit(client):
    rings = {"count": 8, "heights": [300, 700], "radius": 120}
    outer = {"circle": {"center": [0, 0], "radius": 1000}}
    in_mm = TANK | {"outer": outer, "height": 1000, "electrodes": rings, "units": {"length": "mm"}}
    assert_agree(client.setup(in_mm).forward(ADJACENT), client.setup(TANK).forward(ADJACENT))


def test_derivatives_are_those_of_the_voltages(client):
    box, random = client.setup(BOX | PADS), np.random.default_rng(0)
    voxels, change = random.lognormal(0, 0.2, (3, 4, 4)), random.normal(size=(3, 4, 4))
    medium = Medium(conductivity=voxels)
    jacobian = box.sensitivity(ADJACENT, medium).values
    up, down = box.forward(
        ADJACENT, [Medium(conductivity=voxels + h * change) for h in (1e-4, -1e-4)]
    ).values
    assert (up - down) / 2e-4 == pytest.approx(jacobian @ change.ravel(), rel=1e-4)
    assert box.jvp(ADJACENT, medium, change).values == pytest.approx(jacobian @ change.ravel())
    weights = random.normal(size=len(jacobian))
    assert box.vjp(ADJACENT, medium, weights).values.ravel() == pytest.approx(weights @ jacobian)
    own = box.sensitivity(ADJACENT, Medium(conductivity=np.ones((4, 4, 4))))
    assert_agree(box.sensitivity(ADJACENT, pixels=4), own, 0.3)


def test_a_fit_finds_the_background(client):
    tank = client.setup({key: value for key, value in TANK.items() if key != "contact_impedance"})
    every = Protocol.scan(keep_driven=True)
    frame = tank.forward(every, Medium(conductivity=0.4, contact_impedance=0.1)).values
    fit = tank.fit(every, frame)
    assert (fit.conductivity, fit.contact_impedance) == pytest.approx((0.4, 0.1), rel=0.02)


@pytest.mark.parametrize("algorithm", ["linear", "greit", "absolute"])
def test_an_image_finds_a_ball(client, algorithm):
    tank, center = client.setup(TANK), [0.45, -0.2, 0.7]
    frame = tank.forward(ADJACENT, Medium(inclusions=[ball(center, 0.22, 0.05)])).values
    reference = None if algorithm == "absolute" else tank.forward(ADJACENT).values
    points = lattice(1, 1, 0.1)
    image = tank.image(ADJACENT, frame, reference=reference, algorithm=algorithm, points=points)
    assert np.linalg.norm(darkest(points, image.values - (algorithm == "absolute")) - center) < 0.2
    assert (image.error_estimate > 0).all()


def test_the_ball_in_the_tank_with_two_rings(client, public_data):
    frames = scipy.io.loadmat(public_data / "tank_3d_two_ring" / "avgdata_ph2t1.mat")
    turns = np.exp(2j * np.pi * np.arange(16) / 16)
    centers = np.c_[15 * turns.real, 15 * turns.imag, np.tile([20, 10], 8)]
    pail = {"outer": {"circle": {"center": [0, 0], "radius": 15}}, "height": 30}
    setup = client.setup(pail | {"electrodes": {"centers": centers.tolist(), "radius": 0.5}})
    points = lattice(15, 30, 1.5)
    frame, reference = (frames[name].ravel() for name in ("vvAvg1", "vvRef"))
    image = setup.image(ADJACENT, frame, reference=reference, magnitudes=True, points=points)
    assert np.linalg.norm(darkest(points, image.values) - [0, 0, 15]) < 4
    assert np.linalg.norm(points[image.values.argmin()] - [0, 0, 15]) < 4


def test_the_chest_mesh_serves_as_it_is(dtn, public_data):
    model = public_data / "thorax_3d_mesh" / "male_t_mdl.mat"
    answer = dtn.ask("eit", "forward", model, "--protocol", "adjacent", "--keep-driven")
    values = np.reshape(answer["measurements"], (16, 16))
    assert values == pytest.approx(values.T, rel=1e-6)
    assert max(answer["error_estimate"]) < 3e-3 * abs(values).max()


def surface(tmp_path, nodes, faces):
    (tmp_path / "body.obj").write_bytes(obj(nodes, faces))
    return PADS | {"outer": {"surface": str(tmp_path / "body.obj")}}


def test_a_bad_surface_or_mesh_is_refused_with_the_place(dtn, tmp_path):
    nodes, faces = prism(SQUARE)
    assert "is open: the edge from (0, 0, 0)" in dtn.error(
        "eit", "setup", "add", surface(tmp_path, nodes, faces[1:])
    )
    nodes[6] = [0.3, 0.4, -0.5]
    assert "crosses itself at (" in dtn.error(
        "eit", "setup", "add", surface(tmp_path, nodes, faces)
    )
    nodes, elements = cube_mesh(2)
    nodes[13] = [0.5, 0.5, 1.2]
    mesh = {"nodes": nodes.tolist(), "tetrahedra": elements.tolist()}
    message = dtn.error("eit", "setup", "add", PADS | {"conductivity": {"mesh": mesh}})
    assert "element" in message
    assert "at (" in message


def pads(*electrodes):
    return BOX | {"electrodes": [{"center": [0, 0.5, 0.5], "radius": 0.1}, *electrodes]}


@pytest.mark.parametrize(
    ("setup", "cause"),
    [
        (
            pads({"center": [0.5, 0.5, 0.5], "radius": 0.1}),
            "electrode 2 at (0.5, 0.5, 0.5) is 0.5 from",
        ),
        (
            pads({"center": [0, 0.65, 0.5], "radius": 0.1}),
            "electrodes 1 and 2 overlap or touch near (0,",
        ),
        (pads({"center": [0, 0.5, 0.5], "width": 0.5, "height": 0.5}), "1 and 2 overlap"),
        (
            pads({"center": [1, 0.5, 0.9], "width": 0.2, "height": 0.4}),
            "2 reaches off the surface at (1,",
        ),
        (pads({"center": [1, 0.5, 0.5], "width": 0.2}), "a radius, or a width and a height"),
        (BOX | PADS | {"inclusions": [ball([3, 0, 0], 0.1, 2)]}, "inclusion 1, through"),
        (pads({"center": [1, 0.5, 0.1], "width": 5, "height": 0.1}), "under 4, the length"),
        (
            pads(
                {"center": [1, 0.5, 0.52], "width": 0.9, "height": 0.004},
                {"center": [1, 0.531, 0.5], "width": 0.004, "height": 0.8},
            ),
            "electrodes 2 and 3 overlap",
        ),
        (BOX | PADS | {"thickness": 1}, "no thickness"),
        (BOX | PADS | {"conductivity": "z - 0.5"}, "its real part 0 or more"),
        (BALL | {"electrodes": {"count": 8, "heights": [2]}}, "z = 2 is off the body"),
        ({"outer": BOX["outer"]} | PADS, "this is for a solid"),
    ],
)
def test_bad_setups(dtn, setup, cause):
    assert cause in dtn.error("eit", "setup", "add", setup)


def test_what_only_the_plane_has_is_refused(client):
    box = client.setup(BOX | PADS)
    frame = np.ones(10)
    for ask in (
        lambda: box.on("boundary").forward(ADJACENT),
        lambda: box.position_sensitivity(ADJACENT),
        lambda: box.image(ADJACENT, frame, algorithm="dbar"),
        lambda: box.image(ADJACENT, frame, reference=frame, segment=True),
    ):
        with pytest.raises(Error, match="two-dimensional"):
            ask()
