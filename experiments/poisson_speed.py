#!/usr/bin/python3
"""Times a warm Poisson solve with a new source, beside P4 finite elements in FreeFem++."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from harness import ROOT, case, print_table, running

sys.path.insert(0, str(ROOT / "client" / "python" / "src"))
import dtn  # noqa: E402

CASE = case("poisson_lshape_exp")
POINTS, TRUTH = np.array(CASE["interior"])[:, :2], np.array(CASE["interior"])[:, 2]
REPEATS = 50
WANTED = 1e-7


def row(name: str, values: object, seconds: float) -> list[object]:
    error = abs(np.asarray(values) - TRUTH).max() / abs(TRUTH).max()
    return [name, f"{error:.0e}", f"{1e3 * seconds:.1f}"]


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
    environment = {"FF_LOADPATH": "/usr/lib/freefem++", **os.environ, "OPENBLAS_NUM_THREADS": "1"}
    for grading in 0.6 * 0.85 ** np.arange(12):
        numbers = " ".join(map(str, [grading, REPEATS, len(POINTS), *POINTS.ravel(), "\n"]))
        command = ["FreeFem++-nw", "-v", "0", str(script)]
        output = subprocess.check_output(command, input=numbers, env=environment, text=True)
        unknowns, seconds, *values = map(float, output.split())
        if abs(values - TRUTH).max() <= WANTED * abs(TRUTH).max():
            return row(f"FreeFem++, P4, {unknowns:.0f} unknowns", values, seconds)
    raise RuntimeError("no mesh was fine enough")


if __name__ == "__main__":
    print_table(
        "A new source on the L-shape",
        ["Solver", "Relative error", "ms"],
        [lifting(), finite_elements()],
    )
