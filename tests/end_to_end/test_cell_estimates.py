"""The cell engine on random hard media, against identities and against the other engine.

Each trial yields a name, an error and its estimate. `--trials` sets how many of each kind are run.
"""

import hard_setups as draw
import numpy as np
import pytest
from hard_setups import pairs
from service import DISK
from sweeps import (
    THROUGH,
    against,
    assert_honest,
    between,
    dual_setups,
    inclusions,
    mesh,
    reciprocal,
)

from dtn import Medium, Protocol


def engines(client, random):
    body = draw.outline(random)
    curves = draw.shapes(random, body, thinnest=1 / 100, narrowest=5e-3)
    count = random.integers(2, 9)
    marks = draw.marks(random, body, 2 * count)
    setup = client.setup(
        {
            "outer": body.json(),
            "electrodes": draw.electrodes(body, marks[::2], marks[1::2]),
            "contact_impedance": random.choice([0, draw.log_uniform(random, 1e-5, 1)]),
            "inclusions": inclusions(curves, [draw.conductivity(random) for _ in curves]),
        }
    )
    protocol = Protocol.matrices(np.eye(count) - np.roll(np.eye(count), 1, axis=1))
    medium = Medium(model=random.choice(["complete", "complete", "gap"]))
    points = draw.probes(random, body, curves)
    cells = mesh(points, np.full(len(points), 0.03))
    for name, ask in {
        "voltage": lambda s: s.forward(protocol, medium),
        "potential": lambda s: s.potential(protocol, pairs(points), medium),
        "gradient": lambda s: s.potential(protocol, pairs(points), medium, gradient=True),
        "point sensitivity": lambda s: s.sensitivity(protocol, medium, points=pairs(points)),
        "cell sensitivity": lambda s: s.sensitivity(protocol, medium, mesh=cells),
    }.items():
        yield between(name, ask(setup.on("cells")), ask(setup.on("boundary")))


def overlapping_shapes(random, body, count):
    """Each has a vertex in the body."""
    shapes = [draw.shape(random, 1 / 30) for _ in range(count)]
    places = draw.probes(random, body, [], count) * random.uniform(0.2, 1, count)
    return [one.moved(at - one.vertices[0]) for one, at in zip(shapes, places, strict=True)]


def overlaps(client, random):
    """Keller's duality, for shapes that cross each other and the wall."""
    body = draw.outline(random)
    first, dual = dual_setups(client, random, body)
    curves = overlapping_shapes(random, body, random.integers(2, 6))
    sigmas = np.array([draw.log_uniform(random, 0.02, 50) for _ in curves])
    yield reciprocal(
        first.forward(THROUGH, Medium(inclusions=inclusions(curves, sigmas))),
        dual.forward(THROUGH, Medium(inclusions=inclusions(curves, 1 / sigmas))),
    )


def pixels(client, random):
    """The same for noise or blocks, real or complex."""
    first, dual = dual_setups(client, random, draw.outline(random))
    side = random.integers(3, 70)
    logarithms = random.normal(0, draw.log_uniform(random, 0.05, 0.8), (side, side))
    if random.random() < 0.3:
        logarithms = random.uniform(1, 5) * (logarithms > 1.5 * logarithms.std())
    values = np.exp(
        logarithms + 1j * random.uniform(0, 0.6, (side, side)) * (random.random() < 0.3)
    )
    yield reciprocal(
        first.forward(THROUGH, Medium(conductivity=values)),
        dual.forward(THROUGH, Medium(conductivity=1 / values)),
    )


def formulas(client, random):
    """The same for waves, narrow bumps, thin ridges and jumps."""
    first, dual = dual_setups(client, random, draw.outline(random))
    a, b = random.uniform(-0.4, 0.4, 2)
    width, height = draw.log_uniform(random, 3e-3, 0.3), draw.log_uniform(random, 0.3, 30)
    formula = [
        f"1.2 + sin({0.2 / width} * x + {a}) * cos({0.1 / width} * y)",
        f"1 + {height} * exp(-((x - {a})^2 + (y - {b})^2) / {width}^2)",
        f"1 + {height} * exp(-(x - {a} + {b} * y)^2 / {width}^2)",
        f"1 + {height} * ((x - {a})^2 + (y - {b})^2 < {width})",
    ][random.integers(4)]
    yield reciprocal(
        first.forward(THROUGH, Medium(conductivity=formula)),
        dual.forward(THROUGH, Medium(conductivity=f"1 / ({formula})")),
    )


def trigonometric(client, random):
    """In the conductivity r^p, the mode k grows as r^q, with q (q + p) = k^2."""
    power, modes = random.uniform(0.1, 3), random.integers(1, 17)
    answer = client.operator(DISK).trig_matrix(modes, conductivity=f"(x^2 + y^2)^{power / 2}")
    growth = np.sqrt(power**2 / 4 + np.arange(1, modes + 1) ** 2) - power / 2
    yield against("matrix", answer, np.diag(np.repeat(growth, 2)))


@pytest.mark.parametrize("trial", [engines, overlaps, pixels, formulas, trigonometric])
def test_no_error_is_over_ten_times_its_estimate(client, request, trial):
    assert_honest(client, trial, request.config.option.trials)


def test_every_overlapping_phantom_is_answered(client, request):
    tank = client.setup(
        DISK | {"electrodes": {"count": 16, "width": 0.1}, "contact_impedance": 0.01}
    )
    for seed in range(max(300, request.config.option.trials)):
        random = np.random.default_rng(seed)
        curves = overlapping_shapes(random, draw.ellipse(1, 1), random.integers(2, 7))
        sigmas = [draw.log_uniform(random, 0.01, 100) for _ in curves]
        answer = tank.forward(Protocol.scan(), Medium(inclusions=inclusions(curves, sigmas)))
        assert answer.error_estimate.max() < 3e-3 * abs(answer.values).max(), seed
