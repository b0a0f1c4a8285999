"""An independent Laplace solver: a double layer on Gauss panels. Points are complex numbers."""

import numpy as np

NODES, WEIGHTS = np.polynomial.legendre.leggauss(12)


def _rule(breaks):
    half = np.diff(breaks)[:, None] / 2
    return (breaks[:-1, None] + half * (1 + NODES)).ravel(), (half * WEIGHTS).ravel()


def polygon(vertices, depth=13):
    """Points, their steps dz and their turning, on panels that shrink towards each vertex."""
    t, w = _rule(np.r_[0, 3.0 ** np.arange(-depth, 0) / 2, 1 / 3, 1 / 2])
    parts = []
    for a, b in zip(vertices, np.roll(vertices, -1), strict=True):
        parts += [(a + t * (b - a), w * (b - a), 0 * w), (b + t * (a - b), w * (b - a), 0 * w)]
    return [np.concatenate(p) for p in zip(*parts, strict=True)]


def fourier(terms, count=600):
    """The same for the curve that is the sum of c exp(ikt) over the items k: c."""
    t = 2 * np.pi * np.arange(count) / count
    z, dz, ddz = (
        sum((1j * k) ** n * c * np.exp(1j * k * t) for k, c in terms.items()) for n in range(3)
    )
    return z, dz * t[1], (ddz / dz).imag * t[1]


def solve(loops, hole_centers, g, points):
    """Values and gradients. The outline runs counter-clockwise, and then the holes clockwise."""
    z, dz, turning = (np.concatenate(p) for p in zip(*loops, strict=True))
    layer = (dz / (z - z[:, None] + np.eye(len(z)))).imag / (2 * np.pi)
    np.fill_diagonal(layer, 0.5 + turning / (4 * np.pi))
    owner = np.concatenate([np.full(len(loop[0]), i) for i, loop in enumerate(loops)])
    charges = [(center, abs(dz) * (owner == i)) for i, center in enumerate(hole_centers, 1)]
    for center, weights in charges:
        layer += np.outer(np.log(abs(z - center)), weights)
    scale = np.sqrt(abs(dz))
    density = np.linalg.solve(scale[:, None] * layer / scale, scale * g(z.real, z.imag)) / scale
    gap = z - points[:, None]
    values = (dz / gap).imag @ density / (2 * np.pi)
    slope = (dz / gap**2) @ density / (2j * np.pi)
    for center, weights in charges:
        values += np.log(abs(points - center)) * (weights @ density)
        slope += weights @ density / (points - center)
    return values, slope.conj()
