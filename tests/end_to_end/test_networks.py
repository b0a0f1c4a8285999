"""The networks on fixed nodes."""

import numpy as np
import pytest
from service import DISK, case

HEXAGON = case("network_hexagon_89")
NODES, FLUX = np.array(HEXAGON["nodes"])[:, :2], np.array(HEXAGON["nodes"])[:, 2]
DIRECT = ["--method", "least-squares"]
ADAM = ["--method", "adam"]


def ask(dtn, query, *words, nodes=NODES):
    return dtn.ask(query, HEXAGON["domain"], "--nodes", nodes, *words)


def error_of(answer, truth):
    """The largest error, once each estimate is seen to be honest and the largest to be sharp."""
    error = abs(np.array(answer["values"]) - truth)
    assert (error <= np.array(answer["error_estimate"]) + 1e-9).all()
    assert np.max(answer["error_estimate"]) <= 2 * error.max() + 1e-7
    return error.max()


def exact(x, y):
    return (x - 1) ** 2 - (y + 3) ** 2


@pytest.mark.parametrize(
    ("options", "limit"),
    [(DIRECT, 1e-4), ([*DIRECT, "--rank", 21], 1e-2), (ADAM, 1.41), ([*ADAM, "--rank", 21], 1.41)],
)
def test_flux_of_the_papers_function(dtn, options, limit):
    assert error_of(ask(dtn, "flux", "--g", HEXAGON["g"], *options), FLUX) < limit


def test_uneven_nodes_keep_their_order(dtn):
    kept = np.random.default_rng(0).permutation(89)[:65]
    answer = ask(dtn, "flux", "--values", exact(*NODES[kept].T), *DIRECT, nodes=NODES[kept])
    assert abs(answer["values"] - FLUX[kept]).max() < 1e-2


def test_other_outputs(dtn):
    points = np.array([[1, 1], [3.5, 0.5], [2.4, 1.5]])
    inside = ask(dtn, "interior", "--g", HEXAGON["g"], "--at", points, *DIRECT)
    assert error_of(inside, exact(*points.T)) < 1e-5
    between = ask(dtn, "flux", "--g", HEXAGON["g"], "--at", "1,0", "--at", "4,1", *DIRECT)
    assert error_of(between, [6, 6]) < 1e-4
    grid = ask(dtn, "interior", "--g", "x", "--grid", 4, *DIRECT)
    assert grid["values"][2] == pytest.approx([0.5, 1.5, 2.5, 3.5], abs=1e-5)


def test_a_ring(dtn):
    ring = {**DISK, "holes": [{"circle": {"center": [0, 0], "radius": 0.3}}]}
    answer = dtn.ask("flux", ring, "--nodes", 100, "--g", "ln(x^2 + y^2) / 2", *DIRECT)
    assert (
        error_of(answer, np.where(np.hypot(*np.array(answer["points"]).T) > 0.5, 1, -1 / 0.3))
        < 1e-3
    )


@pytest.mark.parametrize("more", ["", "--rank", "--at"])
def test_the_second_approach_gives_the_difference_quotient(dtn, more):
    even = ask(dtn, "nodes", nodes=89)
    nodes, normals = np.array(even["nodes"]), np.array(even["normals"])
    options = {"": [], "--rank": ["--rank", 40], "--at": ["--at", nodes]}[more]
    answer = ask(dtn, "flux", "--g", HEXAGON["g"], "--depth", 0.15, *DIRECT, *options, nodes=89)
    quotient = (exact(*nodes.T) - exact(*(nodes - 0.15 * normals).T)) / 0.15
    np.testing.assert_allclose(answer["values"], quotient, atol=1e-3)
    assert max(answer["error_estimate"]) == pytest.approx(0.15, abs=1e-3)


def test_smoothing_helps_a_noisy_network(dtn):
    query = ["--g", HEXAGON["g"], *ADAM, "--constant-rate", "--epochs", 30]
    raw, smooth = (ask(dtn, "flux", *query, *more) for more in ([], ["--savgol", 9]))
    error_of(smooth, FLUX)
    assert np.linalg.norm(smooth["values"] - FLUX) < np.linalg.norm(raw["values"] - FLUX)


def test_factors_multiply_to_the_matrix(dtn):
    matrix = ask(dtn, "matrix", *DIRECT, "--rank", 21)["values"]
    factors = ask(dtn, "matrix", *DIRECT, "--rank", 21, "--factors")
    assert np.shape(factors["left"]) == (89, 21)
    np.testing.assert_allclose(np.array(factors["left"]) @ factors["right"], matrix, atol=1e-12)


def test_the_least_rank_for_a_tolerance(dtn):
    def report(*words):
        return ask(dtn, "train", *DIRECT, *words)["report"]["network"]

    loose, tight = (report("--rank-tol", tolerance) for tolerance in (1e-2, 1e-3))
    assert 1 < loose["rank"] < tight["rank"] < 89
    assert tight["relative_error"] <= 1e-3 < report("--rank", tight["rank"] - 1)["relative_error"]


def test_adam_keeps_its_curve_and_obeys_its_seed(dtn):
    def curve(seed):
        trained = ask(dtn, "train", *ADAM, "--epochs", 5, "--seed", seed)
        dtn.run("operator", "rm", trained["id"])
        return [epoch["validation"] for epoch in trained["report"]["network"]["curve"]]

    first = curve(1)
    assert len(first) == 5
    assert first[-1] < first[0]
    assert curve(1) == first != curve(2)


def test_the_rejected_variants_are_worse(dtn):
    def loss(*variant):
        return ask(dtn, "train", *ADAM, "--epochs", 20, *variant)["report"]["network"]["loss"][
            "validation"
        ]

    dense = loss()
    assert loss("--dropout", 0.2) > dense
    assert loss("--local-layers", 3, "--kernel-size", 4) > dense


def test_rough_data_on_few_nodes_have_a_large_estimate(dtn):
    query = ["--g", "abs(x - 1.3) * y"]
    truth = ask(dtn, "flux", *query, nodes=20)["values"]
    answer = ask(dtn, "flux", *query, *DIRECT, nodes=20)
    assert (abs(np.subtract(answer["values"], truth)) <= answer["error_estimate"]).all()
    assert max(answer["error_estimate"]) > 0.5


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (
            [*DIRECT, "--nodes", [[1, 0], [2, 0], [2, 0.1]]],
            "node 3 at (2, 0.1) is off the boundary",
        ),
        ([*DIRECT, "--nodes", [[1, 0], [2, 0], [1, 0]]], "node 3 repeats node 1"),
        ([*DIRECT, "--nodes", 20, "--rank", 21], "the rank is 21"),
        ([*DIRECT, "--depth", 3], "leaves the domain at"),
        ([*DIRECT, "--epochs", 3], "for the method adam alone"),
        ([*DIRECT, "--nodes", 20, "--rank-tol", 1e-12], "no rank meets"),
        ([*ADAM, "--nodes", 20, "--learning-rate", 1000], "diverged"),
        (["--rank", 5], "need the method least-squares or adam"),
    ],
)
def test_bad_options_leave_no_operator(dtn, options, words):
    assert words in dtn.error("flux", HEXAGON["domain"], "--g", "x", *options)
    assert dtn.ask("operator", "list") == {"operators": []}
