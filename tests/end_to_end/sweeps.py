"""What the random tests of both engines' estimates share."""

import collections

import hard_setups as draw
import numpy as np
from hard_setups import pairs

from dtn import Error, Protocol

THROUGH = Protocol.matrices([1, -1], [1, -1])
CORNERS = np.exp(2j * np.pi * np.arange(3) / 3)


def inclusions(curves, conductivities):
    return [
        {**one.json(), "conductivity": s} for one, s in zip(curves, conductivities, strict=True)
    ]


def mesh(centers, radii):
    nodes = (centers[:, None] + radii[:, None] * CORNERS).ravel()
    return pairs(nodes), np.arange(len(nodes)).reshape(-1, 3)


def against(name, answer, truth):
    return name, answer.values - truth, answer.error_estimate + 1e-11 * abs(truth)


def between(name, one, other):
    return name, one.values - other.values, one.error_estimate + other.error_estimate


def dual_setups(client, random, body):
    """Two electrodes, and then the gaps between them."""
    marks = draw.marks(random, body, 4)
    return [
        client.setup(
            {"outer": body.json(), "electrodes": draw.electrodes(body, ends[::2], ends[1::2])}
        )
        for ends in (marks, np.roll(marks, -1))
    ]


def reciprocal(a, b):
    estimate = abs(a.values) * b.error_estimate + abs(b.values) * a.error_estimate
    return "voltage", a.values * b.values - 1, estimate


def assert_honest(client, trial, count):
    worst, refused = collections.defaultdict(list), {}
    for seed in range(count):
        try:
            for name, error, estimate in trial(client, np.random.default_rng(seed)):
                worst[name].append(((abs(error) / estimate).max(initial=0), seed))
        except Error as refusal:
            refused[seed] = str(refusal)
    worst = {name: max(ratios) for name, ratios in worst.items()}
    print(f"{count} trials; the worst ratios and their seeds: {worst}; refused: {refused}")
    assert all(ratio <= 10 for ratio, _ in worst.values()), worst
    assert len(refused) < 0.02 * count, refused
