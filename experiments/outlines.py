"""Hard outlines and hard data: the time from nothing to an answer, and the server's peak memory."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import Rows, dtn, duration, mebibytes, print_table, running, short

SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]
Query = Callable[[dtn.Client], dtn.Field]


def jagged(corners: int) -> Any:
    t = 2 * np.pi * np.arange(corners) / corners
    radii = 1 + 0.2 * np.cos(3 * t) + np.random.default_rng(0).uniform(-1, 1, corners) / corners
    return np.c_[np.cos(t), np.sin(t)] * radii[:, None]


def plate(side: int) -> Any:
    centers = (np.indices((side, side)).reshape(2, -1).T + 0.5) / side
    holes = [{"circle": {"center": center, "radius": 0.25 / side}} for center in centers]
    return {"outer": {"polygon": SQUARE}, "holes": holes}


def comb(teeth: int) -> Any:
    tooth = np.array([[1, 1], [1, 6], [0, 6], [0, 1]])
    top = np.concatenate([tooth + [2 * k, 0] for k in reversed(range(teeth))])
    return np.r_[[[0, 0], [2 * teeth - 1, 0]], top[1:-1]]


def value(shape: Any, g: str, point: tuple[float, float]) -> Query:
    return lambda client: client.operator(shape).interior(g, point)


def half_insulated(corners: int) -> Query:
    vertices = jagged(corners)
    middles = (vertices[:-1] + vertices[1:])[: corners // 2] / 2
    conditions = [dtn.neumann(middle, 0) for middle in middles]
    return lambda client: client.operator(vertices).interior("x^2", [0, 0], conditions=conditions)


def rows() -> Rows:
    disk = {"circle": {"center": [0, 0], "radius": 1}}
    queries: dict[str, Query] = {
        "A polygon of 300 corners": value(jagged(300), "x^2", (0, 0)),
        "Half of its edges insulated": half_insulated(300),
        "3000 corners": value(jagged(3000), "x^2", (0, 0)),
        "A plate with 49 holes": value(plate(7), "x^2", (0.01, 0.5)),
        "A comb of ten teeth": value(comb(10), "x^2", (0.5, 0.5)),
        "`sqrt(abs(x))` on a square": value(SQUARE, "sqrt(abs(x))", (0.01, 0.01)),
        "`tanh(1000*(x-0.3))` on it": value(SQUARE, "tanh(1000*(x-0.3))", (0.3, 0.01)),
        "201 eigenvalues of a disk": lambda client: client.operator(disk).spectrum(201),
    }
    for name, query in queries.items():
        with running(cores=1) as server, dtn.Client(server.address) as client:
            times = []
            for _ in range(2):
                start = time.perf_counter()
                answer = query(client)
                times.append(time.perf_counter() - start)
            peak = f"{mebibytes(server, 'VmHWM'):.0f}"
        yield [name, *map(duration, times), peak, short(answer.error_estimate.max())]


def main() -> None:
    print_table("Outlines", ["Work", "First call", "Second", "MiB", "Estimate"], rows())


if __name__ == "__main__":
    main()
