"""Answers against reference cases, an independent solver, and real outlines."""

import re

import numpy as np
import nystrom
import pytest
from service import DISK, L_SHAPE, assert_close_and_honest, case, case_names

from dtn import Field, Operator, neumann


def rows(points):
    return np.c_[points.real, points.imag]


@pytest.mark.parametrize("name", case_names("laplace_*"))
def test_reference_cases(dtn, name):
    known = case(name)
    for query, limit in (("interior", 1e-8), ("flux", 1e-6)):
        table = np.array(known[query])
        answer = dtn.ask(query, known["domain"], "--g", known["g"], "--at", table[:, :2])
        assert_close_and_honest(answer, table[:, 2], limit, 10.0 ** (1 - known[query + "_digits"]))


@pytest.mark.parametrize("name", case_names("spectrum_*"))
def test_reference_spectra(dtn, name):
    known = case(name)
    answer = dtn.ask("spectrum", known["domain"], "--count", len(known["spectrum"]))
    assert_close_and_honest(answer, known["spectrum"], 1e-8, 1e-10)


def compare_with_nystrom(dtn, shape, loops, holes, points):
    values, slope = nystrom.solve(loops, holes, lambda x, y: np.cos(2 * x) * y + x * x, points)
    answer = dtn.ask(
        "interior", shape, "--g", "cos(2*x)*y + x^2", "--at", rows(points), "--gradient"
    )
    assert_close_and_honest(answer, values, 1e-8, 1e-9)
    assert abs(answer["gradient_x"] + 1j * np.array(answer["gradient_y"]) - slope).max() < 1e-7


def random_vertices(random: np.random.Generator, count: int) -> np.ndarray:
    angles = 2 * np.pi * (np.arange(count) + random.uniform(-0.3, 0.3, count)) / count
    return random.uniform(0.5, 1.5, count) * np.exp(1j * angles)


