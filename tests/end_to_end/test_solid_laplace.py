"""Laplace's queries on solids, against separation of variables."""

import numpy as np
import pytest
from service import assert_close_and_honest
from solid_samples import BALL, obj, prism

CUBE = {"outer": {"polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}, "height": 1}
ELL = [[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]]
LEARNED = ("--method", "least-squares")


def in_ball(count, seed=0):
    random = np.random.default_rng(seed)
    points = random.normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True) * random.random((count, 1)) ** 0.2


def test_the_spectrum_of_the_ball(dtn):
    answer = dtn.ask("spectrum", BALL, "--count", 17)
    truth = np.floor(np.sqrt(np.arange(17)))
    assert abs(answer["values"] - truth)[:5].max() < 1e-3
    assert_close_and_honest(answer, truth, 3e-3)


def test_the_spectrum_of_a_cube(dtn):
    """x y z, from the centre, has the eigenvalue 2."""
    answer = dtn.ask("spectrum", CUBE, "--count", 10)
    values, estimates = np.array(answer["values"]), np.array(answer["error_estimate"])
    nearest = abs(values - 2).argmin()
    assert abs(values[nearest] - 2) <= 2 * estimates[nearest] + 1e-9 < 2e-2
    assert np.ptp(values[1:4]) <= 2 * estimates[1:4].max()


def test_data_that_are_not_harmonic(dtn):
    """On the sphere, z⁴ is 1/5 + 4/7 P₂ + 8/35 P₄."""
    points = in_ball(200)
    z, r2 = points[:, 2], (points**2).sum(axis=1)
    truth = 1 / 5 + 2 / 7 * (3 * z**2 - r2) + (35 * z**4 - 30 * z**2 * r2 + 3 * r2**2) / 35
    assert_close_and_honest(dtn.ask("interior", BALL, "--g=z^4", "--at", points), truth, 3e-3)
    tight = dtn.ask("interior", BALL, "--g=z^4", "--at", points, "--tol", 3e-4)
    assert_close_and_honest(tight, truth, 3e-4)
    z = np.array(dtn.ask("nodes", BALL)["nodes"])[:, 2]
    flux = 4 / 7 * (3 * z**2 - 1) + 4 * (35 * z**4 - 30 * z**2 + 3) / 35
    assert_close_and_honest(dtn.ask("flux", BALL, "--g=z^4"), flux, 3e-2)
    sampled = dtn.ask("interior", BALL, "--values", z**4, "--at", points)
    assert_close_and_honest(sampled, truth, 3e-3)


def test_data_that_jump(dtn):
    """One face of six is held at 1."""
    answer = dtn.ask("interior", CUBE, "--g=z > 0.999999", "--at", "0.5,0.5,0.5")
    assert_close_and_honest(answer, [1 / 6], 2e-2)


def test_a_narrow_peak_is_found(dtn):
    """The value at the centre is the mean over the sphere."""
    answer = dtn.ask("interior", BALL, "--g=max(0, z - 0.9996)", "--at", "0,0,0")
    assert abs(answer["values"][0] - 4e-4**2 / 4) <= 2 * answer["error_estimate"][0] < 3e-6
    assert answer["values"][0] > 0


@pytest.mark.parametrize("as_surface", [False, True])
def test_a_re_entrant_edge(dtn, tmp_path, as_surface):
    """The field of the plane's corner, which is singular along the edge."""
    (tmp_path / "ell.obj").write_bytes(obj(*prism(ELL)))
    body = tmp_path / "ell.obj" if as_surface else {"outer": {"polygon": ELL}, "height": 1}
    points = np.array([[0.9, 0.9, 0.5], [0.99, 1.01, 0.1], [1.5, 0.3, 0.9], [0.2, 1.7, 0.5]])
    way = (points[:, 0] - 1 + 1j * (points[:, 1] - 1)) / (-1 - 1j) * np.sqrt(2)
    g = "--g=hypot(x-1, y-1)^(2/3) * cos(2/3 * atan2(x-y, 2-x-y))"
    assert_close_and_honest(
        dtn.ask("interior", body, g, "--at", points), (way ** (2 / 3)).real, 3e-3
    )


def test_the_learned_matrix_of_the_ball(dtn):
    listed = dtn.ask("nodes", BALL, *LEARNED)
    x, y, z = np.array(listed["nodes"]).T
    assert sum(listed["weights"]) == pytest.approx(4 * np.pi, rel=1e-3)
    matrix = dtn.values("matrix", BALL, *LEARNED)
    wave, pole = np.exp(x + 1j * y), 1 / np.sqrt(x**2 + y**2 + (z - 2) ** 2)
    assert abs(matrix @ wave.real - ((x + 1j * y) * wave).real).max() < 1e-4
    assert abs(matrix @ pole - (2 * z - 1) * pole**3).max() < 1e-4
    assert abs(matrix).sum(axis=1).max() * np.sqrt(4 * np.pi / len(x)) < 100
    answer = dtn.ask("flux", BALL, "--g=exp(x) * cos(y)", *LEARNED)
    assert_close_and_honest(answer, ((x + 1j * y) * wave).real, 1e-4 * 3)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("interior", BALL, "--g=z", "--at", "0,0,2"), "outside the domain"),
        (("interior", BALL, "--g=1/z^0/(z>0)", "--at", "0,0,0"), "must be finite"),
        (("flux", CUBE, "--g=z", "--at", "1,1,0.5"), "on an edge"),
        (("flux", BALL, "--g=z", "--at", "0,0,0.5"), "off the boundary"),
        (("matrix", BALL), "least-squares"),
        (("poisson", BALL, "--f=1", "--g=0", "--at", "0,0,0"), "two-dimensional"),
        (("spectrum", BALL, "--count", 200), "the limit is 64"),
        (("interior", CUBE, "--g=z", "--at", "0.5,0.5,0.5", "--tol", 1e-12), "would fit"),
    ],
)
def test_refusals(dtn, words, cause):
    assert cause in dtn.error(*words)
