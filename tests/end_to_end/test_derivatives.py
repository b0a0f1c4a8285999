"""Jacobians by a medium's own values and by the geometry, against differences of the voltages."""

import numpy as np
import pytest
from meshes import ring_mesh
from service import DISK, L_SHAPE

from dtn import Error, Medium, Protocol

ADJACENT = Protocol.scan()
ALL = Protocol.scan(keep_driven=True)
TANK = {**DISK, "electrodes": {"count": 8, "width": 0.2}, "contact_impedance": 0.02}
MESH = ring_mesh(5)[:2]
RANDOM = np.random.default_rng(3)
ROD = {"circle": {"center": [0.2, 0.1], "radius": 0.3}, "conductivity": 5}


def difference(voltages_at, step):
    return (voltages_at(step).values - voltages_at(-step).values) / (2 * step)


def assert_near(answer, truth, limit):
    """The difference has errors of its own, up to a tenth of the limit."""
    error, scale = abs(answer.values - truth), abs(truth).max()
    assert error.max() <= limit * scale
    assert (error <= 2 * answer.error_estimate + limit / 10 * scale).all()


@pytest.mark.parametrize(
    ("values", "others"),
    [
        (RANDOM.lognormal(0, 0.3, (9, 9)), {}),
        (RANDOM.lognormal(0, 0.3, (9, 9)) + 0.5j, {"model": "gap"}),
        (RANDOM.lognormal(0, 0.3, 150), {"mesh": MESH}),
        (RANDOM.lognormal(0, 0.3, 150), {"mesh": MESH, "inclusions": [ROD]}),
    ],
)
def test_the_own_jacobian_is_exact_and_its_products_agree(client, values, others):
    tank, medium = client.setup(TANK), Medium(conductivity=values, **others)
    random = np.random.default_rng(0)
    change, weights = random.normal(size=values.shape), random.normal(size=64)
    jacobian = tank.sensitivity(ALL, medium).values
    truth = difference(
        lambda h: tank.forward(ALL, Medium(conductivity=values + h * change, **others)), 1e-4
    )
    assert jacobian @ change.ravel() == pytest.approx(truth, abs=1e-6 * abs(truth).max())
    assert tank.jacobian(ALL, medium) == pytest.approx(jacobian, rel=1e-12)
    assert tank.jvp(ALL, medium, change).values == pytest.approx(jacobian @ change.ravel())
    assert tank.vjp(ALL, medium, weights).values == pytest.approx(weights @ jacobian, abs=1e-12)


def test_the_own_jacobian_and_its_products_have_honest_estimates(client):
    tank, flat = client.setup(TANK), Medium(conductivity=np.ones((12, 12)))
    truth = tank.sensitivity(ALL, pixels=12).values
    change, weights = np.cos(np.arange(144)), np.cos(np.arange(64))
    assert_near(tank.sensitivity(ALL, flat), truth, 3e-3)
    assert_near(tank.jvp(ALL, flat, change), truth @ change, 3e-3)
    assert_near(tank.vjp(ALL, flat, weights), weights @ truth, 3e-3)
    assert_near(tank.vjp(ALL, None, weights, pixels=12), weights @ truth, 1e-9)


@pytest.mark.parametrize("engine", ["boundary", "cells"])
def test_the_cells_of_a_polygon_sum_to_its_voltages(client, engine):
    """Scaling every conductivity scales the voltages inversely."""
    corners = [[-0.3887, 0.2363], [-0.188, 0.0033], [0.3, 0.1], [0.1, 0.5]]
    tank = client.setup(TANK | {"contact_impedance": 0}).on(engine)
    medium = Medium(inclusions=[{"polygon": corners, "conductivity": "inf"}])
    total = tank.sensitivity(ADJACENT, medium, pixels=16).values.sum(axis=1)
    assert total == pytest.approx(-tank.forward(ADJACENT, medium).values, rel=2e-3)


DENTED = {"outer": {"polygon": [[0, 0], [2, 0], [2.3, 1], [1.2, 1.1], [1, 2], [0, 1.7]]}}
WEDGE = {"polygon": [[0.3, 0.3], [1.1, 0.4], [0.5, 0.9]], "conductivity": 0.2}
BEAN = {"spline": [[-0.5, 0], [0, -0.3], [0.6, 0], [0.3, 0.5], [0, 0.2]], "conductivity": 4}


def random_holes(count):
    for x, y, radius in np.random.default_rng(3).uniform([-0.4, -0.4, 0.02], 0.3, (count, 3)):
        yield {"circle": {"center": [x, y], "radius": radius}}


