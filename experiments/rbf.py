#!/usr/bin/python3
"""Reruns the RBF paper's two experiments, and prints the table of docs/poisson.md."""

from collections.abc import Iterator

import numpy as np
from harness import Dtn, print_table, running

SQUARE = {"outer": {"polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}}
PAPER = "--interior-samples 100 --boundary-samples 44"
ROWS = {
    "16 at random, plain": f"{PAPER} --neurons 16 --random-start --train-weights",
    "16 at random, weights eliminated": f"{PAPER} --neurons 16 --random-start",
    "64 on a grid, plain, CG to 0.1": f"{PAPER} --train-weights --cg-tolerance 0.1",
    "64 on a grid, plain": f"{PAPER} --train-weights",
    "64 on a grid, weights eliminated": PAPER,
    "The defaults: the same, with 640 + 256 samples": "--neurons 64",
}
ITERATIONS = (15, 50, 200)


def rows(dtn: Dtn) -> Iterator[list[object]]:
    points = np.random.default_rng(0).uniform(0, 1, (2000, 2))
    truth = -np.sin(np.pi * points).prod(axis=1) / (2 * np.pi**2)
    problem = ["poisson", dtn.file(SQUARE), "--f", "sin(pi*x)*sin(pi*y)", "--g", 0]
    problem += ["--solver", "rbf", "--at", dtn.file(points.tolist())]

    def error(*options: object) -> float:
        values = np.array(dtn.ask(*problem, *options)["values"])
        return float(np.linalg.norm(values - truth) / np.linalg.norm(truth))

    for name, options in ROWS.items():
        errors = [
            [error(*options.split(), "--iterations", count, "--seed", seed) for seed in range(10)]
            for count in ITERATIONS
        ]
        yield [
            name,
            *(f"{median:.1e}".replace("e-0", "e-") for median in np.median(errors, axis=1)),
        ]


def main() -> None:
    with running() as dtn:
        print_table(
            "Median relative L² error",
            ["Neurons", *(f"{count} iterations" for count in ITERATIONS)],
            rows(dtn),
        )


if __name__ == "__main__":
    main()
