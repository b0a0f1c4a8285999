"""The EIT forward model, against reference cases, closed forms and finite differences."""

import hard_setups as draw
import numpy as np
import pytest
from service import DISK, KIT4_TANK, L_SHAPE, case, case_names
from sweeps import THROUGH, reciprocal

from dtn import Client, Error, Medium, Protocol

ADJACENT = Protocol.scan()
TANK = {**DISK, "electrodes": {"count": 16, "width": 0.2}, "contact_impedance": 0.02}
POINTS = {**DISK, "electrodes": {"count": 16, "width": 0}}
BOX = case("eit_box_with_hole")["setup"]


def circle(x, y, radius, conductivity):
    return {"circle": {"center": [x, y], "radius": radius}, "conductivity": conductivity}


def transfer(setup, medium=None, **options):
    count = len(setup.electrodes)
    return setup.forward(Protocol.matrices(np.eye(count) - 1 / count), medium, **options)


def assert_honest(answer, truth, limit, uncertainty=1e-12):
    scale = abs(truth).max()
    assert (abs(answer.values - truth) <= answer.error_estimate + uncertainty * scale).all()
    assert abs(answer.values - truth).max() <= limit * scale
    assert answer.error_estimate.max() <= 100 * limit * scale


@pytest.mark.parametrize("name", case_names("eit_*"))
def test_reference_cases(client, name):
    known = case(name)
    answer = client.setup(known["setup"]).forward(Protocol.matrices(known["currents"]))
    truth = known["voltages"] + 1j * np.array(known.get("voltages_imag", 0))
    assert_honest(answer, truth, 1e-6, 10.0 ** (1 - known["digits"]))


def test_point_electrodes_on_a_disk(dtn):
    answer = dtn.ask("eit", "forward", POINTS, "--protocol", "adjacent")
    first = [0.09579807, 0.04188967, 0.02520174, 0.01802466, 0.01451973, 0.01285022, 0.01235152]
    assert answer["measurements"][:7] == pytest.approx(first, abs=1e-8)
    assert len(answer["measurements"]) == 208
    assert min(answer["measurements"]) > 0
    assert answer["labels"][0] == [1, 1, 2, 4, 3, 1]
    eidors = dtn.ask("eit", "forward", POINTS, "--protocol", "eidors")
    np.testing.assert_allclose(eidors["measurements"], 0.01 * np.array(answer["measurements"]))
    assert eidors["labels"][0] == [1, 2, 1, 3, 4, 0.01]


def test_a_driven_point_electrode_has_no_voltage(client):
    voltages = client.setup(POINTS).forward(Protocol.matrices([1, 0, -1] + [0] * 13)).values[0]
    assert np.isnan(voltages).nonzero()[0].tolist() == [0, 2]
    assert np.nansum(voltages) == pytest.approx(0, abs=1e-12)


def test_protocols(client):
    tank = client.setup(TANK)
    matrix = transfer(tank).values
    for protocol, count, first in (
        (Protocol.scan(opposite=True), 192, [0, 8, 2, 1]),
        (Protocol.scan(2), 208, [0, 3, 4, 1]),
        (Protocol.scan(keep_driven=True), 256, [0, 1, 1, 0]),
        (Protocol.quadruples([[5, 2, 0, 9]]), 1, [5, 2, 0, 9]),
    ):
        a, b, m, n = labels = tank.labels(protocol).astype(int).T
        assert (labels.shape[1], [*labels[:, 0]]) == (count, first)
        np.testing.assert_allclose(
            tank.forward(protocol).values,
            matrix[a, m] - matrix[a, n] - matrix[b, m] + matrix[b, n],
            atol=1e-12,
        )
    rotated = tank.forward(Protocol.scan(rotate=True)).values.reshape(16, 13)
    np.testing.assert_allclose(rotated, np.tile(rotated[0], (16, 1)), atol=1e-9)