BY_PIXELS = [
    (TANK, Medium()),
    (TANK, Medium(1 + 0.4j, inclusions=[BEAN])),
    (TANK, Medium(model="gap", inclusions=[ROD])),
    (TANK, Medium(model="point")),
    (TANK | DENTED | {"electrodes": {"count": 11, "width": 0.2}}, Medium(inclusions=[WEDGE])),
    *[(TANK | {"holes": [hole]}, Medium()) for hole in random_holes(4)],
]


@pytest.mark.parametrize(("setup", "medium"), BY_PIXELS)
def test_pixels_are_the_sums_of_finer_ones_and_their_products_agree(client, setup, medium):
    body = client.setup(setup).on("boundary")
    coarse, fine = (body.sensitivity(ADJACENT, medium, pixels=count) for count in (7, 35))
    values, estimates = (
        one.reshape(-1, 7, 5, 7, 5).sum(axis=(2, 4)).reshape(-1, 49)
        for one in (fine.values, fine.error_estimate)
    )
    error = abs(coarse.values - values)
    assert error.max() < 1e-5 * abs(values).max()
    assert (error <= coarse.error_estimate + estimates).all()

    random = np.random.default_rng(5)
    change, weights = (random.normal(size=(count, 2)) @ [1, 1j] for count in (49, len(values)))
    forward = body.jvp(ADJACENT, medium, change, pixels=7)
    assert forward.values == pytest.approx(coarse.values @ change, abs=1e-12)
    assert forward.error_estimate == pytest.approx(coarse.error_estimate @ abs(change))
    adjoint = body.vjp(ADJACENT, medium, weights, pixels=7)
    assert adjoint.values == pytest.approx(weights @ coarse.values, abs=1e-12)
    assert adjoint.error_estimate == pytest.approx(abs(weights) @ coarse.error_estimate)


def test_a_pixel_that_a_hole_cuts_is_the_integral_of_its_points(client):
    hole = {"circle": {"center": [-0.3, 0], "radius": 0.2}}
    body = client.setup(DISK | {"holes": [hole], "electrodes": {"count": 8, "width": 0.2}})
    nodes, weights = np.polynomial.legendre.leggauss(20)
    x = (nodes - 4) / 15
    heights = 0.2 - np.sqrt(0.04 - (x + 0.3) ** 2)
    y = 0.2 - np.outer(heights, (1 + nodes) / 2)
    areas = np.outer(weights * heights / 30, weights).ravel()
    truth = body.sensitivity(ADJACENT, points=np.c_[x.repeat(20), y.ravel()]).values @ areas
    answer, pixel = body.sensitivity(ADJACENT, pixels=15), 6 * 15 + 5
    assert (abs(answer.values[:, pixel] - truth) <= answer.error_estimate[:, pixel]).all()


def test_pixels_that_touch_the_body_from_outside_are_zero_within_their_estimates(client):
    body = client.setup(L_SHAPE | {"electrodes": {"count": 8, "width": 0.2}})
    answer = body.sensitivity(ADJACENT, pixels=16)
    outside = np.arange(256).reshape(16, 16)[:8, 8:]
    assert (abs(answer.values[:, outside]) <= answer.error_estimate[:, outside]).all()


def test_a_jacobian_is_the_same_whatever_was_asked_before(dtn, client):
    def ask(setup, medium, pixels=9):
        return client.setup(setup).sensitivity(ADJACENT, medium, pixels=pixels)

    first = ask(*BY_PIXELS[1])
    for other in BY_PIXELS[2:]:
        ask(*other)
    ask(*BY_PIXELS[1], pixels=10)
    later = [ask(*BY_PIXELS[1]), ask(*BY_PIXELS[1])]
    dtn.restart()
    ask(*BY_PIXELS[4])
    for answer in [*later, ask(*BY_PIXELS[1])]:
        assert answer.values == pytest.approx(first.values, abs=1e-12)
        assert answer.error_estimate == pytest.approx(first.error_estimate, rel=1e-6, abs=0)


def test_contact_impedances_of_a_varying_medium(client):
    tank, first = client.setup(TANK), np.eye(8)[0]

    def medium(step):
        return Medium(conductivity="2 + x", contact_impedance=0.02 + step * first)

    truth = difference(lambda h: tank.forward(ALL, medium(h)), 1e-5)
    assert tank.contact_sensitivity(ALL, medium(0)).values[:, 0] == pytest.approx(truth, abs=1e-4)


