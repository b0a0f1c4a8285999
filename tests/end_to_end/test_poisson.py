"""Poisson problems, by the lifting and by the RBF network."""

import numpy as np
import pytest
from service import DISK, L_SHAPE, assert_close_and_honest, case, case_names

SQUARE = {"outer": {"polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}}
INSIDE = np.array([[0.3, 0.2], [0.5, 0.5], [0.05, 0.9], [0.7, 0.6]])
# A solution that is not harmonic, with its Laplacian.
U, F = "sin(2*x) * exp(y) + x^2*y^2", "-3*sin(2*x) * exp(y) + 2*(x^2 + y^2)"
RBF = ["--solver", "rbf"]


def u(x, y):
    return np.sin(2 * x) * np.exp(y) + x * x * y * y


def f(x, y):
    return -3 * np.sin(2 * x) * np.exp(y) + 2 * (x * x + y * y)


@pytest.mark.parametrize("name", case_names("poisson_*"))
def test_reference_cases(dtn, name):
    known = case(name)
    for query, limit, flags in (("interior", 1e-7, []), ("flux", 1e-5, ["--flux"])):
        table = np.array(known[query])
        answer = dtn.ask(
            "poisson",
            known["domain"],
            "--f",
            known["f"],
            "--g",
            known["g"],
            "--at",
            table[:, :2],
            *flags,
        )
        assert_close_and_honest(answer, table[:, 2], limit, 10.0 ** (1 - known[query + "_digits"]))


@pytest.mark.parametrize("name", case_names("laplace_*"))
def test_a_lively_solution_on_every_kind_of_domain(dtn, name):
    known = case(name)
    x, y = np.array(known["interior"])[:, :2].T
    lively = ["--f", f"{F} - 52*cos(6*x + 4*y)", "--g", f"{U} + cos(6*x + 4*y)"]
    answer = dtn.ask("poisson", known["domain"], *lively, "--at", np.c_[x, y], "--gradient")
    assert_close_and_honest(answer, u(x, y) + np.cos(6 * x + 4 * y), 1e-7)
    slope = 2 * np.cos(2 * x) * np.exp(y) + 2 * x * y * y - 6 * np.sin(6 * x + 4 * y)
    assert (abs(answer["gradient_x"] - slope) <= answer["gradient_x_error_estimate"]).all()


@pytest.mark.parametrize(("x", "y", "width"), [(0.31, 0.62, 1e-3), (0.52, 0.004, 0.01)])
def test_a_narrow_bump_is_not_stepped_over(dtn, x, y, width):
    # The solution has the far field of a point source, so a missed bump would show everywhere.
    r2, w2 = f"((x - {x})^2 + (y - {y})^2)", width**2
    bump = f"exp(-{r2} / {w2})"
    source = f"1 + {bump} * 4 * ({r2} / {w2} - 1) / {w2}"
    points = np.r_[INSIDE, [[x + width / 2, y]]]
    answer = dtn.ask("poisson", SQUARE, "--f", source, "--g", f"x^2/2 + {bump}", "--at", points)
    assert_close_and_honest(
        answer, points[:, 0] ** 2 / 2 + np.exp(-((points - [x, y]) ** 2).sum(axis=1) / w2), 1e-7
    )


def test_a_batch(dtn):
    values = dtn.values("poisson", DISK, "--f", 4, "--f", "8*x", "--g", 0, "--at", INSIDE)
    bowl = (INSIDE**2).sum(axis=1) - 1
    np.testing.assert_allclose(values, [bowl, INSIDE[:, 0] * bowl], atol=1e-8)


@pytest.mark.parametrize(("count", "limit"), [(100, 1e-2), (1000, 1e-6), (20000, 1e-7)])
def test_scattered_samples(dtn, count, limit):
    x, y = np.random.default_rng(count).uniform(0, 2, (2, count))
    samples = np.c_[x, y, np.where((x > 1) & (y > 1), np.nan, f(x, y))]
    answer = dtn.ask("poisson", L_SHAPE, "--f-values", samples, "--g", U, "--at", INSIDE)
    assert_close_and_honest(answer, u(*INSIDE.T), limit)


def test_one_solution_on_a_grid_can_be_the_next_source(dtn):
    dtn.run("poisson", DISK, "--f", 4, "--g", 0, "--grid", 40, "-o", dtn.folder / "u.csv")
    value = dtn.values("poisson", DISK, "--f-values", dtn.folder / "u.csv", "--g", 0, "--at", "0,0")
    assert value == pytest.approx([3 / 16], rel=1e-8)


def assert_honest(answer, truth, limit):
    error = abs(np.array(answer["values"]) - truth)
    assert (error <= answer["error_estimate"]).all()
    assert error.max() <= limit


@pytest.mark.parametrize(
    ("options", "limit"),
    [
        ([], 1e-6),
        (["--basis", "multiquadric", "--iterations", 30], 1e-4),
        (["--basis", "inverse-multiquadric", "--iterations", 30], 1e-4),
        (["--neurons", 16, "--random-start", "--train-weights"], 1e-2),
    ],
)
def test_rbf(dtn, options, limit):
    query = ["poisson", SQUARE, "--f", F, "--g", U, *RBF, *options]
    assert_honest(dtn.ask(*query, "--at", INSIDE), u(*INSIDE.T), limit)
    assert_honest(dtn.ask(*query, "--flux", "--at", "0.3,0"), -np.sin(0.6), 100 * limit)
    assert len(dtn.ask("operator", "list")["operators"]) == 1


def test_rbf_with_mixed_conditions(dtn):
    conditions = ["--neumann", "0.5,0:-sin(2*x)", "--robin", f"0,0.5:3:3*({U}) - 2*exp(y)"]
    conditions += ["--dirichlet", f"1,0.5:x > 0 ? {U} : 0", "--dirichlet", f"0.5,1:{U}"]
    answer = dtn.ask(
        "poisson", SQUARE, "--f", F, *RBF, *conditions, "--iterations", 30, "--at", INSIDE
    )
    assert_honest(answer, u(*INSIDE.T), 1e-5)


def test_a_pure_neumann_solution_has_mean_zero_on_the_boundary(dtn):
    answer = dtn.ask(
        "poisson", DISK, "--f", 4, *RBF, "--neumann", "1,0:2", "--iterations", 20, "--at", INSIDE
    )
    assert_honest(answer, (INSIDE**2).sum(axis=1) - 1, 1e-5)


def test_a_network_that_misses_the_tolerance_says_so(dtn):
    query = ["poisson", L_SHAPE, "--f", 1, "--g", 0, "--at", "0.9,0.9"]
    weak = [*query, *RBF, "--neurons", 16]
    assert "misses its tolerance" in dtn.attempt(*weak).stderr
    assert_honest(dtn.ask(*weak), dtn.values(*query), 0.1)
    assert "short of the tolerance 1e-05" in dtn.error(*weak, "--tol", 1e-5)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--f", "sqrt(x - 0.5)", "--g", 0], "is NaN at ("),
        (["--f", "sqrt(x - 0.5)", "--g", 0, *RBF], "is NaN at ("),
        (
            ["--f-values", [[x / 20, y / 10, 1] for x in range(10) for y in range(10)], "--g", 0],
            "uncovered",
        ),
        (
            ["--f-values", [[x / 4, y / 4, "nan"] for x in range(5) for y in range(5)], "--g", 0],
            "sample 1 at (0, 0) is NaN",
        ),
        (
            [
                "--f",
                1,
                *RBF,
                *(w for p in ("0,.5", "1,.5", ".5,0", ".5,1") for w in ("--neumann", p + ":1")),
            ],
            "integrates to 4 over the boundary, but the source to 1",
        ),
        (["--f", 1, *RBF, "--neumann", "0,0.5:1"], "has no condition"),
        (["--f", 1, "--g", 0, *RBF, "--neumann", "0,0:1"], "is on a vertex"),
        (["--f", 1, "--g", 0, "--neurons", 9], "need the solver rbf"),
    ],
)
def test_bad_problems_leave_no_operator(dtn, options, words):
    assert words in dtn.error("poisson", SQUARE, "--at", "0.5,0.5", *options)
    assert dtn.ask("operator", "list") == {"operators": []}