@pytest.mark.parametrize(
    ("inner", "outer"), [(0, 1), (np.inf, 1), (3 + 1j, 1), (np.inf, 0.2), (0, 5)]
)
def test_gap_electrodes_around_nested_inclusions_match_the_series(client, inner, outer):
    k = np.arange(1, 400_000)

    def admittance(below, sigma, ratio):
        reflection = (
            -1 if np.all(np.isinf(below)) else (sigma - below) / (sigma + below)
        ) * ratio ** (2.0 * k)
        return sigma * (1 - reflection) / (1 + reflection)

    gains = np.sinc(0.1 * k / np.pi) ** 2 / (
        np.pi * k * admittance(admittance(inner, outer, 0.5), 1, 0.8)
    )
    column = np.cos(np.outer(np.arange(16) * np.pi / 8, k)) @ gains
    medium = Medium(model="gap", inclusions=[circle(0, 0, 0.4, inner), circle(0, 0, 0.8, outer)])
    answer = client.setup(TANK).forward(Protocol.matrices([1, -1] + [0] * 14), medium)
    assert_honest(answer, column - np.roll(column, 1), 1e-6, 1e-9)


@pytest.mark.parametrize("z", [0, 1e-4, 0.3])
def test_electrodes_that_end_on_corners_give_ohms_law(client, z):
    ends = [{"center": [0, 10], "width": 20}, {"center": [50, 10], "width": 20}]
    bar = {"outer": {"polygon": [[0, 0], [50, 0], [50, 20], [0, 20]]}, "electrodes": ends}
    bar |= {
        "thickness": 5,
        "conductivity": 2,
        "units": {"length": "mm", "current": "mA", "voltage": "mV"},
    }
    resistance = (0.05 / 2 + 2 * z) / (0.02 * 0.005)
    answer = client.setup(bar).forward(Protocol.matrices([1, -1]), Medium(contact_impedance=z))
    assert_honest(answer, np.array([0.5, -0.5]) * resistance, 1e-6)


@pytest.mark.parametrize("distance", [0.002, 0.005, 0.008])
def test_a_narrow_electrode_beside_a_corner(client, distance):
    """By Keller's theorem, the gaps as electrodes have the inverse resistance."""
    body = draw.Curve(np.array([0.7 - 1j, 1, 0.6 + 0.6j, -0.3 + 0.8j, -0.8 - 0.1j, -0.7 - 0.7j]))
    marks = np.array([0.5, 3.1, *(body.corners[4] - distance - [0.0013, 0])])
    narrow, wide = (
        client.setup(
            {"outer": body.json(), "electrodes": draw.electrodes(body, ends[::2], ends[1::2])}
        ).forward(THROUGH)
        for ends in (marks, np.roll(marks, -1))
    )
    _, error, estimate = reciprocal(narrow, wide)
    assert abs(error) <= estimate < 1e-5


def test_a_polygonal_insulator_is_a_hole(client):
    known = case("eit_box_with_hole")
    solid = client.setup(
        {**BOX, "holes": [], "inclusions": [{**BOX["holes"][0], "conductivity": 0}]}
    )
    assert_honest(
        solid.forward(Protocol.matrices(known["currents"])), np.array(known["voltages"]), 1e-6, 1e-7
    )


@pytest.mark.parametrize(
    ("width", "z", "model"),
    [
        (0.2, 0.02, "complete"),
        (0.39, 0, "complete"),
        (0.3, 0.01 - 0.02j, "complete"),
        (0.2, 0, "gap"),
    ],
)
def test_many_electrodes_are_the_image_of_a_few(client, width, z, model):
    """The fifth power of x + iy wraps a disk of 80 electrodes five times onto one of 16."""

    def voltages(k):
        tank = client.setup({**DISK, "electrodes": {"count": 16 * k, "width": width / k}})
        medium = Medium(
            model=model,
            contact_impedance=np.tile(z * np.linspace(0.5, 2, 16), k) / k,
            inclusions=[circle(0, 0, 0.4 ** (1 / k), 3)],
        )
        return tank.forward(Protocol.matrices(np.tile(np.eye(16) - 1 / 16, k)), medium)

    few = voltages(1)
    assert_honest(voltages(5), np.tile(few.values, 5), 1e-7, 1e-8)


