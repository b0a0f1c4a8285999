#!/usr/bin/python3
"""Reruns every row of the paper's Tables 1 and 2, and prints the tables of docs/networks.md."""

from collections.abc import Iterator

import numpy as np
from harness import Dtn, case, print_table, running, short
from numpy.typing import NDArray

Array = NDArray[np.float64]

HARMONIC = "(x-1)^2-(y+3)^2"
DEPTH = 0.15
WINDOW = 9
# The paper gives no count of epochs or seed, so its two rows that look alike differ here by seed.
ROWS = [
    *(
        (k, n, None)
        for k, n in ((4500, 61), (9000, 61), (10125, 89), (20250, 89), (18000, 119), (18000, 119))
    ),
    *(
        (4500, 61, 10),
        (9000, 61, 14),
        (10125, 89, 21),
        (20250, 89, 28),
        (18000, 119, 30),
        (18000, 119, 40),
    ),
]
# The paper's errors for those rows, each as "l2 / max".
TABLE_1 = "4.66/4.63 2.75/1.93 3.29/2.63 2.48/1.93 1.99/1.71 1.84/1.41 15.73/10.03 7.89/6.97 "
TABLE_1 += "5.95/6.24 2.61/1.27 2.26/1.18 1.81/1.35"
TABLE_2_VALUES = "0.97/0.57 0.94/0.64 0.93/0.67 1.02/0.60 1.06/0.91 1.21/0.55 6.04/2.65 3.78/1.57 "
TABLE_2_VALUES += "1.88/1.13 2.13/1.14 1.20/0.56 1.19/0.50"
TABLE_2_FLUX = "2.58/1.30 3.24/1.60 2.24/1.50 2.97/1.45 1.433/0.88 2.18/1.04 14.77/10.38 6.82/4.48 "
TABLE_2_FLUX += "6.69/2.36 6.29/3.21 3.68/1.50 3.88/1.83"


class Experiment:
    """The hexagon with `count` even nodes."""

    def __init__(self, dtn: Dtn, count: int) -> None:
        self.dtn = dtn
        self.subject = [dtn.file(case("network_hexagon_89")["domain"]), "--nodes", count]
        described = dtn.ask("nodes", *self.subject)
        self.weights = np.array(described["weights"])
        normals, nodes = np.array(described["normals"]), np.array(described["nodes"])
        self.flux = (normals * 2 * (nodes - [1, -3]) * [1, -1]).sum(axis=1)
        below = nodes - DEPTH * normals
        self.below = dtn.file(below.tolist())
        self.values = (below[:, 0] - 1) ** 2 - (below[:, 1] + 3) ** 2

    def run(self, query: str, g: str, truth: Array, *options: object) -> str:
        answer = self.dtn.ask(query, *self.subject, "--g", g, *options)
        error = abs(np.array(answer["values"]) - truth)
        operators = self.dtn.ask("operator", "list")["operators"]
        seconds = next(
            op["report"]["seconds"] for op in operators if op["id"] == answer["operator"]
        )
        l2 = np.sqrt(self.weights @ error**2)
        return f"{short(l2)} / {short(error.max())} ({seconds:.2g} s)"


def paper_rows(dtn: Dtn, published: str, what: str) -> Iterator[list[object]]:
    for seed, ((sources, count, rank), theirs) in enumerate(
        zip(ROWS, published.split(), strict=True)
    ):
        on = Experiment(dtn, count)
        shape = ["--sources", sources, *(["--rank", rank] if rank else [])]
        query, truth, asked = "flux", on.flux, ["--savgol", WINDOW]
        if what == "values":
            query, truth, asked = "interior", on.values, ["--at", on.below]
        if what == "flux from depth":
            shape += ["--depth", DEPTH]
        methods: tuple[list[object], ...] = (
            ["--method", "adam", "--seed", seed, *shape],
            ["--method", "least-squares", *shape],
            [],
        )
        ours = [on.run(query, HARMONIC, truth, *asked, *method) for method in methods]
        yield [sources, count, rank or "full", theirs.replace("/", " / "), *ours]


def variant_rows(dtn: Dtn) -> Iterator[list[object]]:
    on = Experiment(dtn, 89)
    rough = np.array(dtn.ask("flux", *on.subject, "--g", "x^2*y", "--tol", 1e-11)["values"])
    for options in (
        "--method adaptive",
        "--method least-squares",
        "--method adam",
        "--method adam --constant-rate",
        "--method adam --constant-rate --unscaled",
        "--method adam --dropout 0.1",
        "--method adam --local-layers 1 --kernel-size 3",
        "--method adam --local-layers 3 --kernel-size 4",
        "--method adam --local-layers 5 --kernel-size 5",
    ):
        data = ((HARMONIC, on.flux), ("x^2*y", rough))
        yield [f"`{options}`", *(on.run("flux", g, truth, *options.split()) for g, truth in data)]


def main() -> None:
    header = ["K", "N", "Rank", "Paper", "Adam", "Least squares", "Adaptive"]
    with running() as dtn:
        print_table("Table 1: flux", header, paper_rows(dtn, TABLE_1, "flux"))
        print_table(
            "Table 2: values at depth 0.15", header, paper_rows(dtn, TABLE_2_VALUES, "values")
        )
        print_table(
            "Table 2: flux from those values",
            header,
            paper_rows(dtn, TABLE_2_FLUX, "flux from depth"),
        )
        print_table(
            "Variants, and data that are not harmonic",
            ["Options", "The paper's function", "g = x²y"],
            variant_rows(dtn),
        )


if __name__ == "__main__":
    main()
