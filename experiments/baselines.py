"""What dtn is measured against: finite elements, the NumPy prototype, and Adam in NumPy."""

import importlib
import itertools
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from harness import case, freefem, relative_error

Array = Any
Edge = Callable[[Array], tuple[Array, Array]]


def series(curve: Any) -> Edge:
    """A Fourier curve, as points and derivatives for t from 0 to 1."""
    terms = [
        (unit * size, k, 0 if kind == "cos" else np.pi / 2)
        for axis, unit in (("x", 1), ("y", 1j))
        for kind, sizes in curve[axis].items()
        for k, size in enumerate(sizes)
    ]
    return lambda t: (
        sum(size * np.cos(2 * np.pi * k * t - lag) for size, k, lag in terms),
        sum(-2 * np.pi * k * size * np.sin(2 * np.pi * k * t - lag) for size, k, lag in terms),
    )


def arc(center: complex, start: complex, turn: float) -> Edge:
    def at(t: Array) -> tuple[Array, Array]:
        arm = (start - center) * np.exp(1j * turn * t)
        return center + arm, 1j * turn * arm

    return at


def side(start: complex, end: complex, bulge: float = 0) -> Edge:
    if bulge == 0:
        return lambda t: (start + t * (end - start), end - start + 0 * t)
    center = (start + end) / 2 + 1j * (end - start) * (1 - bulge**2) / (4 * bulge)
    return arc(center, start, 4 * np.arctan(bulge))


def edges_of(curve: Any, hole: bool) -> list[Edge]:
    """With the domain on their left."""
    [(kind, given)] = curve.items()
    if kind == "fourier":
        edges = [series(given)]
    elif kind == "circle":
        center = complex(*given["center"])
        edges = [arc(center, center + given["radius"], 2 * np.pi)]
    else:
        pairs = itertools.pairwise([*given, given[0]])
        edges = [side(complex(*a[:2]), complex(*b[:2]), *a[2:]) for a, b in pairs]
    points = np.concatenate([edge(np.linspace(0, 1, 9))[0] for edge in edges])
    if (np.vdot(points, np.roll(points, -1)).imag < 0) == hole:
        return edges

    def backwards(edge: Edge) -> Edge:
        return lambda t: (edge(1 - t)[0], -edge(1 - t)[1])

    return [backwards(edge) for edge in reversed(edges)]


def prototype(folder: Path, domain: Any, g: str, points: Array) -> tuple[float, Array]:
    """The seconds that it trains for at the tolerance 1e-8, and its values."""
    sys.path.append(str(folder))
    module = importlib.import_module("adaptive_operator")
    loops = [
        edges_of(domain["outer"], False),
        *(edges_of(h, True) for h in domain.get("holes", [])),
    ]
    start = time.perf_counter()
    operator = module.Operator(loops)
    seconds = time.perf_counter() - start
    names = {"x": operator.nodes.real, "y": operator.nodes.imag, "sin": np.sin, "exp": np.exp}
    data = eval(g.replace("^", "**"), names)
    return seconds, (operator.values(points @ [1, 1j]) @ operator.fit(data[:, None]))[:, 0]


def chest_by_finite_elements() -> tuple[float, float, float, float]:
    """The unknowns, the seconds with a new mesh and without, and the error, at 1e-4 or better."""
    chest = case("eit_chest")
    t = np.linspace(0, 1, 200_001) + 1 / 32  # It starts between two electrodes.
    points = series(chest["setup"]["outer"]["fourier"])(t)[0]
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