@pytest.mark.parametrize(
    "setup",
    [
        {**L_SHAPE, "electrodes": {"count": 12, "width": 0.3, "first": [1, 1.03]}},
        {
            "outer": {"polygon": [[0, 0], [5, 0], [5, 5], [0, 5]]},
            "electrodes": {"count": 64, "width": 0.1},
        },
        {
            **BOX,
            "inclusions": [circle(1.4, 0.5, 0.3, [2, 1])],
            "contact_impedance": [0.01 * k for k in range(8)],
        },
    ],
    ids=["corners", "square", "complex"],
)
def test_reciprocity(client, setup):
    answer = transfer(client.setup(setup))
    assert (
        abs(answer.values - answer.values.T) <= answer.error_estimate + answer.error_estimate.T
    ).all()
    assert answer.error_estimate.max() < 1e-5 * abs(answer.values).max()


def two_organs(x, conductivity, **others):
    box = {"polygon": [[-0.5, -0.3], [-0.2, -0.3], [-0.2, 0.1]], "conductivity": 0.4}
    return Medium(inclusions=[circle(x, 0.1, 0.2, conductivity), box], **others)


@pytest.mark.parametrize("x", [0.3, 0.76], ids=["deep", "beside the wall"])
def test_an_answer_does_not_depend_on_what_came_before(dtn, x):
    medium = two_organs(x, 3)
    histories = [
        [],
        [(two_organs(x - 0.01, 3), {}), (two_organs(0.6, 0), {}), (Medium(), {})],
        [(two_organs(x, 1000), {}), (two_organs(x, 2.9), {})],
        [(two_organs(x, 3, contact_impedance=0.5), {}), (two_organs(x, 3, model="gap"), {})],
        [(medium, {"tolerance": 1e-3}), (medium, {"tolerance": 2e-6})],
    ]
    answers = []
    for history in histories:
        with Client(dtn.address) as client:
            tank = client.setup(TANK)
            for other, options in history:
                tank.forward(ADJACENT, other, **options)
            answers.append(tank.forward(ADJACENT, medium))
        dtn.restart()
    first, *others = answers
    for answer in others:
        assert abs(answer.values - first.values).max() < 1e-11 * abs(first.values).max()
        assert answer.error_estimate == pytest.approx(first.error_estimate, rel=1e-4, abs=0)


@pytest.mark.parametrize(
    "inclusion",
    [circle(0, 0, 0.02, 0), circle(0, 0, 0.19, 0), circle(0.3, -0.2, 0.4, 0)],
    ids=["speck", "centred", "large"],
)
def test_a_round_insulator_is_a_hole(client, inclusion):
    """At the very middle of a square, little room is left for proxies."""
    square = {"polygon": [[-1, -1], [1, -1], [1, 1], [-1, 1]]}
    setup = {**TANK, "outer": square, "electrodes": {"count": 7, "width": 0.1}}
    answer = transfer(client.setup(setup), Medium(inclusions=[inclusion]))
    hole = transfer(client.setup({**setup, "holes": [{"circle": inclusion["circle"]}]}))
    assert (abs(answer.values - hole.values) <= answer.error_estimate + hole.error_estimate).all()
    assert answer.error_estimate.max() < 1e-6 * abs(hole.values).max()


def test_potentials_inside(client):
    points = np.array([[0.3, 0.2], [0.99, 0.01], [-0.5, -0.7]])
    z, sink = points @ [1, 1j], np.exp(1j * np.pi / 8)
    disk, drive = client.setup(POINTS), Protocol.matrices([1, -1] + [0] * 14)
    slope = np.conj(1 / (z - sink) - 1 / (z - 1)) / np.pi
    assert_honest(disk.potential(drive, points, gradient=True), np.c_[slope.real, slope.imag], 1e-7)
    tank, ideal = (
        client.setup(TANK),
        Medium(contact_impedance=0, inclusions=[circle(0.3, 0.1, 0.3, 4)]),
    )
    assert_honest(
        tank.potential(drive, [1, 0], ideal), tank.forward(drive, ideal).values[0, :1], 1e-4
    )