@pytest.mark.parametrize("seed", range(6))
def test_random_polygons(dtn, seed):
    vertices = random_vertices(np.random.default_rng(seed), 5 + seed // 2)
    shape = {"outer": {"polygon": rows(vertices).tolist()}}
    compare_with_nystrom(dtn, shape, [nystrom.polygon(vertices)], [], 0.3 * vertices)


@pytest.mark.parametrize("seed", range(4))
def test_random_smooth_shapes_with_a_hole(dtn, seed):
    random = np.random.default_rng(seed)
    terms = {k: complex(*random.uniform(-0.1, 0.1, 2)) / abs(k) for k in (-4, -3, -2, -1, 2, 3, 5)}
    terms[1] = 1
    cos = np.array([terms.get(k, 0) + terms.get(-k, 0) for k in range(6)])
    sin = np.array([1j * (terms.get(k, 0) - terms.get(-k, 0)) for k in range(6)])
    series = {
        "x": {"cos": [*cos.real], "sin": [*sin.real]},
        "y": {"cos": [*cos.imag], "sin": [*sin.imag]},
    }
    center = complex(*random.uniform(-0.1, 0.1, 2))
    hole = {"circle": {"center": [center.real, center.imag], "radius": 0.2}}
    loops = [nystrom.fourier(terms), nystrom.fourier({0: center, -1: 0.2})]
    points = 0.55 * np.exp(1j * np.arange(6))
    compare_with_nystrom(
        dtn, {"outer": {"fourier": series}, "holes": [hole]}, loops, [center], points
    )


@pytest.mark.parametrize("smooth", [[], ["--smooth"]])
def test_body_outlines(dtn, public_data, smooth):
    outlines = sorted(public_data.glob("contours/*_boundary.csv"))
    assert outlines
    for outline in outlines:
        answer = dtn.ask("interior", outline, *smooth, "--g", "x^2", "--grid", 32)
        assert np.nanmax(np.array(answer["error_estimate"], dtype=float)) < 1e-6


def test_adult_outline(dtn, public_data):
    outline = public_data / "contours" / "eidors_adult_male_boundary.csv"
    value = dtn.values("interior", outline, "--g", "x^2", "--at", "0.1,0.05")
    assert value == pytest.approx([0.323252526], abs=1e-8)


@pytest.mark.parametrize("g", ["x > 0.5", "x >= 0.5", "y < 0.5"])
def test_a_jump_at_the_middle_of_an_edge(dtn, g):
    answer = dtn.ask("interior", [[0, 0], [1, 0], [1, 1], [0, 1]], "--g", g, "--at", "0.5,0.5")
    assert_close_and_honest(answer, [0.5], 1e-8)


def test_a_narrow_pulse(dtn):
    answer = dtn.ask("interior", DISK, "--g", "abs(x - 0.3) < 0.001", "--at", "0,0")
    truth = (np.arccos(0.299) - np.arccos(0.301)) / np.pi
    # The promise is relative to the data's size, which is 1.
    assert_close_and_honest(answer, [truth], 1e-8 / truth)


def test_many_eigenvalues_get_a_finer_operator(dtn):
    answer = dtn.ask("spectrum", DISK, "--nodes", 32, "--count", 101)
    assert_close_and_honest(answer, np.arange(1, 102) // 2, 1e-8)


def test_an_explicit_tolerance_binds_for_the_matrix(dtn):
    assert "short of the tolerance 1e-08" in dtn.error("matrix", L_SHAPE, "--tol", 1e-8)
    answer = dtn.ask("matrix", L_SHAPE, "--tol", 5e-3)
    assert np.max(answer["error_estimate"]) <= 0.5 * abs(np.array(answer["values"])).max()


def test_an_explicit_tolerance_binds_for_loop_totals(dtn):
    ring = {**DISK, "holes": [{"circle": {"center": [0, 0], "radius": 0.5}}]}
    answer = dtn.ask("flux", ring, "--g", "x > 0 && hypot(x, y) > 0.7", "--total", "--tol", 1e-7)
    assert_close_and_honest(answer, np.array([1, -1]) * np.pi / np.log(2), 1e-7)


@pytest.mark.parametrize("tolerance", [1e-1, 1e-2, 1e-4, 1e-6])
def test_a_looser_tolerance_answers_what_the_default_does(dtn, tolerance):
    for query in (
        ["interior", L_SHAPE, "--g", "abs(x - 0.7)", "--at", "0.7,0.01"],
        ["flux", L_SHAPE, "--g", "sin(20*x)"],
        ["poisson", L_SHAPE, "--f", "exp(x*y)", "--g", 0, "--flux"],
        ["spectrum", L_SHAPE, "--count", 30],
    ):
        truth = dtn.values(*query)
        assert_close_and_honest(dtn.ask(*query, "--tol", tolerance), truth, 100 * tolerance, 1e-7)


def test_an_explicit_tolerance_is_met_or_is_an_error(dtn):
    x = np.array(dtn.ask("nodes", L_SHAPE)["nodes"])[:, 0]
    query = ["interior", L_SHAPE, "--values", abs(x - 0.7), "--at", "0.7,0.01"]
    assert 1e-5 < dtn.ask(*query)["error_estimate"][0] < 0.1
    assert re.search(r"too rough near \(0\.(69|70)", dtn.error(*query, "--tol", 1e-6))


def test_an_explicit_tolerance_is_held_against_the_misfit_itself(client):
    """The bound that values at the nodes get by default is too loose for this tolerance."""
    operator = client.operator(L_SHAPE, tolerance=1e-11)
    x, y = operator.nodes.T
    for _ in range(3):
        answer = operator.interior([0 * x, x * x, x * x - y * y], [[0.99, 0.99]])
        assert answer.values.ravel() == pytest.approx([0, 1.0267919261073, 0], abs=4e-11)
        assert answer.error_estimate.max() <= 4e-11


@pytest.mark.parametrize("seed", range(6))
def test_rough_values_at_the_nodes(client, seed):
    """Random charges just outside give data like noise, with a known solution. To true noise, the
    estimate must answer for the distance to the solution without it."""
    random = np.random.default_rng(seed)
    vertices = random_vertices(random, 5 + seed)
    shape = {
        "outer": {"polygon": rows(vertices).tolist()},
        "holes": [{"circle": {"center": [0, 0], "radius": 0.1}}],
    }
    operator = client.operator(shape, nodes=64 << seed % 4)
    z, normals = operator.nodes @ [1, 1j], operator.normals @ [1, 1j]
    points = np.outer([0.4, 0.7, 0.9], (vertices + np.roll(vertices, 1)) / 2).ravel()
    loops = [nystrom.polygon(vertices, depth=8), nystrom.fourier({-1: 0.1}, 100)]
    smooth, _ = nystrom.solve(loops, [0], lambda x, y: np.cos(2 * x) * y + x * x, points)
    data = np.cos(2 * z.real) * z.imag + z.real**2

    # Every ray from the origin leaves the outline once.
    charges = z * (1 + np.where(abs(z) > 0.11, 1, -5) * operator.weights.mean())
    strengths = random.normal(0, 0.01, (len(z), 10))
    rough, inside = (np.log(abs(at[:, None] - charges)) @ strengths for at in (z, points))
    flux = (normals[:, None] / (z[:, None] - charges)).real @ strengths
    noise = random.normal(0, 0.01, rough.shape)
    for answer, truth in (
        (operator.interior(data + rough.T, rows(points)), smooth + inside.T),
        (operator.interior(data + noise.T, rows(points)), smooth),
        (operator.flux(rough.T), flux.T),
        (operator.flux(rough.T + noise.T), flux.T),
    ):
        assert (abs(answer.values - truth) <= 2 * answer.error_estimate).all()


def fields_for(operator: Operator, values: np.ndarray) -> list[Field]:
    points = [[0.5, 0.5], [0.99, 0.99], [1.5, 0.01]]
    return [
        operator.flux(values),
        operator.interior(values, points),
        operator.gradient(values, points),
        operator.interior(values, points, conditions=[neumann((1, 0), 0), neumann((0, 1), None)]),
    ]


@pytest.mark.parametrize(
    ("noise", "options"), [(0, {}), (1e-3, {}), (0, {"tolerance": 1e-8}), (1e-13, {"nodes": 700})]
)
def test_an_answer_does_not_depend_on_what_was_asked_before(dtn, client, noise, options):
    operator = client.operator(L_SHAPE, **options)
    x, y = operator.nodes.T
    random = np.random.default_rng(0)
    batch = x * x + random.uniform(size=(999, 1)) * y + noise * random.normal(size=(999, len(x)))

    def others() -> list[Field]:
        return [
            operator.flux("x^2"),
            operator.poisson("x*y", batch[0], [[0.5, 0.5]]),
            operator.spectrum(5),
            *([] if options else [operator.matrix()]),
        ]

    cold, first = fields_for(operator, batch[0]), others()
    later = [fields_for(operator, batch[0])]
    together = fields_for(operator, batch)
    later.append([Field(field.values[0], field.error_estimate[0]) for field in together])
    later.append(fields_for(operator, batch[0]))
    repeated = [others()]
    dtn.restart()
    later.append(fields_for(operator, batch[0]))
    repeated.append(others())
    for wanted, rounds in ((cold, later), (first, repeated)):
        for fields in rounds:
            for field, same in zip(wanted, fields, strict=True):
                np.testing.assert_allclose(same.error_estimate, field.error_estimate, rtol=1e-12)
                assert (abs(same.values - field.values) <= field.error_estimate / 2).all()


def test_a_polygon_of_hundreds_of_corners(client):
    """Green's identity holds between two solutions whose data are not harmonic."""
    count = 300
    t = 2 * np.pi * np.arange(count) / count
    radii = 1 + 0.2 * np.cos(3 * t) + np.random.default_rng(0).uniform(-1, 1, count) / count
    vertices = radii * np.exp(1j * t)
    operator = client.operator(rows(vertices))
    # The flux is singular at each vertex, so Gauss's rule is graded towards both ends.
    s, weights = np.polynomial.legendre.leggauss(64)
    share = (8 + 15 * s - 10 * s**3 + 3 * s**5) / 16
    steps = (np.roll(vertices, -1) - vertices)[:, None]
    z = (vertices[:, None] + steps * share).ravel()
    lengths = (abs(steps) * weights * 15 / 16 * (1 - s**2) ** 2).ravel()
    data = np.array([z.real**2, np.cos(z.real + 2 * z.imag)])
    flux = operator.flux(["x^2", "cos(x + 2*y)"], rows(z)).values
    pairings = (data * lengths) @ flux.T
    assert pairings[0, 1] == pytest.approx(pairings[1, 0], abs=1e-8)
    assert abs(flux @ lengths).max() < 1e-8
