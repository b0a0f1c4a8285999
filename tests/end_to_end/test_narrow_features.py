"""Data that fall between the points of any even scan, against Green's function on a disk."""

import json

import numpy as np
import pytest
from service import DISK, L_SHAPE, assert_close_and_honest, rows

# Each is an expression in T, and the same function. All vanish for |T| > 16.
PROFILES = [
    ("(-1 < T < 1)", lambda t: 1.0 * (abs(t) < 1)),
    ("exp(-T^2)", lambda t: np.exp(-t * t)),
    ("max(0, 1 - abs(T))", lambda t: np.maximum(0, 1 - abs(t))),
    ("(tanh(2*T + 2) - tanh(2*T - 2))", lambda t: np.tanh(2 * t + 2) - np.tanh(2 * t - 2)),
    ("(abs(T) < 1 ? cos(pi*T/2)^2 : 0)", lambda t: (abs(t) < 1) * np.cos(np.pi * t / 2) ** 2),
]
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(20)
T = np.add.outer(np.arange(-16, 16), (_NODES + 1) / 2).ravel()
DT = np.tile(_WEIGHTS / 2, 32)


def poisson_integral(profile, angle, width, points):
    """For the data profile((θ - angle) / width)."""
    distances = abs(np.subtract.outer(points, np.exp(1j * (angle + width * T))))
    return (1 - abs(points) ** 2) * (distances**-2 @ (profile(T) * DT)) * width / (2 * np.pi)


def assert_honest(answer, truth):
    error = abs(np.array(answer["values"]) - truth)
    assert (error <= 2 * np.array(answer["error_estimate"]) + 1e-12).all()


def assert_honest_or_refused(dtn, query, truth):
    done = dtn.attempt(*query, "--json")
    if done.returncode == 0:
        assert_honest(json.loads(done.stdout), truth)
    else:
        assert "cannot be resolved near" in done.stderr


@pytest.mark.parametrize("seed", range(10))
def test_boundary_data_are_resolved(dtn, seed):
    random = np.random.default_rng(seed)
    text, profile = PROFILES[seed % len(PROFILES)]
    angle, width = random.uniform(-3, 3), 10 ** random.uniform(-6, -3)
    g = "x*y + " + text.replace("T", f"((atan2(y, x) - {angle}) / {width})")
    points = np.exp(1j * angle) * np.array([0, 0.5j, 0.99, 1 - 3 * width])
    truth = points.real * points.imag + poisson_integral(profile, angle, width, points)
    answer = dtn.ask("interior", DISK, "--g", g, "--at", rows(points))
    assert_close_and_honest(answer, truth, 1e-6, 1e-10)


def test_a_spike_in_a_corner_is_no_jump_at_the_vertex(dtn):
    # The map z² opens the corner into a half plane. The far sides change this by about 1e-16.
    answer = dtn.ask("interior", L_SHAPE, "--g", "(y < 1e-13) * (x < 1e-6)", "--at", "1e-6,1e-6")
    assert_close_and_honest(answer, [np.arctan(0.5) / np.pi], 1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_sources_are_resolved_or_refused(dtn, seed):
    random = np.random.default_rng(seed)
    text, profile = PROFILES[seed]
    x, y = random.uniform(-0.6, 0.6, 2)
    width = 10 ** random.uniform(-6, -3)
    f = "4 + " + text.replace("T", f"(hypot(x - {x}, y - {y}) / {width})") + f" / {width}^2"
    charge = (profile(T) * abs(T) * DT).sum() / 2
    query = ["poisson", DISK, "--f", f, "--g", 1, "--at", "0,0"]
    assert_honest_or_refused(dtn, query, charge * np.log(np.hypot(x, y)))


def test_a_thin_ring_of_source(dtn):
    f = "1e6 * (0.5 < hypot(x, y) < 0.500001)"
    answer = dtn.ask("poisson", DISK, "--f", f, "--g", 0, "--at", "0,0")
    assert_close_and_honest(answer, [0.5000005 * np.log(0.5000005)], 1e-8)


@pytest.mark.parametrize("f", ["4 * (x^2 + y^2 <= 1)", "4 * (x < 0.2) + 4 * (x >= 0.2)"])
def test_a_branch_that_changes_nothing_is_no_feature(dtn, f):
    assert_close_and_honest(dtn.ask("poisson", DISK, "--f", f, "--g", 0, "--at", "0,0"), [-1], 1e-8)


@pytest.mark.parametrize(
    ("f", "g", "truth"),
    [
        ("(hypot(x - 0.5, y) < 1e-4) * 2e8", "0", np.log(0.5)),
        ("0", "(abs(atan2(y, x) - 1) < 1e-5) * pi * 1e5", 1),
    ],
)
def test_an_rbf_network_admits_what_it_missed(dtn, f, g, truth):
    small = ["--solver", "rbf", "--neurons", 16, "--iterations", 3]
    assert_honest(dtn.ask("poisson", DISK, "--f", f, "--g", g, *small, "--at", "0,0"), truth)


def on_the_circle(count, function):
    angles = np.linspace(-np.pi, np.pi, count, endpoint=False)
    return np.c_[np.cos(angles), np.sin(angles), function(angles)]


@pytest.mark.parametrize("query", [["interior"], ["poisson", "--f", 0]])
def test_lively_samples_get_a_finer_operator(dtn, query):
    samples = on_the_circle(20_000, lambda angle: np.cos(100 * angle))
    points = np.array([0.999, 0.99j, -0.7 + 0.7j])
    answer = dtn.ask(*query, DISK, "--values", samples, "--at", rows(points))
    assert_close_and_honest(answer, (points**100).real, 1e-8)


def test_a_narrow_bump_in_dense_samples_is_resolved(dtn):
    profile = PROFILES[1][1]
    samples = on_the_circle(50_000, lambda angle: profile((angle - 0.7) / 1e-3))
    points = np.exp(0.7j) * np.array([0, 0.998])
    answer = dtn.ask("interior", DISK, "--values", samples, "--at", rows(points))
    assert_close_and_honest(answer, poisson_integral(profile, 0.7, 1e-3, points), 1e-7)


def test_noisy_samples_need_no_finer_operator(dtn):
    noise = np.random.default_rng(0).normal(0, 1e-3, 20_000)
    samples = on_the_circle(noise.size, lambda angle: np.cos(angle) + noise)
    query = ["interior", DISK, "--values", samples, "--at", "0.5,0"]
    assert_close_and_honest(dtn.ask(*query), [0.5], 1e-3)
    assert len(dtn.ask("operator", "list")["operators"]) == 1
    assert "smooth them if they are dense" in dtn.error(*query, "--tol", 1e-6)


def test_every_sample_of_a_source_counts(dtn):
    x, y = np.mgrid[-1:1:200j, -1:1:200j].reshape(2, -1)
    f = np.exp(-((x - 0.3) ** 2 + (y - 0.4) ** 2) / 0.02**2) * 2 / 0.02**2
    answer = dtn.ask("poisson", DISK, "--f-values", np.c_[x, y, f], "--g", 0, "--at", "0,0")
    assert_honest(answer, np.log(0.5))