def test_sensitivity_on_triangles_matches_finite_differences(client):
    tank, corners = client.setup(TANK), np.array([[0.2, 0.1], [0.7, 0.2], [0.4, 0.6]])
    other = circle(-0.4, 0, 0.3, 0.2)
    up, down = (
        tank.forward(
            ADJACENT,
            Medium(inclusions=[other, {"polygon": corners, "conductivity": 1 + step}]),
            tolerance=1e-5,
        ).values
        for step in (0.01, -0.01)
    )
    answer = tank.sensitivity(ADJACENT, Medium(inclusions=[other]), mesh=(corners, [[0, 2, 1]]))
    assert_honest(answer, (up - down)[:, None] / 0.02, 1e-4, 1e-4)


def test_sensitivity_at_a_point_matches_a_small_inclusion(client):
    tank = client.setup(TANK)
    up, down = (
        tank.forward(ADJACENT, Medium(inclusions=[circle(0.3, 0.4, 0.005, s)])).values
        for s in (1.01, 0.99)
    )
    answer = tank.sensitivity(ADJACENT, points=[0.3, 0.4])
    assert_honest(answer, (up - down)[:, None] / (0.02 * np.pi * 0.005**2), 1e-3, 1e-3)


@pytest.mark.parametrize(
    ("setup", "model"),
    [
        (TANK, "complete"),
        (TANK, "gap"),
        (POINTS, "complete"),
        (BOX, "complete"),
        ({**TANK, "inclusions": [circle(0.2, 0.1, 0.4, 3)]}, "complete"),
    ],
)
def test_pixels_add_up_to_a_change_of_every_conductivity(client, setup, model):
    body, count = client.setup(setup), len(setup.get("inclusions", []))
    up, down = (
        body.forward(
            ADJACENT, Medium(1 + s, inclusion_conductivities=[3 + s] * count, model=model)
        ).values
        for s in (1e-4, -1e-4)
    )
    answer = body.sensitivity(ADJACENT, Medium(model=model), pixels=24)
    error = abs(answer.values.sum(axis=1) - (up - down) / 2e-4)
    assert error.max() < 1e-4 * abs(up).max()
    assert (error <= answer.error_estimate.sum(axis=1)).all()