@pytest.mark.parametrize("engine", ["boundary", "cells"])
@pytest.mark.parametrize(
    ("model", "contact"), [("complete", 0.02), ("complete", 0), ("gap", 0), ("point", 0)]
)
def test_electrode_positions(client, engine, model, contact):
    def tank(step):
        angles = np.arange(6) + step * (np.arange(6) == 2)
        centers = np.c_[np.cos(angles), np.sin(angles)]
        return client.setup(DISK | {"electrodes": {"centers": centers, "width": 0.3}})

    medium = Medium(model=model, contact_impedance=contact, inclusions=[ROD])
    protocol = ADJACENT if model == "point" else ALL
    truth = difference(lambda h: tank(h).forward(protocol, medium), 3e-3)
    answer = tank(0).on(engine).position_sensitivity(protocol, medium)
    column = type(answer)(answer.values[:, 2], answer.error_estimate[:, 2])
    assert_near(column, truth, 2e-3 if engine == "boundary" else 3e-2)


def ellipse(x, y, a, b, angle):
    return {"ellipse": {"center": [x, y], "semi_axes": [a, b], "angle_degrees": angle}}


@pytest.mark.parametrize("engine", ["boundary", "cells"])
@pytest.mark.parametrize(
    ("curve", "parameters", "conductivity"),
    [
        (lambda x, y, r: {"circle": {"center": [x, y], "radius": r}}, [0.2, 0.1, 0.3], 0),
        (ellipse, [-0.1, 0.3, 0.4, 0.2, 25], 4 + 1j),
        (
            lambda *xy: {"polygon": np.reshape(xy, (-1, 2))},
            [0, 0, 0.5, 0.1, 0.4, 0.5, -0.2, 0.4],
            0.3,
        ),
        (
            lambda *xy: {"spline": np.reshape(xy, (-1, 2))},
            [0, 0, 0.5, 0.1, 0.4, 0.5, -0.2, 0.4],
            np.inf,
        ),
    ],
)
def test_the_parameters_of_a_curve(client, engine, curve, parameters, conductivity):
    def medium(change):
        return Medium(inclusions=[curve(*(parameters + change)) | {"conductivity": conductivity}])

    tank, units = client.setup(TANK), np.eye(len(parameters))
    truth = [difference(lambda h, e=e: tank.forward(ADJACENT, medium(h * e)), 2e-3) for e in units]
    answer = tank.on(engine).curve_sensitivity(ADJACENT, medium(0 * units[0]))
    assert_near(answer, np.transpose(truth), 2e-3 if engine == "boundary" else 3e-2)


def test_a_curve_that_crosses_another_and_the_wall(client):
    def medium(step):
        crossing = {"circle": {"center": [0.6, 0.2], "radius": 0.45 + step}, "conductivity": 0.4}
        return Medium(conductivity="2 + y", inclusions=[crossing, ROD])

    tank = client.setup(TANK)
    truth = difference(lambda h: tank.forward(ADJACENT, medium(h), tolerance=3e-6), 3e-3)
    answer = tank.curve_sensitivity(ADJACENT, medium(0))
    assert_near(type(answer)(answer.values[:, 2], answer.error_estimate[:, 2]), truth, 3e-2)


def test_the_command_line_gives_the_same(dtn, client):
    pixels, weights = RANDOM.lognormal(0, 0.3, (5, 5)), np.cos(np.arange(40))
    tank, medium = client.setup(TANK | {"inclusions": [ROD]}), Medium(conductivity=pixels)
    words = "eit", "sensitivity", TANK | {"inclusions": [ROD]}, "--protocol", "adjacent"
    for options, answer in (
        ([], tank.sensitivity(ADJACENT, medium)),
        (["--jvp", pixels], tank.jvp(ADJACENT, medium, pixels)),
        (["--vjp", weights], tank.vjp(ADJACENT, medium, weights)),
        (["--positions"], tank.position_sensitivity(ADJACENT, medium)),
        (["--inclusion", 1], tank.curve_sensitivity(ADJACENT, medium)),
    ):
        printed = dtn.values(*words, "--conductivity", pixels, *options)
        assert printed == pytest.approx(answer.values)


def test_what_has_no_derivative_is_named(client):
    tank, medium = client.setup(TANK), Medium(conductivity=np.ones((4, 4)))
    for ask, words in (
        (lambda: tank.sensitivity(ADJACENT), "no pixels or elements of its own"),
        (lambda: tank.jvp(ADJACENT, medium, np.ones(15)), "15 values in the change"),
        (lambda: tank.jvp(ADJACENT, medium, np.full(16, np.nan)), "row 0 and column 1"),
        (lambda: tank.vjp(ADJACENT, medium, np.ones(41)), "41 values in the weights"),
        (lambda: tank.curve_sensitivity(ADJACENT, medium), "the inclusion's number"),
    ):
        with pytest.raises(Error, match=words):
            ask()
