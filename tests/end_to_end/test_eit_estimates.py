"""EIT estimates on random hard setups, against identities and series that the solver does not use.

Each trial yields a name, an error and its estimate. `--trials` sets how many of each kind are run.
"""

import hard_setups as draw
import numpy as np
import pytest
from eccentric_disk import EccentricDisk
from hard_setups import pairs
from service import DISK
from sweeps import (
    CORNERS,
    THROUGH,
    against,
    assert_honest,
    dual_setups,
    inclusions,
    mesh,
    reciprocal,
)

from dtn import Medium, Protocol


def clearances(points, curves):
    return np.min([abs(one.heights(points)) for one in curves], axis=0)


def duality(client, random):
    """Keller: exchange the electrodes with the gaps between them, and invert every conductivity.

    Then the resistance is inverted, and the field is the first one's current turned by a right
    angle, times the new resistance.
    """
    body = draw.outline(random)
    curves = draw.shapes(random, body)
    sigmas = [draw.conductivity(random) for _ in curves]
    inverses = [1 / s if s else np.inf for s in sigmas]
    marks = draw.marks(random, body, 4)
    first, dual = (
        client.setup(
            {
                "outer": body.json(),
                "electrodes": draw.electrodes(body, ends[::2], ends[1::2]),
                "inclusions": inclusions(curves, conductivities),
            }
        )
        for ends, conductivities in ((marks, sigmas), (np.roll(marks, -1), inverses))
    )
    a, b = first.forward(THROUGH), dual.forward(THROUGH)
    yield reciprocal(a, b)

    points = draw.probes(random, body, curves)
    local = np.ones(len(points), complex)
    for curve, sigma in zip(curves, sigmas, strict=True):
        local[curve.heights(points) < 0] = sigma
    usable = np.isfinite(local) & (local != 0)
    points, gain = points[usable], b.values.item() * local[usable]
    doubt = b.error_estimate.item() / abs(b.values.item())

    def compare(name, one, other, factor):
        scaled = factor * one.values
        estimate = abs(factor) * one.error_estimate + other.error_estimate + 2 * doubt * abs(scaled)
        return name, scaled - other.values, estimate

    one, other = (s.potential(THROUGH, pairs(points), gradient=True) for s in (first, dual))
    turned = type(one)(one.values[..., ::-1] * [-1, 1], one.error_estimate[..., ::-1])
    yield compare("gradient", turned, other, gain[:, None])
    one, other = (s.sensitivity(THROUGH, points=pairs(points)) for s in (first, dual))
    yield compare("point sensitivity", one, other, gain**2)
    cells = mesh(points, 0.7 * clearances(points, [body, *curves]))
    one, other = (s.sensitivity(THROUGH, mesh=cells) for s in (first, dual))
    yield compare("cell sensitivity", one, other, gain**2)


def traced(client, random):
    """Keller's theorem again, for a polygon of many corners, from the mildest to spikes."""
    count = int(draw.log_uniform(random, 5, 80))
    angles = 2 * np.pi * (np.arange(count) + random.uniform(-0.45, 0.45, count)) / count
    roughness = draw.log_uniform(random, 0.01, 2) / count
    z = (1 + roughness * random.uniform(-1, 1, count)) * np.exp(1j * angles)
    z = z.real + 1j * draw.log_uniform(random, 0.1, 1) * z.imag
    z *= random.uniform(0.4, 0.95) * draw.direction(random) / abs(z).max()
    sigma = draw.conductivity(random)
    setups = dual_setups(client, random, draw.ellipse(1, 1))
    media = [
        Medium(inclusions=[{"polygon": pairs(z), "conductivity": one}])
        for one in (sigma, 1 / sigma if sigma else np.inf)
    ]
    a, b = (s.on("boundary").forward(THROUGH, m) for s, m in zip(setups, media, strict=True))
    yield reciprocal(a, b)


