"""Solids on random hard cases, against the engines of the plane and against series.

Each trial yields a name, an error and its estimate. `--trials` sets how many of each kind are run.
"""

import hard_setups as draw
import numpy as np
import pytest
from hard_setups import pairs
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from scipy.special import eval_legendre
from solid_samples import obj, prism
from sweeps import against, assert_honest, between, inclusions

from dtn import Medium, Protocol


def neighbours(count):
    return Protocol.matrices(np.eye(count) - np.roll(np.eye(count), 1, axis=1))


def flat_and_extruded(random, body, **keys):
    """Two setups with the same voltages, since the electrodes have the prism's full height."""
    marks = np.zeros(2)
    while np.diff(marks, append=marks[0] + body.length).min() < 5e-3:
        marks = draw.marks(random, body, 2 * random.integers(2, 6))
    flat = {"outer": body.json(), "electrodes": draw.electrodes(body, marks[::2], marks[1::2])}
    height = draw.log_uniform(random, 0.15, 1)
    tall = [
        {**one, "center": [*one["center"], height / 2], "height": height}
        for one in flat["electrodes"]
    ]
    return flat | keys | {"thickness": height}, flat | keys | {"height": height, "electrodes": tall}


def spread_over(name, solid, flat, shares):
    """Each layer of a solid has its share of what the plane has."""
    values, errors = (np.kron(shares, part) for part in (flat.values, flat.error_estimate))
    return name, solid.values - values, solid.error_estimate + errors + 1e-9 * abs(values).max()


def prisms(client, random):
    body = draw.outline(random)
    curves = draw.shapes(random, body, thinnest=1 / 300, narrowest=5e-3)
    flat, solid = flat_and_extruded(
        random,
        body,
        contact_impedance=random.choice([0, draw.log_uniform(random, 1e-3, 1)]),
        inclusions=inclusions(curves, [draw.conductivity(random) for _ in curves]),
    )
    protocol = neighbours(len(flat["electrodes"]))
    medium = Medium(model=random.choice(["complete", "complete", "gap"]))
    points = np.array(pairs(draw.probes(random, body, curves)))
    lifted = np.c_[points, random.uniform(0, solid["height"], len(points))]
    truth, setup = client.setup(flat), client.setup(solid)
    yield between("voltage", setup.forward(protocol, medium), truth.forward(protocol, medium))
    yield between(
        "potential",
        setup.potential(protocol, lifted, medium),
        truth.potential(protocol, points, medium),
    )
    rates = setup.sensitivity(protocol, medium, points=lifted)
    want = truth.sensitivity(protocol, medium, points=points)
    yield spread_over("point sensitivity", rates, want, 1 / solid["height"])


def voxels(client, random):
    """Layers that are multiples of one another conduct in parallel."""
    flat, solid = flat_and_extruded(random, draw.outline(random))
    protocol, side = neighbours(len(flat["electrodes"])), random.integers(3, 14)
    pixels = np.exp(random.normal(0, draw.log_uniform(random, 0.05, 0.6), (side, side)))
    factors = np.exp(random.normal(0, 0.5, random.integers(1, 4)))
    layered, mean = Medium(conductivity=factors[:, None, None] * pixels), factors.mean()
    setup, truth = client.setup(solid), client.setup(flat)
    want = truth.forward(protocol, Medium(conductivity=mean * pixels), tolerance=3e-4)
    yield between("voltage", setup.forward(protocol, layered), want)
    rates = setup.sensitivity(protocol, layered)
    want = truth.sensitivity(protocol, Medium(conductivity=mean * pixels), tolerance=3e-4)
    yield spread_over("sensitivity", rates, want, np.full(len(factors), 1 / len(factors)))


def shells(client, random):
    """Point electrodes on a ball with a core. The series is what that adds to a uniform ball."""
    core, sigma = random.uniform(0.3, 0.9), draw.log_uniform(random, 0.01, 100)
    radius, center = draw.log_uniform(random, 0.01, 100), random.normal(0, 1, 3)
    ways = Rotation.random(random_state=random).apply(np.r_[np.eye(3), -np.eye(3)])
    ways += random.uniform(-0.3, 0.3, ways.shape)
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    cosines, n = (ways @ ways.T).clip(-1, 1) * (1 - np.eye(6)), np.arange(1, 300)[:, None, None]
    chords = np.sqrt(2 - 2 * cosines)
    echo = n * (1 - sigma) / (n * sigma + n + 1) * core ** (2 * n + 1)
    gains = (1 + echo) / (n - (n + 1) * echo) - 1 / n
    series = ((2 * n + 1) * gains * eval_legendre(n, cosines)).sum(axis=0)
    green = (2 / chords - np.log(1 - cosines + chords) + series) / (4 * np.pi * radius)
    sphere = {"center": (radius * center).tolist(), "radius": radius}
    setup = client.setup(
        {
            "outer": {"sphere": sphere},
            "electrodes": {"centers": (radius * (center + ways)).tolist()},
            "inclusions": [{"sphere": sphere | {"radius": core * radius}, "conductivity": sigma}],
        }
    )
    a, b, c, d = quadruples = np.array([random.permutation(6)[:4] for _ in range(20)]).T
    answer = setup.forward(Protocol.quadruples(quadruples.T))
    yield against("voltage", answer, green[a, c] - green[b, c] - green[a, d] + green[b, d])


@pytest.mark.parametrize("trial", [prisms, voxels, shells])
def test_no_error_is_over_ten_times_its_estimate(client, request, trial):
    assert_honest(client, trial, max(4, request.config.option.trials // 3))


def test_a_surface_in_any_position_is_the_prism_that_it_bounds(client, request, tmp_path):
    def trial(client, random):
        body = draw.polygon(random, 1.4)
        nodes, faces = prism(pairs(body.vertices))
        middles = body.vertices + body.sides / 2
        centers = np.c_[pairs(middles), random.uniform(0.3, 0.7, len(middles))]
        centers = np.r_[centers, [[*pairs(body.vertices.mean()), 1]]]
        blob = 0.2 * random.normal(0, 1, (30, 3))
        blob = 0.2 * blob / np.linalg.norm(blob, axis=1, keepdims=True) + centers[-1] - [0, 0, 0.5]
        protocol, answers = neighbours(len(centers)), []
        for turn in (Rotation.identity(), Rotation.random(random_state=random)):
            (tmp_path / "body.obj").write_bytes(obj(turn.apply(nodes), faces))
            (tmp_path / "blob.obj").write_bytes(obj(turn.apply(blob), ConvexHull(blob).simplices))
            turned = {"outer": {"surface": tmp_path / "body.obj"}}
            setup = (turned if answers else {"outer": body.json(), "height": 1}) | {
                "contact_impedance": 0.02,
                "electrodes": {"centers": turn.apply(centers).tolist(), "radius": 0.08},
                "inclusions": [{"surface": tmp_path / "blob.obj", "conductivity": 0.1}],
            }
            answers.append(client.setup(setup).forward(protocol))
        yield between("voltage", *answers)

    assert_honest(client, trial, max(2, request.config.option.trials // 6))