def test_a_mesh_with_nodes_on_the_electrodes_agrees_with_its_pixels(client):
    square = {
        "outer": {"polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]},
        "electrodes": {"count": 8, "width": 0},
    }
    body = client.setup(square)
    nodes = [[column / 4, 1 - row / 4] for row in range(5) for column in range(5)]
    firsts = [5 * row + column for row in range(4) for column in range(4)]
    triangles = [[k, k + corner, k + 6] for k in firsts for corner in (1, 5)]
    halves = body.sensitivity(ADJACENT, mesh=(nodes, triangles)).values
    assert_honest(
        body.sensitivity(ADJACENT, pixels=4), halves[:, ::2] + halves[:, 1::2], 1e-4, 1e-5
    )
    np.testing.assert_allclose(halves.sum(axis=1), -body.forward(ADJACENT).values, atol=1e-5)


def test_sensitivity_to_contact_impedances_matches_finite_differences(client):
    tank, protocol = (
        client.setup({**TANK, "conductivity": 2, "thickness": 0.5}),
        Protocol.scan(keep_driven=True),
    )
    up, down = (
        tank.forward(protocol, Medium(contact_impedance=0.02 + s * np.eye(16)[3])).values
        for s in (1e-5, -1e-5)
    )
    np.testing.assert_allclose(
        tank.contact_sensitivity(protocol).values[:, 3], (up - down) / 2e-5, atol=1e-5
    )


def test_trigonometric_matrix(dtn):
    k = np.repeat(np.arange(1, 17), 2)
    np.testing.assert_allclose(dtn.values("matrix", DISK, "--basis", "trig"), np.diag(k), atol=1e-9)
    answer = dtn.ask("matrix", {**DISK, "inclusions": [circle(0, 0, 0.9, 3)]}, "--basis", "trig")
    error = abs(answer["values"] - np.diag(k * (2 + 0.81**k) / (2 - 0.81**k)))
    assert (error <= np.array(answer["error_estimate"]) + 1e-9).all()
    assert error.max() < 1e-5


def test_trigonometric_matrix_by_name(dtn):
    body = {**TANK, "inclusions": [circle(0, 0, 0.5, 3)]}
    dtn.run("eit", "setup", "add", body, "--name", "body")
    dtn.run("domain", "add", DISK, "--name", "disk")
    for name, gain in (("body", (1 + 0.5**3) / (1 - 0.5**3)), ("disk", 1)):
        matrix = dtn.values("matrix", name, "--basis", "trig", "--modes", 1)
        np.testing.assert_allclose(matrix, gain * np.eye(2), atol=1e-6)


def test_trigonometric_matrix_follows_its_start(client):
    square = client.operator([[0, 0], [1, 0], [1, 1], [0, 1]])
    rod = [circle(0.3, 0.4, 0.2, 0)]
    first, turned = (
        square.trig_matrix(1, start=start, inclusions=rod).values for start in (None, [1, 1])
    )
    np.testing.assert_allclose(turned, first[::-1, ::-1] * [[1, -1], [-1, 1]], atol=1e-6)


def test_a_fit_recovers_simulated_values_despite_gaps_and_lost_signs(client):
    tank, protocol = (
        client.setup({**DISK, "electrodes": TANK["electrodes"]}),
        Protocol.scan(keep_driven=True),
    )
    frame = abs(tank.forward(protocol, Medium(0.3, 0.05)).values)
    frame[::7] = np.nan
    frame[(tank.labels(protocol) == 4).any(axis=1)] = 99
    fit = tank.fit(protocol, frame, magnitudes=True, dropped_electrodes=[4])
    assert (fit.conductivity, fit.contact_impedance) == pytest.approx((0.3, 0.05), rel=1e-3)


@pytest.mark.parametrize("protocol", ["eidors", "pyeit"])
def test_a_saved_frame_holds_its_own_protocol(dtn, protocol):
    frame = dtn.folder / "frame.csv"
    dtn.run("eit", "forward", TANK, "--protocol", protocol, "--conductivity", 0.3, "-o", frame)
    assert dtn.ask("eit", "fit", TANK, "--reference", frame)["conductivity"] == pytest.approx(0.3)


def test_labels_are_never_overruled(dtn):
    frame = dtn.folder / "frame.csv"
    dtn.run(
        "eit", "forward", TANK, "--protocol", "adjacent", "--rotate", "--amplitude", 2, "-o", frame
    )
    fit = ["eit", "fit", TANK, "--reference", frame]
    assert dtn.ask(*fit, "--protocol", "adjacent", "--rotate", "--amplitude", 2)["misfit"] < 1e-6
    at_its_own_current = dtn.ask(*fit, "--protocol", "adjacent", "--rotate")
    assert at_its_own_current["conductivity"] == pytest.approx(1)
    assert "labelled with other electrodes" in dtn.error(
        *fit, "--protocol", "adjacent", "--amplitude", 2
    )
    assert "the file gives the current 2" in dtn.error(*fit, "--amplitude", 3)
    listed = dtn.ask(
        "eit", "forward", POINTS, "--protocol", dtn.file("M,N,A,B,current\n4,3,1,2,0.5\n")
    )
    assert listed["measurements"] == pytest.approx([0.09579807 / 2])


def test_no_gradient_is_given_at_an_electrodes_end(client):
    with pytest.raises(Error, match="an electrode's end"):
        client.setup(TANK).potential(ADJACENT, [np.cos(0.1), np.sin(0.1)], gradient=True)


def test_kit4_water(dtn, public_data):
    folder = public_data / "kit4"
    fit = dtn.ask("eit", "fit", KIT4_TANK, "--reference", folder / "datamat_1_0.mat")
    assert fit["conductivity"] == pytest.approx(0.0193, rel=0.02)
    assert fit["misfit"] < 0.02


def chest(public_data, animal, organs, kind="spline"):
    def outline(part):
        return {
            kind: np.loadtxt(
                public_data / f"contours/eidors_{animal}_{part}.csv", delimiter=",", skiprows=1
            )
        }

    inclusions = [
        {**outline(part), "conductivity": 2 if part == "heart" else 0.3} for part in organs
    ]
    return {
        "outer": outline("boundary"),
        "inclusions": inclusions,
        "electrodes": {"count": 32, "width": 0.08},
        "contact_impedance": 0.01,
    }


@pytest.mark.parametrize(
    ("animal", "organs"),
    [
        ("adult_male", ["left_lung", "right_lung"]),
        ("lamb_newborn", ["lungs", "heart"]),
        ("beagle", ["left_lung", "right_lung", "heart"]),
    ],
)
def test_chests(client, public_data, animal, organs):
    answer = client.setup(chest(public_data, animal, organs)).forward(
        Protocol.scan(keep_driven=True)
    )
    assert answer.error_estimate.max() < 1e-5 * abs(answer.values).max()


def test_organs_as_polygons_are_holes(client, public_data):
    body = chest(public_data, "adult_male", [])
    lungs = chest(public_data, "adult_male", ["left_lung", "right_lung"], "polygon")["inclusions"]
    outlines = [{"polygon": one["polygon"]} for one in lungs]
    truth = transfer(client.setup(body | {"holes": outlines}))
    insulators = Medium(inclusions=[one | {"conductivity": 0} for one in outlines])
    answer = transfer(client.setup(body), insulators)
    assert answer.engine == "boundary"
    assert_honest(answer, truth.values, 1e-6, 1e-8)


def test_faults_in_the_public_outlines_are_named(client, public_data):
    crossing = client.setup(chest(public_data, "pig_23kg", ["lungs", "heart"], "polygon"))
    with pytest.raises(Error, match=r"inclusion 2 crosses or touches inclusion 1 at \("):
        crossing.on("boundary").forward(ADJACENT)
    assert crossing.forward(ADJACENT).engine == "cells"
    belts = {
        animal: {
            **chest(public_data, animal, []),
            "electrodes": {
                "centers": np.loadtxt(
                    public_data / f"contours/eidors_{animal}_electrodes.csv",
                    delimiter=",",
                    skiprows=1,
                ),
                "width": 0.03,
            },
        }
        for animal in ("pig_23kg", "beagle")
    }
    assert len(client.setup(belts["pig_23kg"]).electrodes) > 8
    with pytest.raises(Error, match=r"electrode 1 .* 1[23]\d times the scale of the outline"):
        client.setup(belts["beagle"])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"electrodes": {"count": 16, "width": 0.4}}, "electrodes 1 and 2 overlap"),
        (
            {"electrodes": {"centers": [[1, 0], [0, 1], [-0.7, 0]], "width": 0.1}},
            "electrode 3 at (-0.7, 0) is 0.3 from",
        ),
        ({"inclusions": [circle(3, 0, 0.3, 2)]}, "lies outside the body"),
        ({"inclusions": [circle(0, 0, 0.3, -1)]}, "the conductivity of inclusion 1 is -1"),
        ({"conductivity": 0}, "the conductivity of the background is 0"),
        ({"contact_impedance": [0.1] * 15 + [-1]}, "electrode 16"),
        ({"contact_impedence": 1}, 'did you mean "contact_impedance"'),
        ({"units": {"length": "furlong"}}, "use one of m, cm"),
    ],
)
def test_a_bad_setup_is_named_and_not_stored(dtn, change, words):
    assert words in dtn.error("eit", "forward", TANK | change, "--protocol", "adjacent")
    assert dtn.ask("domain", "list") == {"domains": []}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (
            ["--currents", [[1, -1] + [0] * 14, [1] + [0] * 15]],
            "the currents of pattern 2 sum to 1",
        ),
        (["--currents", [[1, -1, 0]]], "for each of 16 electrodes"),
        (["--protocol", [[0, 1, 2, 3]]], "measurement 1 names electrode 0"),
        (["--protocol", "spiral"], "neither a file nor one of"),
    ],
)
def test_a_bad_protocol_is_named(dtn, options, words):
    assert words in dtn.error("eit", "forward", TANK, *options)
    assert dtn.ask("job", "list") == {"jobs": []}
