"""Poisson problems whose source jumps, or has a kink, across curves."""

from collections.abc import Callable

import numpy as np
import pytest
from green import Edge, Wave, arc, polygon, segment, solution
from service import DISK, L_SHAPE, assert_close_and_honest, rows

SQUARE = {"outer": {"polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}}
Random = np.random.Generator
# A condition, and the region where it holds.
Shape = tuple[str, list[Edge]]


def anywhere(random: Random, radius: float) -> complex:
    return radius * np.sqrt(random.uniform()) * np.exp(2j * np.pi * random.uniform())


def along(direction: complex, origin: complex = 0) -> str:
    return f"({direction.real}*(x - {origin.real}) + {direction.imag}*(y - {origin.imag}))"


def distance(center: complex) -> str:
    return f"hypot(x - {center.real}, y - {center.imag})"


def ellipse(random: Random) -> Shape:
    center, radius, ratio = anywhere(random, 0.4), anywhere(random, 0.6), random.uniform(0.05, 1)
    u, v = (along(1 / np.conj(axis), center) for axis in (radius, 1j * ratio * radius))
    return f"{u}^2 + {v}^2 < 1", [arc(center, radius, ratio=ratio)]


def triangle(random: Random) -> Shape:
    corners = [anywhere(random, 1) for _ in range(3)]
    if ((corners[2] - corners[0]) / (corners[1] - corners[0])).imag < 0:
        corners.reverse()
    sides = [along(1j * (corners[k] - corners[k - 1]), corners[k]) + " > 0" for k in range(3)]
    return " && ".join(sides), polygon(corners)


def rectangle(random: Random) -> Shape:
    center, half, ratio = anywhere(random, 0.4), anywhere(random, 0.4), 10 ** random.uniform(-3, 0)
    u, v = (along(1 / np.conj(axis), center) for axis in (half, 1j * ratio * half))
    corners = center + half * (np.array([1, -1, -1, 1]) + 1j * ratio * np.array([1, 1, -1, -1]))
    return f"max(abs({u}), abs({v})) <= 1", polygon(corners)


def ring(random: Random) -> Shape:
    center, inner = anywhere(random, 0.4), random.uniform(0.01, 0.5)
    outer = inner + 10 ** random.uniform(-3, -1)
    edges = [arc(center, outer), arc(center, inner, 2 * np.pi, 0)]
    return f"{inner} < {distance(center)} < {outer}", edges


def sector(random: Random) -> Shape:
    center, radius, half = anywhere(random, 0.4), random.uniform(0.1, 0.6), random.uniform(0.1, 3)
    first, last = center - radius * np.exp([-1j * half, 1j * half])
    edges = [segment(center, first), arc(center, -radius, -half, half), segment(last, center)]
    angle = f"atan2(y - {center.imag}, x - {center.real})"
    return f"{distance(center)} < {radius} && abs({angle}) > {np.pi - half}", edges


def disk_by_the_rim(random: Random) -> Shape:
    radius, gap = 10 ** random.uniform(-2, -0.2), 10 ** random.uniform(-9, -1)
    center = (1 - radius - gap) * np.exp(2j * np.pi * random.uniform())
    return f"1 + floor(({radius} - {distance(center)}) / 2)", [arc(center, radius)]


def cap(normal: complex, offset: float) -> list[Edge]:
    half = np.arccos(offset)
    return [arc(0, normal, -half, half), segment(*(normal * np.exp([1j * half, -1j * half])))]


def half_plane(random: Random) -> Shape:
    normal, offset = np.exp(2j * np.pi * random.uniform()), random.uniform(-0.9, 0.9)
    return f"(1 + sign({along(normal)} - {offset})) / 2", cap(normal, offset)


def hard_points(random: Random, edges: list[Edge]) -> np.ndarray:
    """At the edges' ends, on them, right beside them, and anywhere."""
    on = np.concatenate([edge(np.array([0, random.uniform()]))[0] for edge in edges])
    beside = [z + anywhere(random, 10 ** random.uniform(-15, -2)) for z in on]
    points = np.r_[on, beside, [anywhere(random, 1) for _ in range(8)]]
    return points[abs(points) < 1 - 1e-9]


def assert_solves(dtn, domain: dict, f: str, points: np.ndarray, truth: np.ndarray) -> None:
    answer = dtn.ask("poisson", domain, "--f", f, "--g", 0, "--at", rows(points), "--gradient")
    assert_close_and_honest(answer, truth[0], 1e-8)
    slopes = {
        "values": [answer["gradient_x"], answer["gradient_y"]],
        "error_estimate": [answer[f"gradient_{axis}_error_estimate"] for axis in "xy"],
    }
    assert_close_and_honest(slopes, truth[1:], 1e-6)


def disk_solution(center: complex, radius: float, z: np.ndarray) -> np.ndarray:
    """For f = 2 / radius² in a disk: a point charge's field, and a paraboloid within."""
    offset, image = z - center, 1 - np.conj(center) * z
    far = np.maximum(abs(offset), radius)
    value = np.log(far / abs(image)) + (abs(offset / far) ** 2 - 1) / 2
    slope = offset / far**2 + center / np.conj(image)
    return np.array([value, slope.real, slope.imag])


@pytest.mark.parametrize(("center", "radius"), [(0, 0.5), (0.5, 0.5), (0.3 - 0.6j, 1e-5)])
def test_a_disk(dtn, center, radius):
    points = np.r_[0, center, hard_points(np.random.default_rng(0), [arc(center, radius)])]
    f = f"((x - {center.real})^2 + (y - {center.imag})^2 < {radius}^2) * 2 / {radius}^2"
    assert_solves(dtn, DISK, f, points, disk_solution(center, radius, points))


@pytest.mark.parametrize(
    ("f", "disks"),
    [
        ("(hypot(x - 0.3, y) < 0.3) - (hypot(x + 0.3, y) < 0.3)", [(0.3, 0.3, 1), (-0.3, 0.3, -1)]),
        ("3 * (hypot(x, y) < 0.5) + (x^2 + y^2 >= 0.25)", [(0, 0.5, 2), (0, 1, 1)]),
        ("ceil(9.5 - 10 * (x^2 + y^2))", [(0, np.sqrt(0.05 + k / 10), 1) for k in range(10)]),
    ],
    ids=["touching", "coinciding", "stairs"],
)
def test_several_circles(dtn, f, disks):
    points = hard_points(np.random.default_rng(0), [arc(c, -r) for c, r, _ in disks])
    truth = sum(height * r**2 / 2 * disk_solution(c, r, points) for c, r, height in disks)
    assert_solves(dtn, DISK, f, points, truth)


SHAPES = [ellipse, triangle, rectangle, ring, sector, disk_by_the_rim, half_plane]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shape", SHAPES)
def test_random_regions_that_overlap(dtn, shape: Callable[[Random], Shape], seed):
    random = np.random.default_rng([seed, SHAPES.index(shape)])
    shapes = [shape(random), SHAPES[random.integers(5)](random)]
    waves = [Wave(anywhere(random, 3) + 2, random.uniform(0, 7)) for _ in shapes]
    f = f"({shapes[0][0]}) * {waves[0]} + ({shapes[1][0]} ? {waves[1]} : 0)"
    points = hard_points(random, shapes[0][1] + shapes[1][1])
    truth = sum(solution(e, wave, points) for (_, e), wave in zip(shapes, waves, strict=True))
    assert_solves(dtn, DISK, f, points, truth)


def test_a_kink_that_meets_the_boundary(dtn):
    wave = Wave(0.6 + 0.8j, -2)
    edges = cap(wave.k, 2 - np.pi / 2)
    points = hard_points(np.random.default_rng(0), edges)
    assert_solves(dtn, DISK, f"max(0, {wave})", points, solution(edges, wave, points))


def test_a_strip_across_a_square(dtn):
    points = np.array([0.2 + 0.5j, 0.45 + 0.01j, 0.3 + 0.98j, 0.9 + 0.3j, 0.45 + 1e-9 + 0.7j])
    x, y = points.real, points.imag
    # The solution that ignores y = 0 and y = 1, less the harmonic series that has its values there.
    k = np.pi * np.arange(1, 2000)[:, None]
    terms = 2 * (np.cos(0.45 * k) - np.cos(0.2 * k)) / k**3 / (1 + np.exp(-k))
    low, high = terms * np.exp(-k * y), terms * np.exp(k * (y - 1))
    ramps = np.maximum(0, np.subtract.outer([1, *x], [0.2, 0.45]))
    bowl, slope = ramps**2 @ [0.5, -0.5], ramps @ [1, -1]
    truth = [
        bowl[1:] - bowl[0] * x - ((low + high) * np.sin(k * x)).sum(axis=0),
        slope[1:] - bowl[0] - (k * (low + high) * np.cos(k * x)).sum(axis=0),
        (k * (low - high) * np.sin(k * x)).sum(axis=0),
    ]
    assert_solves(dtn, SQUARE, "0.2 < x < 0.45", points, np.array(truth))


def test_a_jump_that_runs_along_an_edge_from_a_corner(dtn):
    points = np.array([0.5 + 0.5j, 1 + 0.5j, 0.99 + 1.5j, 1.5 + 0.9j])
    ramp = np.maximum(0, 1 - points.real)
    f = "(x < 1) * (2 - (1 - x)^2) * sin(pi*y) - (pi^2 - 1) * max(0, 1 - x)^2 * sin(pi*y)"
    g = "(x < 1) * (1 - x)^2 * sin(pi*y)"
    answer = dtn.ask("poisson", L_SHAPE, "--f", f, "--g", g, "--at", rows(points))
    assert_close_and_honest(answer, ramp**2 * np.sin(np.pi * points.imag), 1e-8)


def test_flux_where_a_jump_meets_the_boundary(dtn):
    points = np.exp(1j * (np.arccos(0.3) + np.array([0, 1e-7, -1e-4, 0.02, 2])))
    _, slope_x, slope_y = solution(cap(1, 0.3), Wave(), points)
    answer = dtn.ask("poisson", DISK, "--f", "x > 0.3", "--g", 0, "--at", rows(points), "--flux")
    assert_close_and_honest(answer, slope_x * points.real + slope_y * points.imag, 1e-6)


def test_too_many_curves_are_refused(dtn):
    query = ["poisson", DISK, "--f", "sin(1 / (x^2 + y^2 + 1e-3)) > 0", "--g", 0, "--at", "0,0"]
    assert "source of case 1 cannot be resolved near" in dtn.error(*query)
