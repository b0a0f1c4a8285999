#!/usr/bin/python3
"""Times a warm Poisson solve with a new source, beside P4 finite elements in FreeFem++."""

import time
from pathlib import Path

import numpy as np
from harness import case, dtn, freefem, print_table, relative_error, running

CASE = case("poisson_lshape_exp")
POINTS, TRUTH = np.array(CASE["interior"])[:, :2], np.array(CASE["interior"])[:, 2]
REPEATS = 50
WANTED = 1e-7


def row(name: str, values: object, seconds: float) -> list[object]:
    return [name, f"{relative_error(values, TRUTH):.0e}", f"{1e3 * seconds:.1f}"]


def lifting() -> list[object]:
    with running() as server, dtn.Client(server.address) as client:
        operator = client.operator(CASE["domain"])
        values = operator.poisson(CASE["f"], "0", POINTS).values
        start = time.perf_counter()
        for k in range(1, REPEATS + 1):
            operator.poisson(f"exp({1 + k / 1000}*x*y)", "0", POINTS)
        return row(
            "The lifting, over RPC from Python", values, (time.perf_counter() - start) / REPEATS
        )


def finite_elements() -> list[object]:
    """On the coarsest of a series of graded meshes that gives the wanted accuracy."""
    script = Path(__file__).with_name("poisson_lshape.edp")
    for grading in 0.6 * 0.85 ** np.arange(12):
        unknowns, seconds, *values = freefem(script, grading, REPEATS, len(POINTS), *POINTS.ravel())
        if relative_error(values, TRUTH) <= WANTED:
            return row(f"FreeFem++, P4, {unknowns:.0f} unknowns", values, seconds)
    raise RuntimeError("no mesh was fine enough")


if __name__ == "__main__":
    print_table(
        "A new source on the L-shape",
        ["Solver", "Relative error", "ms"],
        [lifting(), finite_elements()],
    )
