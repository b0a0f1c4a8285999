"""Neumann and Robin conditions, against references, series, identities and another solver."""

import numpy as np
import nystrom
import pytest
from scipy.optimize import brentq
from service import DISK, L_SHAPE, assert_close_and_honest, case, case_names

from dtn import Error, Samples, dirichlet, neumann, robin

SQUARE = {"outer": {"polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}}
MIDDLES = [(0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)]
INSIDE = np.array([[0.5, 0.5], [0.02, 0.97], [0.9, 0.01], [1, 0.3]])


def rows(points):
    return np.c_[points.real, points.imag]


def check(answer, truth, limit=1e-8, uncertainty=1e-13):
    fields = {"values": answer.values, "error_estimate": answer.error_estimate}
    assert_close_and_honest(fields, truth, limit, uncertainty)


@pytest.mark.parametrize("name", case_names("mixed_*"))
def test_reference_cases(dtn, name):
    known = case(name)
    table = np.array(known["interior"])
    words = ["--g", known["g"], *known["conditions"], "--at", table[:, :2]]
    answer = dtn.ask("interior", known["domain"], *words)
    assert_close_and_honest(answer, table[:, 2], 1e-8, 10.0 ** -known["interior_digits"])


@pytest.mark.parametrize("seed", range(3))
def test_an_insulated_edge_is_a_mirror(client, seed):
    random = np.random.default_rng(seed)
    angles = np.pi * np.r_[0, (np.arange(3) + random.uniform(0.3, 0.7, 3)) / 3, 1]
    half = random.uniform(0.8, 1.3, 5) * np.exp(1j * angles)
    whole = nystrom.polygon(np.r_[half, half[-2:0:-1].conj()], depth=18)
    points = np.r_[0.4 * half, 0.6 * (half[0] + 0.05j)]
    values, slope = nystrom.solve([whole], [], lambda x, y: np.cos(2 * y) * x + y * y, points)
    operator = client.operator({"polygon": rows(half).tolist()})
    query = ("cos(2*y)*x + y^2", rows(points))
    check(operator.interior(*query, conditions=[neumann((0, 0), 0)]), values, 1e-8, 1e-9)
    gradient = operator.gradient(*query, conditions=[neumann((0, 0), 0)])
    check(gradient, rows(slope), 1e-6, 1e-8)


@pytest.mark.parametrize("coefficient", [1e-3, 1, 40, 1e4, 1e9])
def test_a_cooling_fin_matches_its_series(client, coefficient):
    """It is held at 1 on the left, cooled on top, and insulated elsewhere."""
    roots = [
        brentq(lambda k: k * np.sin(k) - coefficient * np.cos(k), a, a + np.pi / 2, xtol=1e-15)
        for a in np.pi * np.arange(600)
    ]
    k = np.array(roots)[:, None]
    x, y = INSIDE.T
    weights = 4 * np.sin(k) / (2 * k + np.sin(2 * k))
    decay = (np.exp(-k * x) + np.exp(k * (x - 2))) / (1 + np.exp(-2 * k))
    conditions = [neumann(MIDDLES[0], 0), neumann(MIDDLES[1], 0), robin(MIDDLES[2], coefficient, 0)]
    answer = client.operator(SQUARE).interior("1", INSIDE, conditions=conditions)
    check(answer, (weights * np.cos(k * y) * decay).sum(0))


def random_problem(random):
    """A spiky or thin polygon with a condition of any kind on each edge."""
    count = random.integers(4, 12)
    angles = 2 * np.pi * (np.arange(count) + random.uniform(-0.4, 0.4, count)) / count
    vertices = random.uniform(0.3, 1.5, count) * np.exp(1j * angles)
    vertices = vertices.real + 1j * vertices.imag * random.choice([1, 1, 0.2])
    coefficients = random.choice([np.inf, 0, 0, 0, 0.01, 1, 100], count)
    coefficients[0] = random.choice([np.inf, 0.1])
    return vertices, coefficients


def conditions_on(vertices, coefficients, formulas):
    middles = rows((vertices + np.roll(vertices, -1)) / 2)
    return [
        dirichlet(middle, formula) if np.isinf(coefficient) else robin(middle, coefficient, formula)
        for middle, coefficient, formula in zip(middles, coefficients, formulas, strict=True)
    ]


def test_estimates_hold_on_random_conditions(client, pytestconfig):
    """The truth is singular just beyond a vertex. A loose tolerance leaves errors to measure."""
    for seed in range(pytestconfig.getoption("trials")):
        random = np.random.default_rng(seed)
        vertices, coefficients = random_problem(random)
        pole = vertices[np.argmax(abs(vertices))] * random.uniform(1.02, 1.3)
        dx, dy = f"(x - ({pole.real}))", f"(y - ({pole.imag}))"
        steps = np.roll(vertices, -1) - vertices
        u = f"log({dx}^2 + {dy}^2) / 2"
        formulas = [
            u if np.isinf(a) else f"{a}*{u} + ({dx}*({n.real}) + {dy}*({n.imag})) / ({dx}^2+{dy}^2)"
            for a, n in zip(coefficients, -1j * steps / abs(steps), strict=True)
        ]
        conditions = conditions_on(vertices, coefficients, formulas)
        points = np.r_[0, 0.99 * vertices, vertices + 0.3 * steps]
        tolerance = random.choice([1e-3, 1e-5, 1e-8])
        operator = client.operator(
            {"polygon": rows(vertices).tolist()}, nodes=16, tolerance=tolerance
        )
        values = operator.interior(None, rows(points), conditions=conditions)
        check(values, np.log(abs(points - pole)), 2 * tolerance)
        slopes = operator.gradient(None, rows(points), conditions=conditions)
        check(slopes, rows(1 / (points - pole).conj()), 200 * tolerance, 1e-11)


def test_estimates_hold_at_every_kind_of_corner(client, pytestconfig):
    """With data that are not harmonic, a loose answer is within its estimate of a fine one."""
    for seed in range(pytestconfig.getoption("trials")):
        vertices, coefficients = random_problem(np.random.default_rng(100 + seed))
        conditions = conditions_on(vertices, coefficients, [None] * len(vertices))
        points = rows(np.r_[0, 0.99 * vertices, 0.7 * vertices + 0.3 * np.roll(vertices, -1)])
        shape = {"polygon": rows(vertices).tolist()}
        for ask, limit in (("interior", 1e-8), ("gradient", 1e-6)):
            fine, loose = (
                getattr(client.operator(shape, **options), ask)(
                    "cos(3*x) + y^2", points, conditions=conditions
                )
                for options in ({}, {"nodes": 16, "tolerance": 1e-3})
            )
            assert fine.error_estimate.max() < 10 * limit * abs(fine.values).max(), seed
            assert (
                abs(loose.values - fine.values) <= loose.error_estimate + fine.error_estimate
            ).all(), seed


def test_values_at_nodes_and_samples_hold_where_no_formula_does(client):
    shape = {"outer": {"polygon": [[0, 0], [1, 0], [1, 1], [0.5, 1], [0, 1]]}}
    operator = client.operator(shape)
    x, y = operator.nodes.T
    for flux in (0, "x*y"):
        conditions = [neumann((0.75, 1), flux), neumann((1, 0.5), 0)]
        truth = operator.interior("cos(x+y^2)", INSIDE, conditions=conditions).values
        free = (x == 1) | ((y == 1) & (x > 0.5))
        values = np.where(free, 1e6, np.cos(x + y**2))
        for data in (values, values, Samples(operator.nodes[~free], values[~free])):
            check(operator.interior(data, INSIDE, conditions=conditions), truth, 1e-8, 1e-10)


def test_data_can_be_the_flux(client):
    ring = {**DISK, "holes": [{"circle": {"center": [0, 0], "radius": 0.5}}]}
    operator = client.operator(ring)
    x, y = operator.nodes.T
    data = np.outer([1, -2], np.where(np.hypot(x, y) > 0.75, 3, 1))
    conditions = [neumann((0, 1))]
    for _ in range(2):
        answer = operator.interior(data, [[0, 0.8]], conditions=conditions)
        check(answer, np.outer([1, -2], [1 + 3 * np.log(1.6)]))
    totals, _ = operator.loop_totals(data[0], conditions=conditions)
    check(totals, 6 * np.pi * np.array([1, -1]))


def test_a_poisson_problem_takes_conditions(dtn):
    u = "sin(2*x)*exp(y)"
    x, y = INSIDE.T
    conditions = ["--neumann", "0.5,0:-sin(2*x)", "--robin", f"0,0.5:3:3*{u} - 2*exp(y)"]
    answer = dtn.ask("poisson", SQUARE, "--f", f"-3*{u}", "--g", u, *conditions, "--at", INSIDE)
    assert_close_and_honest(answer, np.sin(2 * x) * np.exp(y), 1e-8, 1e-13)


def test_a_source_may_jump_beside_insulated_edges(client):
    x = INSIDE[:, 0]
    conditions = [neumann(at, 0) for at in MIDDLES[:3]]
    answer = client.operator(SQUARE).poisson("x < 0.4", "0", INSIDE, conditions=conditions)
    check(answer, (np.minimum(x, 0.4) - 0.4) ** 2 / 2 - 0.08)


def test_a_pure_neumann_solution_has_mean_zero_on_the_boundary(client):
    x, y = INSIDE.T
    operator = client.operator(SQUARE)
    conditions = [neumann(at, flux) for at, flux in zip(MIDDLES, [0, 2, 0, 0], strict=True)]
    check(operator.poisson("2", None, INSIDE, conditions=conditions), x**2 - 5 / 12)
    conditions[2] = neumann(MIDDLES[2], -2)
    check(operator.interior(None, INSIDE, conditions=conditions), x**2 - y**2)


def test_an_unbalanced_flux_is_refused_however_it_is_spread(client):
    disk = client.operator(DISK)
    electrodes = np.zeros(256)
    electrodes[:8], electrodes[128:136] = 1, -1
    assert abs(disk.interior(electrodes, [0, 0], conditions=[neumann((0, 1))]).values) < 1e-3
    with pytest.raises(Error, match="has no solution"):
        disk.interior(electrodes + np.maximum(electrodes, 0), [0, 0], conditions=[neumann((0, 1))])
    pinhole = client.operator({**DISK, "holes": [{"circle": {"center": [0, 0], "radius": 1e-6}}]})
    sink = neumann((0, 1e-6), -1e6)
    answer = pinhole.interior(None, [0, 0.5], conditions=[neumann((0, 1), 1), sink])
    assert answer.values == pytest.approx(np.log(0.5), abs=1e-4)
    with pytest.raises(Error, match="has no solution"):
        pinhole.interior(None, [0, 0.5], conditions=[neumann((0, 1), 1.01), sink])


@pytest.mark.parametrize("coefficient", [1e-8, 1e-3, 1e16, 1e30])
def test_a_robin_edge_may_be_very_weak_or_strong(client, coefficient):
    conditions = [neumann(at, flux) for at, flux in zip(MIDDLES, [0, 0, 0, 1], strict=True)]
    conditions[1] = robin(MIDDLES[1], coefficient, coefficient)
    answer = client.operator(SQUARE).interior(None, INSIDE, conditions=conditions)
    check(answer, 1 / coefficient + 2 - INSIDE[:, 0], 1e-6)


def test_a_weak_robin_edge_does_not_loosen_a_poisson_tolerance(client):
    square = "((x-.4)^2 + (y-.45)^2)"
    source = f"(160000*{square} - 800) * exp(-200*{square})"
    conditions = [robin(at, 1e-5 * (at[0] == 1), 0) for at in MIDDLES]
    operator = client.operator(SQUARE, tolerance=1e-3)
    check(operator.poisson(source, None, [0.4, 0.45], conditions=conditions), [1], 1e-3)


def test_the_neumann_to_dirichlet_matrix_is_the_inverse(dtn, client):
    disk = client.operator(DISK)
    angle = np.arctan2(*disk.nodes.T[::-1])
    matrix = dtn.values("matrix", DISK, "--neumann-to-dirichlet")
    for k in (1, 2, 9):
        np.testing.assert_allclose(
            matrix @ (1 + np.cos(k * angle)), np.cos(k * angle) / k, atol=1e-9
        )
    operator = client.operator(L_SHAPE)
    z = operator.nodes @ [1, 1j]
    values = (
        operator.neumann_to_dirichlet().values @ (np.exp(z) * (operator.normals @ [1, 1j])).real
    )
    assert np.ptp(values - np.exp(z).real) < 1e-8


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([f"--neumann={x},{y}:{x + 1e-3}-0.5" for x, y in MIDDLES], "totals 0.004 rather than 0"),
        (["--neumann", "0,0.5:1"], "has no condition"),
        (["--g", 0, "--neumann", "0,0:1"], "is on a vertex"),
        (["--g", 0, "--neumann", "0.5,0.5:1"], "is off the boundary"),
        (["--g", 0, "--neumann", "0,0.5:1", "--robin", "0,0.7:1:1"], "has two conditions"),
        (["--g", 0, "--robin", "0,0.5:-1:1"], "must be from 0"),
        (["--g", 0, "--neumann", "0,0.5:1/x"], "1/x"),
        (["--g", 0, "--neumann", "0,0.5:1", "--method", "least-squares"], "a network takes no"),
    ],
)
def test_bad_conditions_are_refused(dtn, words, message):
    assert message in dtn.error("interior", SQUARE, *words, "--at", "0.5,0.5")


def test_a_formula_need_be_finite_only_on_its_own_edge(dtn):
    words = ["--g", "1 + 0*log(x)", "--neumann", "0,0.5:0*sqrt(-x)", "--at", "0.5,0.5"]
    assert dtn.values("interior", SQUARE, *words) == pytest.approx([1], abs=1e-10)
