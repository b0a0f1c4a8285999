"""Frames in the wrong order, fits of the background, and points that files have rounded."""

from functools import partial

import numpy as np
import pytest
from service import DISK

from dtn import Error, Medium, Protocol

ADJACENT = Protocol.scan()
TANK = {**DISK, "electrodes": {"count": 16, "width": 0.1}}
ROD = {"circle": {"center": [0.5, 0], "radius": 0.2}, "conductivity": 0}
PAIRS = [(d, m) for d in range(16) for m in range(16) if (m - d) % 16 not in (15, 0, 1)]


def measure(tank, protocol, *inclusions, impedance=0.01, noise=0.01):
    clean = tank.forward(protocol, Medium(0.5, impedance, inclusions)).values.ravel()
    return clean * (1 + noise * np.random.default_rng(0).standard_normal(clean.size))


WRONG_ORDERS = {
    "adjacent --rotate": (ADJACENT, Protocol.scan(rotate=True), lambda v: v),
    "without --rotate": (Protocol.scan(rotate=True), ADJACENT, lambda v: v),
    "skip-2": (ADJACENT, Protocol.scan(2), lambda v: v),
    "skip-5 --rotate": (Protocol.scan(4, rotate=True), Protocol.scan(5, rotate=True), lambda v: v),
    "--keep-driven --rotate": (
        Protocol.scan(keep_driven=True),
        Protocol.scan(keep_driven=True, rotate=True),
        lambda v: v,
    ),
    "transposed": (ADJACENT, ADJACENT, lambda v: v.reshape(16, 13).T.ravel()),
    "if transposed": (
        Protocol.trigonometric(),
        Protocol.trigonometric(),
        lambda v: v.reshape(15, 16).T.ravel(),
    ),
    "opposite signs": (ADJACENT, ADJACENT, np.negative),
    "--magnitudes": (Protocol.scan(3), Protocol.scan(3), abs),
    "protocol's order": (ADJACENT, ADJACENT, np.random.default_rng(0).permutation),
}


@pytest.mark.parametrize("advice", WRONG_ORDERS)
def test_a_frame_in_another_order_is_refused_with_the_order_that_fits(client, advice):
    claimed, used, saved = WRONG_ORDERS[advice]
    tank = client.setup(TANK)
    with pytest.raises(Error, match=f"the reference frame.*{advice}"):
        tank.fit(claimed, saved(measure(tank, used)))
    frames = [measure(tank, claimed, ROD), saved(measure(tank, used, ROD))]
    with pytest.raises(Error, match=f"frame 2.*{advice}"):
        tank.image(claimed, frames, measure(tank, claimed))


def test_electrodes_numbered_the_other_way_round_are_noticed(client):
    pear = {"spline": [[1, 0], [0.5, 0.9], [-0.6, 0.6], [-1.2, -0.1], [0, -0.6]]}
    forward, backward = (
        client.setup({"outer": pear, "electrodes": {**TANK["electrodes"], "direction": way}})
        for way in ("counterclockwise", "clockwise")
    )
    with pytest.raises(Error, match="electrode 1, in the opposite direction"):
        backward.fit(ADJACENT, measure(forward, ADJACENT, noise=1e-3))


def test_an_object_that_fills_the_tank_is_no_wrong_order(client):
    tank = client.setup(TANK)
    boulder = {"circle": {"center": [0.25, 0], "radius": 0.72}, "conductivity": 0}
    image = tank.image(ADJACENT, measure(tank, ADJACENT, boulder), measure(tank, ADJACENT))
    assert image.misfits[0] < 0.1
    assert image.background.misfit < 0.02


@pytest.mark.parametrize("magnitudes", [False, True])
@pytest.mark.parametrize(
    "name",
    [
        "lung_adult_two_ring_goemf/vivo150905_t2_002.get",
        "lung_neonate_goemf/P04P-1016.get",
        "lung_pig_peep_goemf/p1130107.get",
    ],
)
def test_real_chests_pass_in_their_own_order_alone(client, public_data, name, magnitudes):
    stored = np.fromfile(public_data / name, "<f4").reshape(-1, 256)[:, :208].astype(float)
    frames = stored[:, [13 * d + (m - d - 2) % 16 for d, m in PAIRS]]
    tank = client.setup(TANK)
    images = tank.image(ADJACENT, frames, frames[0], pixels=4, magnitudes=magnitudes)
    assert 0.3 < images.background.misfit < 0.7
    with pytest.raises(Error, match="adjacent --rotate"):
        tank.fit(ADJACENT, stored, magnitudes=magnitudes)
    with pytest.raises(Error, match="adjacent --rotate"):
        tank.image(ADJACENT, stored[1], frames[0], magnitudes=magnitudes)


def test_a_conductivity_in_other_units_makes_no_image(client):
    tank = client.setup({**TANK, "conductivity": 500})
    with pytest.raises(Error, match="check the units"):
        tank.image(ADJACENT, measure(tank, ADJACENT, ROD), measure(tank, ADJACENT))


