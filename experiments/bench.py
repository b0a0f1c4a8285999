"""Measures each kind of work beside its baseline, on one thread each. Run it by scripts/bench."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import baselines
import numpy as np
import scaling
from harness import BIN, ROOT, case, dtn, freefem, print_table, relative_error, running, short

Rows = Iterator[list[object]]
L_SHAPE = case("laplace_lshape_x2")
PUBLISHED = L_SHAPE["interior"][0][2]
DISK = {"outer": {"circle": {"center": [0, 0], "radius": 1}}}


def duration(seconds: float) -> str:
    size, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * size:.3g} {unit}"


def row(work: str, ours: float, theirs: float, most: float | None, *errors: float) -> list[object]:
    """`most` is the target for our time over theirs."""
    if np.isnan(theirs):
        return [work, duration(ours), "not run", "", "", short(errors[0]) if errors else ""]
    ratio = f"{ours / theirs:.2f}× the time" if ours > theirs else f"{theirs / ours:.1f}× faster"
    target = ""
    if most:
        target = f"{most:.3g}× the time" if most >= 1 else f"{1 / most:.3g}× faster"
        target += ": met" if ours <= most * theirs else ": **missed**"
    return [work, duration(ours), duration(theirs), ratio, target, " / ".join(map(short, errors))]


def folder_in(variable: str) -> Path:
    if not os.environ.get(variable):
        raise LookupError(f"{variable} is not set")
    return Path(os.environ[variable])


class Bench:
    def __init__(self, address: str, echo: str) -> None:
        self.addresses = [address, echo]
        self.client = dtn.Client(address)
        self.client.register_domain(L_SHAPE["domain"], "ell")
        self.client.setup(case("eit_chest")["setup"], "chest")
        self.client.setup(
            {**DISK, "electrodes": {"count": 16, "width": 0.1}, "contact_impedance": 0.01}, "disk"
        )

    def figures(self, name: str) -> dict[str, float]:
        lines = subprocess.check_output([BIN / "dtn-bench", name, *self.addresses], text=True)
        return {line.split()[0]: float(line.split()[1]) for line in lines.splitlines()}

    @staticmethod
    def graded_p4() -> Any:
        if not os.environ.get("DTN_PROTOTYPES"):
            return np.full(4, np.nan)
        script = folder_in("DTN_PROTOTYPES") / "lshape_graded_p4.edp"
        return np.median([freefem(script) for _ in range(9)], axis=0)

    def first_answer(
        self, domain: Any, g: str, points: Any, repeats: int
    ) -> tuple[float, float, Any]:
        """The seconds from nothing to an answer, those of training alone, and the values."""
        times = []
        for _ in range(repeats):
            self.client.delete("domain", self.client.register_domain(domain).name)
            start = time.perf_counter()
            operator = self.client.operator(domain)
            values = operator.interior(g, points).values
            times.append([time.perf_counter() - start, operator.description.report.seconds])
        whole, training = np.median(times, axis=0)
        return whole, training, values

    def cold(self) -> Rows:
        _, their_error, theirs, _ = self.graded_p4()
        ours, _, values = self.first_answer(L_SHAPE["domain"], "x^2", [0.99, 0.99], 9)
        self.client.register_domain(L_SHAPE["domain"], "ell")
        yield row(
            "Cold L-shape; FreeFem++, P4", ours, theirs, 2, abs(values[0] - PUBLISHED), their_error
        )

    def training(self) -> Rows:
        problems = {}
        for path in sorted((ROOT / "tests" / "cases").glob("laplace_*")):
            known = case(path.stem)
            table = np.array(known["interior"])
            problems[path.stem] = known["domain"], known["g"], table[:, :2], table[:, 2]
        for path in sorted(folder_in("DTN_PUBLIC_DATA").glob("contours/*_boundary.csv")):
            vertices = np.loadtxt(path, delimiter=",", skiprows=1)
            vertices = vertices[(vertices != np.roll(vertices, 1, axis=0)).any(axis=1)]
            domain = {"outer": {"polygon": vertices.tolist()}}
            points = 0.8 * vertices + 0.2 * vertices.mean(axis=0)
            # No truth is known, so a finer operator stands in for it.
            finer = self.client.operator(domain, nodes=768).interior("x^2", points).values
            problems[path.stem] = domain, "x^2", points, finer
        times = []
        for name, (domain, g, points, truth) in problems.items():
            theirs, their_values = baselines.prototype(
                folder_in("DTN_PROTOTYPES"), domain, g, points
            )
            _, ours, values = self.first_answer(domain, g, points, 3 if theirs < 3 else 1)
            times.append([ours, theirs])
            errors = relative_error(values, truth), relative_error(their_values, truth)
            yield row(f"Training `{name}`; the prototype", ours, theirs, None, *errors)
        self.client.register_domain(L_SHAPE["domain"], "ell")
        ours, theirs = np.exp(np.log(times).mean(axis=0))
        yield row("Their geometric mean", ours, theirs, 1 / 5)

    def batches(self) -> Rows:
        _, their_error, _, milliseconds = self.graded_p4()
        found, theirs = self.figures("core"), milliseconds / 1e3
        errors = abs(found["value"] - PUBLISHED), their_error
        yield row(
            "A further right-hand side; FreeFem++", found["values"] / 1000, theirs, 1 / 8, *errors
        )
        yield row("The same, with noisy data", found["noisy_values"] / 1000, theirs, 1 / 8)
        yield row("A batch of 1000 fluxes; dgemm", found["flux"], found["dgemm"], 1 / 0.85)
        yield row("The same, with noisy data", found["noisy_flux"], found["dgemm"], 1 / 0.85)

    def apply(self) -> Rows:
        found = self.figures("apply")
        yield row("One ApplyDtn call; an echo", found["smooth"], found["echo"], 1.25)
        yield row("The same, with noisy data", found["noisy"], found["echo"], 1.25)

    def tail(self) -> Rows:
        found = self.figures("training")
        yield row("Its p99 during training; when idle", found["busy"], found["idle"], 3)

    def forward(self) -> Rows:
        chest = case("eit_chest")
        unknowns, remeshed, kept, their_error = baselines.chest_by_finite_elements()
        voltages = (
            self.client.setup("chest").forward(dtn.Protocol.matrices(chest["currents"])).values
        )
        errors = relative_error(voltages, chest["voltages"]), their_error
        found = self.figures("forward")
        yield row(
            f"Forward, moved organs; P2, {unknowns:,.0f} unknowns",
            found["moved"],
            remeshed,
            1 / 30,
            *errors,
        )
        yield row(
            "Forward, new conductivities; the mesh kept", found["altered"], kept, 1 / 20, *errors
        )

    def sensitivity(self) -> Rows:
        found = self.figures("sensitivity")
        yield row("Sensitivity, 208 × 3025 pixels; a bare RPC", found["uncached"], found["echo"], 3)
        yield row("The same medium again", found["cached"], found["echo"], None)

    def imaging(self) -> Rows:
        found = self.figures("imaging")
        yield row("A streamed image; an echo stream", found["stream"], found["echo"], 2)

    def adam(self) -> Rows:
        hexagon = case("network_hexagon_89")
        operator = self.client.operator(
            hexagon["domain"], nodes=np.array(hexagon["nodes"])[:, :2], method="adam"
        )
        report = operator.description.report.network
        yield row(
            "An Adam epoch, N = 89; NumPy",
            report.seconds / len(report.curve),
            baselines.adam_epoch(89),
            1 / 3,
        )


def rows_of(bench: Bench, names: list[str]) -> Rows:
    for name in names:
        measure: Callable[[], Rows] = getattr(bench, name)
        try:
            yield from measure()
        except LookupError as missing:
            print(f"Left out {name}: {missing}", file=sys.stderr)


def measure_speed(names: list[str]) -> None:
    pipe = subprocess.PIPE
    with (
        running() as server,
        subprocess.Popen([BIN / "dtn-bench", "echo"], stdin=pipe, stdout=pipe, text=True) as echo,
    ):
        assert echo.stdout
        bench = Bench(server.address, echo.stdout.readline().strip())
        header = ["Work; baseline", "dtn", "Baseline", "Ratio", "Target", "Errors of both"]
        print_table("Speed", header, rows_of(bench, names))


def main(chosen: list[str]) -> None:
    known = [
        "cold",
        "training",
        "batches",
        "apply",
        "tail",
        "forward",
        "sensitivity",
        "imaging",
        "adam",
    ]
    if set(chosen) - {*known, "scaling"}:
        sys.exit(f"choose among {', '.join(known)} and scaling")
    if names := [one for one in known if one in (chosen or known)]:
        measure_speed(names)
    if not chosen or "scaling" in chosen:
        scaling.main()


if __name__ == "__main__":
    main(sys.argv[1:])
