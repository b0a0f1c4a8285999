"""What dtn is measured against: finite elements, and Adam in NumPy."""

import itertools
import time
from pathlib import Path
from typing import Any

import numpy as np
from harness import case, freefem, relative_error

Array = Any


def fourier_points(curve: Any, t: Array) -> Array:
    """For t from 0 to 1."""
    return sum(
        unit * size * getattr(np, kind)(2 * np.pi * k * t)
        for axis, unit in (("x", 1), ("y", 1j))
        for kind, sizes in curve[axis].items()
        for k, size in enumerate(sizes)
    )


def l_shape_by_finite_elements() -> Array:
    """The unknowns, the error, the seconds to an answer, and the ms for each further one."""
    return np.median([freefem(Path(__file__).with_name("lshape_p4.edp")) for _ in range(9)], axis=0)


def chest_by_finite_elements() -> tuple[float, float, float, float]:
    """The unknowns, the seconds with a new mesh and without, and the error, at 1e-4 or better."""
    chest = case("eit_chest")
    t = np.linspace(0, 1, 200_001) + 1 / 32  # It starts between two electrodes.
    points = fourier_points(chest["setup"]["outer"]["fourier"], t)
    along = np.r_[0, np.cumsum(abs(np.diff(points)))]
    centers = np.array(
        [
            along[abs(points - complex(*one["center"])).argmin()]
            for one in chest["setup"]["electrodes"]
        ]
    )
    ends = 2 * np.pi * np.interp(np.sort(np.r_[centers - 0.01, centers + 0.01]), along, t)
    rank = np.argsort(np.argsort(centers))
    for size in 0.008 * 0.9 ** np.arange(30):
        unknowns, remeshed, kept, *entries = freefem(
            Path(__file__).with_name("chest_p2.edp"), size, 3, *ends
        )
        admittance = np.reshape(entries, (16, 16))[np.ix_(rank, rank)]
        error = relative_error(
            chest["currents"] @ np.linalg.pinv(admittance, 1e-9), chest["voltages"]
        )
        if error <= 1e-4:
            return unknowns, remeshed, kept, error
    raise RuntimeError("no mesh was fine enough")


def adam_epoch(nodes: int, examples: int = 10_000, epochs: int = 10) -> float:
    """The seconds for one epoch of a linear layer, on made-up examples, updated in place."""
    random = np.random.default_rng(1)
    inputs = random.normal(size=(examples, nodes))
    outputs = inputs @ random.normal(size=(nodes, nodes))
    weights, mean, square = np.zeros((3, nodes, nodes))
    steps, losses, start = itertools.count(1), [], time.perf_counter()
    for _ in range(epochs):
        for batch in np.array_split(random.permutation(examples), -(-examples // 32)):
            x, step = inputs[batch], next(steps)
            residual = x @ weights - outputs[batch]
            losses.append(np.vdot(residual, residual))
            gradient = x.T @ (residual * (2 / residual.size))
            mean *= 0.9
            mean += 0.1 * gradient
            square *= 0.999
            square += 0.001 * gradient * gradient
            rate = 1e-3 * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
            weights -= rate * mean / (np.sqrt(square) + 1e-8)
    return (time.perf_counter() - start) / epochs
