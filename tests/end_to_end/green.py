"""Solutions in the unit disk, with u = 0 on its rim, for sources that fill a region within it.

Points are complex numbers. A region is a list of edges, counter-clockwise, and an edge maps t in
[0, 1] to a point and its velocity.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Edge = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
NODES, WEIGHTS = np.polynomial.legendre.leggauss(12)


def segment(a: complex, b: complex) -> Edge:
    return lambda t: (a + (b - a) * t, (b - a) + 0 * t)


def polygon(corners: Sequence[complex]) -> list[Edge]:
    return [segment(a, b) for a, b in itertools.pairwise([*corners, corners[0]])]


def arc(
    center: complex, radius: complex, first: float = 0, last: float = 2 * np.pi, ratio: float = 1
) -> Edge:
    """Of an ellipse, whose other radius is `ratio` times as long."""

    def edge(t: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        angle = first + (last - first) * t
        cos, sin = np.cos(angle), np.sin(angle)
        velocity = radius * (last - first) * (1j * ratio * cos - sin)
        return center + radius * (cos + 1j * ratio * sin), velocity

    return edge


def graded_rule(edge: Edge, z: complex) -> tuple[np.ndarray, np.ndarray]:
    """The points and the steps dw of a rule that crowds towards z, and towards the edge's ends."""
    t, reach = 0.5, 0.5
    while reach > 1e-15:
        tried = np.clip(t + reach * np.linspace(-0.995, 0.995, 200), 0, 1)
        t, reach = tried[abs(edge(tried)[0] - z).argmin()], reach / 50
    steps = np.outer([-1, 1], 0.5 ** np.arange(45)).ravel()
    ends = np.unique(
        np.r_[np.linspace(0, 1, 65), np.add.outer([0, t, 1], steps).ravel()].clip(0, 1)
    )
    halves = np.diff(ends)[:, None] / 2
    points, velocities = edge((ends[:-1, None] + halves * (NODES + 1)).ravel())
    apart = points != z
    return points[apart], (velocities * (halves * WEIGHTS).ravel())[apart]


@dataclass
class Wave:
    """The source cos(k · (x, y) + phase), or 1 if k is 0."""

    k: complex = 0
    phase: float = 0

    def __str__(self) -> str:
        return f"cos({self.k.real}*x + {self.k.imag}*y + {self.phase})" if self.k else "1"

    def lifted(self, w: np.ndarray | complex) -> tuple[np.ndarray, np.ndarray]:
        """A function with this Laplacian, and its gradient."""
        w = np.asarray(w)
        if not self.k:
            return abs(w) ** 2 / 4, w / 2
        angle = (np.conj(self.k) * w).real + self.phase
        return -np.cos(angle) / abs(self.k) ** 2, np.sin(angle) / np.conj(self.k)


def free_space(region: Sequence[Edge], wave: Wave, z: complex) -> tuple[float, complex, float]:
    """The Newtonian potential at z, its gradient, and the mass over 2π."""
    w, dw = np.concatenate([graded_rule(edge, z) for edge in region], axis=1)
    (p, slope), (p0, slope0) = wave.lifted(w), wave.lifted(z if abs(z) < 2 else 0)
    outflow = (np.conj(slope) * dw).imag / (2 * np.pi)
    turn = dw / (w - z) / (2j * np.pi)
    value = outflow @ np.log(abs(w - z)) - (p - p0) @ turn.real
    return value, (slope0 - slope) @ np.conj(turn), outflow.sum()


def solution(region: Sequence[Edge], wave: Wave, points: np.ndarray) -> np.ndarray:
    """Rows of u and of its slopes along x and y, by Kelvin's reflection. No point may be 0."""
    rows = []
    for z in points:
        value, slope, mass = free_space(region, wave, z)
        image, image_slope, _ = free_space(region, wave, 1 / np.conj(z))
        slope += np.conj(image_slope / z**2) - mass / np.conj(z)
        rows.append([value - image - mass * np.log(abs(z)), slope.real, slope.imag])
    return np.transpose(rows)
