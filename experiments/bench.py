"""Measures each kind of work beside its baseline, on one thread each. Run it by scripts/bench."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import baselines
import fairness
import images
import numpy as np
import outlines
import peers
import polygons
import scaling
from harness import BIN, ROOT, Rows, case, dtn, folder_in, print_table, relative_error, row, running

TABLES = {
    "scaling": scaling.main,
    "outlines": outlines.main,
    "polygons": polygons.main,
    "fairness": fairness.main,
}
L_SHAPE = case("laplace_lshape_x2")
PUBLISHED = L_SHAPE["interior"][0][2]
DISK = {"outer": {"circle": {"center": [0, 0], "radius": 1}}}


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
        _, their_error, theirs, _ = baselines.l_shape_by_finite_elements()
        ours, _, values = self.first_answer(L_SHAPE["domain"], "x^2", [0.99, 0.99], 9)
        self.client.register_domain(L_SHAPE["domain"], "ell")
        yield row(
            "Cold L-shape; FreeFem++, P4", ours, theirs, abs(values[0] - PUBLISHED), their_error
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
            _, ours, values = self.first_answer(domain, g, points, 3)
            times.append(ours)
            yield row(f"Training `{name}`", ours, None, relative_error(values, truth))
        self.client.register_domain(L_SHAPE["domain"], "ell")
        yield row("Their geometric mean", np.exp(np.log(times).mean()), None)

    def batches(self) -> Rows:
        _, their_error, _, milliseconds = baselines.l_shape_by_finite_elements()
        found, theirs = self.figures("core"), milliseconds / 1e3
        errors = abs(found["value"] - PUBLISHED), their_error
        yield row("A further right-hand side; FreeFem++", found["values"] / 1000, theirs, *errors)
        yield row("The same, with noisy data", found["noisy_values"] / 1000, theirs)
        yield row("A batch of 1000 fluxes; dgemm", found["flux"], found["dgemm"])
        yield row("The same, with noisy data", found["noisy_flux"], found["dgemm"])

    def apply(self) -> Rows:
        found = self.figures("apply")
        yield row("One ApplyDtn call; an echo", found["smooth"], found["echo"])
        yield row("The same, with noisy data", found["noisy"], found["echo"])

    def tail(self) -> Rows:
        found = self.figures("training")
        yield row("Its p99 during training; when idle", found["busy"], found["idle"])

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
            *errors,
        )
        yield row("Forward, new conductivities; the mesh kept", found["altered"], kept, *errors)

    def sensitivity(self) -> Rows:
        found = self.figures("sensitivity")
        yield row("Sensitivity, 208 × 3025 pixels; a bare RPC", found["uncached"], found["echo"])
        yield row("The same medium again", found["cached"], found["echo"])

    def imaging(self) -> Rows:
        found = self.figures("imaging")
        yield row("A streamed image; an echo stream", found["stream"], found["echo"])

    eidors = staticmethod(peers.eidors)
    pyeit = staticmethod(peers.pyeit)
    reconstructions = staticmethod(images.reconstructions)
    recording = staticmethod(images.recording)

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
        header = ["Work; baseline", "dtn", "Baseline", "Ratio", "Errors of both"]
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
        "eidors",
        "pyeit",
        "reconstructions",
        "recording",
        "adam",
    ]
    if set(chosen) - {*known, *TABLES}:
        sys.exit(f"choose among {', '.join([*known, *TABLES])}")
    if names := [one for one in known if one in (chosen or known)]:
        measure_speed(names)
    for name, table in TABLES.items():
        if not chosen or name in chosen:
            table()


if __name__ == "__main__":
    main(sys.argv[1:])