def test_every_image_comes_with_its_misfit(dtn, client):
    frame = measure(client.setup(TANK), ADJACENT)
    query = ["eit", "image", TANK, "--protocol", "adjacent", "--data", frame, "--reference", frame]
    assert "% of the reference frame" in dtn.attempt(*query).stderr
    remarks = dtn.attempt(*query, "--segment", "-o", dtn.folder / "objects.png").stderr
    assert "The misfit is" in remarks
    assert "No objects were found in frame 1" in remarks


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("impedance", [0, 1e-3, 1, 300])
def test_a_fit_is_within_its_estimate_whatever_the_contact(client, impedance, known):
    tank, medium = client.setup(TANK), Medium(contact_impedance=impedance if known else None)
    for protocol in (ADJACENT, Protocol.scan(keep_driven=True), Protocol.trigonometric()):
        for noise in (0, 1e-4):
            frame = measure(tank, protocol, impedance=impedance, noise=noise)
            fit = tank.fit(protocol, frame, medium)
            assert abs(fit.conductivity - 0.5) <= fit.conductivity_error_estimate
            assert noise or fit.conductivity == pytest.approx(0.5, rel=1e-5)


def test_contacts_that_exceed_the_frame_fit_no_conductivity(client):
    tank, protocol = client.setup(TANK), Protocol.scan(keep_driven=True)
    with pytest.raises(Error, match="contact impedances account for all of it"):
        tank.fit(protocol, measure(tank, protocol), Medium(contact_impedance=10))


def test_a_tolerance_binds_fits_and_images(client):
    tank = client.setup(TANK)
    frame = measure(tank, ADJACENT)
    for ask in (partial(tank.fit, ADJACENT, frame), partial(tank.image, ADJACENT, frame, frame)):
        ask(tolerance=1e-4)
        with pytest.raises(Error, match="tolerance"):
            ask(tolerance=1e-11)


def test_a_fit_around_a_corner_is_within_its_estimate(client):
    wedge = {"polygon": [[0.1, 0.1], [0.6, 0.2], [0.3, 0.55]], "conductivity": 0}
    tank = client.setup(TANK)
    fit = tank.fit(ADJACENT, measure(tank, ADJACENT, wedge, noise=0), Medium(inclusions=[wedge]))
    assert abs(fit.conductivity - 0.5) <= fit.conductivity_error_estimate < 1e-4


@pytest.mark.parametrize(
    ("depth", "centers", "cause"),
    [
        (50, [[k, -2] for k in range(8)], "electrode 1 .* as far as the next"),
        (50, [[k, -1.5 * (k == 2)] for k in range(20)], "electrode 3 .* the boundary"),
        (50, [[k, -0.8] for k in range(8)], "electrode 1 .* spread"),
        (1, [[10 * k - 35, -0.4] for k in range(8)], "electrode 1 .* across the body"),
    ],
)
def test_buried_electrodes_stay_off_the_wall(client, depth, centers, cause):
    ground = {"polygon": [[-50, -depth], [50, -depth], [50, 0], [-50, 0]]}
    with pytest.raises(Error, match=cause):
        client.setup({"outer": ground, "electrodes": {"centers": centers, "width": 0}})


def test_an_uneven_belt_off_the_outline_snaps(client):
    random = np.random.default_rng(0)
    turns = (np.arange(32) + random.uniform(-0.25, 0.25, 32)) / 32
    belt = random.uniform(0.94, 1.06, 32) * np.exp(2j * np.pi * turns)
    centers = np.column_stack([belt.real, belt.imag]).tolist()
    tank = client.setup({**DISK, "electrodes": {"centers": centers, "width": 0.02}})
    np.testing.assert_allclose(tank.electrodes @ [1, 1j], belt / abs(belt), atol=1e-9)


@pytest.mark.parametrize(
    ("center", "radius", "saved"),
    [
        (0, 1, "{:.6f}".format),
        (0, 1e-3, "{:.6f}".format),
        (0, 1e-6, "{:.6g}".format),
        (300, 1, "{:.6g}".format),
        (3000, 1, np.float32),
        (3000, 1, lambda x: str(np.float32(x))),
        (3000, 1, lambda x: f"{np.float32(x):.6f}"),
    ],
)
def test_rounded_boundary_nodes_are_on_the_boundary(client, center, radius, saved):
    disk = {"outer": {"circle": {"center": [center, center], "radius": radius}}}
    exact = center + radius * np.column_stack([np.cos(np.arange(40)), np.sin(np.arange(40))])
    nodes = np.vectorize(lambda x: float(saved(x)))(exact)
    op, g = client.operator(disk), f"x - {center}"
    offsets = nodes - center
    lengths = np.hypot(*offsets.T)
    nearest = offsets[:, 0] * np.minimum(1, radius / lengths)
    np.testing.assert_allclose(op.interior(g, nodes).values, nearest, atol=1e-7 * radius)
    np.testing.assert_allclose(op.flux(g, nodes).values, offsets[:, 0] / lengths, atol=1e-5)
    with pytest.raises(Error, match="outside"):
        op.interior(g, [[center + 1.00213 * radius, center]])
