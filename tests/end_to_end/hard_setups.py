"""Random bodies, electrodes and inclusions of the kinds that are hard to solve.

Points are complex numbers.
"""

from dataclasses import dataclass

import numpy as np

CIRCLE = np.exp(2j * np.pi * np.arange(360) / 360)


def pairs(points):
    return np.stack([np.real(points), np.imag(points)], axis=-1).tolist()


def log_uniform(random, low, high):
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def direction(random):
    return np.exp(2j * np.pi * random.random())


@dataclass
class Curve:
    """A polygon, or with `axes` the ellipse that its vertices trace. Counter-clockwise."""

    vertices: np.ndarray
    axes: tuple | None = None

    @property
    def sides(self):
        return np.roll(self.vertices, -1) - self.vertices

    @property
    def corners(self):
        """Their arc lengths."""
        return [] if self.axes else np.cumsum(abs(self.sides)) - abs(self.sides)

    @property
    def length(self):
        return 2 * np.pi * self.axes[0] if self.axes else abs(self.sides).sum()

    def at(self, s):
        """Of the ellipses, only circles have this and a length."""
        if self.axes:
            return self.vertices.mean() + self.axes[0] * np.exp(1j * s / self.axes[0])
        return np.interp(s, self.corners, self.vertices, period=self.length)

    def heights(self, points):
        """The distance from each point, negative inside."""
        offsets = np.asarray(points)[:, None] - self.vertices
        along = (offsets / self.sides).real.clip(0, 1)
        inside = np.angle(np.roll(offsets, -1, axis=1) / offsets).sum(axis=1) > np.pi
        return abs(offsets - along * self.sides).min(axis=1) * np.where(inside, -1, 1)

    def samples(self):
        shares = np.linspace(0, 1, max(1, 360 // len(self.vertices)), endpoint=False)
        return (self.vertices[:, None] + shares * self.sides[:, None]).ravel()

    def moved(self, by):
        return Curve(self.vertices + by, self.axes)

    def json(self):
        if not self.axes:
            return {"polygon": pairs(self.vertices)}
        center = self.vertices.mean()
        angle = np.angle(self.vertices[0] - center, deg=True)
        return {
            "ellipse": {"center": pairs(center), "semi_axes": self.axes, "angle_degrees": angle}
        }


def ellipse(a, b, turn=1):
    return Curve(turn * (a * CIRCLE.real + 1j * b * CIRCLE.imag), (a, b))


def rectangle(a, b, turn=1):
    return Curve(turn * np.array([-a - 1j * b, a - 1j * b, a + 1j * b, -a + 1j * b]))


def polygon(random, radius):
    count = random.integers(3, 8)
    turns = (np.arange(count) + random.uniform(-0.22, 0.22, count)) / count + random.random()
    return Curve(radius * random.uniform(0.45, 1, count) * np.exp(2j * np.pi * turns))


def outline(random):
    kind = random.integers(4)
    if kind < 2:
        return ellipse(1, 1)
    return rectangle(1, random.uniform(0.4, 1)) if kind == 2 else polygon(random, 1.4)


def shape(random, thinnest):
    """`thinnest` is the least ratio of its width to its length."""
    size, turn = random.uniform(0.08, 0.5), direction(random)
    match random.integers(4):
        case 0:
            return ellipse(size, size)
        case 1:
            return ellipse(size, size * log_uniform(random, thinnest, 1), turn)
        case 2:
            return rectangle(size, size * log_uniform(random, 3 * thinnest, 1), turn)
    return polygon(random, size)


def gap(curve, body, others):
    """Negative if the curve leaves the body or meets another."""
    apart = [-body.heights(curve.samples()).max(), curve.heights(body.vertices).min()]
    for other in others:
        apart += [other.heights(curve.samples()).min(), curve.heights(other.vertices).min()]
    return min(apart)


def shapes(random, body, thinnest=1 / 300, narrowest=2e-3):
    """One to three. Every third is pushed until it nearly touches the wall or another."""
    placed, count = [], random.choice([1, 1, 2, 3])
    while len(placed) < count:
        curve = shape(random, thinnest).moved(random.random() * direction(random))
        if gap(curve, body, placed) < 0.03:
            count -= len(placed) > 0 and random.random() < 0.1
            continue
        wanted, heading = log_uniform(random, narrowest, 0.03), direction(random)
        for _ in range(12 * (random.random() < 1 / 3)):
            curve = curve.moved(heading * (gap(curve, body, placed) - wanted))
        placed.append(curve)
    return placed


def conductivity(random):
    size = log_uniform(random, 1e-3, 1e3)
    return [0, np.inf, size, size, size * np.exp(1j * random.uniform(0, 1.2))][random.integers(5)]


def marks(random, body, count):
    """Ascending arc lengths within one lap. Some are on a corner, beside one or beside the last."""
    while True:
        found = np.sort(random.uniform(0, body.length, count))
        for k in range(count):
            kind, nudge = random.integers(8), body.length * log_uniform(random, 2e-5, 1e-2)
            if kind == 0 and k > 0:
                found[k] = found[k - 1] + nudge
            elif kind < 4 and len(body.corners):
                found[k] = min(body.corners, key=lambda s, near=found[k]: abs(s - near))
                found[k] += (kind == 1) * random.choice([-1, 1]) * nudge
        if np.diff(found, append=found[0] + body.length).min() > 1.5e-5 * body.length:
            return found


def electrodes(body, begins, ends):
    widths = (np.asarray(ends) - begins) % body.length
    return [
        {"center": pairs(body.at(begin + width / 2)), "width": width}
        for begin, width in zip(begins, widths, strict=True)
    ]


def probes(random, body, curves, count=24):
    """Points inside the body. Two in three are close to the wall or to a curve."""
    found = []
    while len(found) < count:
        near = [body, *curves][random.integers(1 + len(curves))]
        point = random.choice(near.vertices if random.random() < 0.3 else near.samples())
        reach = random.random() if random.random() < 1 / 3 else log_uniform(random, 3e-4, 0.1)
        point += reach * direction(random)
        heights = [-body.heights([point])[0], *(abs(one.heights([point])[0]) for one in curves)]
        if min(heights) > 1e-4:
            found.append(point)
    return np.array(found)