def holes(client, random):
    """An insulator is a layer of charge, and a hole is part of the boundary that is fitted."""
    body = draw.outline(random)
    curves = draw.shapes(random, body, thinnest=1 / 30, narrowest=1e-2)[:2]
    count = random.integers(2, 7)
    marks = draw.marks(random, body, 2 * count)
    common = {
        "outer": body.json(),
        "electrodes": draw.electrodes(body, marks[::2], marks[1::2]),
        "contact_impedance": random.choice([0, draw.log_uniform(random, 1e-5, 1)]),
    }
    both = [
        client.setup(common | {"inclusions": inclusions(curves, [0] * len(curves))}),
        client.setup(common | {"holes": [one.json() for one in curves]}),
    ]
    protocol = Protocol.matrices(np.eye(count) - np.roll(np.eye(count), 1, axis=1))
    medium = Medium(model=random.choice(["complete", "complete", "gap"]))
    points = draw.probes(random, body, curves)
    points = points[np.min([one.heights(points) for one in curves], axis=0) > 0]
    cells = mesh(points, np.min([one.heights(points) for one in curves], axis=0) * 0.9)
    for name, ask in {
        "voltage": lambda s: s.forward(protocol, medium),
        "potential": lambda s: s.potential(protocol, pairs(points), medium),
        "gradient": lambda s: s.potential(protocol, pairs(points), medium, gradient=True),
        "point sensitivity": lambda s: s.sensitivity(protocol, medium, points=pairs(points)),
        "cell sensitivity": lambda s: s.sensitivity(protocol, medium, mesh=cells),
    }.items():
        one, other = map(ask, both)
        yield name, one.values - other.values, one.error_estimate + other.error_estimate


def eccentric_disk(random):
    radius = random.uniform(0.05, 0.9)
    center = (1 - radius) * (1 - draw.log_uniform(random, 5e-3, 1)) * draw.direction(random)
    sigma = draw.conductivity(random)
    return EccentricDisk(center, radius, sigma), draw.ellipse(radius, radius).moved(center), sigma


def series(client, random):
    """Point electrodes, two of which are driven and two measured."""
    exact, curve, sigma = eccentric_disk(random)
    count = random.choice([5, 16, 32])
    chosen = random.permutation(count)[:4]
    a, b, m, n = np.exp(2j * np.pi * chosen / count)
    tank = client.setup(DISK | {"electrodes": {"count": count, "width": 0}})
    protocol, medium = (
        Protocol.quadruples([chosen]),
        Medium(inclusions=inclusions([curve], [sigma])),
    )
    voltages = exact.potential(np.array([m, n]), a, b)
    yield against("voltage", tank.forward(protocol, medium), voltages[0] - voltages[1])

    body = draw.ellipse(1, 1)
    points = draw.probes(random, body, [curve])
    answer = tank.potential(protocol, pairs(points), medium)
    error, estimate = answer.values[0] - exact.potential(points, a, b), answer.error_estimate[0]
    yield "potential", np.diff(error), estimate[1:] + estimate[:-1]
    answer = tank.potential(protocol, pairs(points), medium, gradient=True)
    yield against("gradient", answer, exact.gradient(points, a, b))

    def density(z):
        return -(exact.gradient(z, a, b) * exact.gradient(z, m, n)).sum(axis=-1)

    answer = tank.sensitivity(protocol, medium, points=pairs(points))
    yield against("point sensitivity", answer, density(points))
    radii = 0.5 * clearances(points[:6], [body, curve])
    nodes, weights = triangle_rule()
    truth = [r**2 * weights @ density(z + r * nodes) for z, r in zip(points, radii, strict=False)]
    answer = tank.sensitivity(protocol, medium, mesh=mesh(points[:6], radii))
    yield against("cell sensitivity", answer, np.array(truth))


def triangle_rule():
    """Gauss nodes and weights on CORNERS, by collapsing a side of the square."""
    t, w = np.polynomial.legendre.leggauss(12)
    u, v = np.meshgrid((t + 1) / 2, (t + 1) / 2)
    nodes = CORNERS[0] + u * (CORNERS[1] - CORNERS[0] + v * (CORNERS[2] - CORNERS[1]))
    return nodes.ravel(), (u * np.outer(w, w)).ravel() * 3 * np.sqrt(3) / 8


def trigonometric(client, random):
    exact, curve, sigma = eccentric_disk(random)
    modes = random.integers(1, 33)
    answer = client.operator(DISK).trig_matrix(modes, inclusions=inclusions([curve], [sigma]))
    yield against("matrix", answer, exact.trigonometric_matrix(modes))


@pytest.mark.parametrize("trial", [duality, traced, holes, series, trigonometric])
def test_no_error_is_over_ten_times_its_estimate(client, request, trial):
    assert_honest(client, trial, request.config.option.trials)
