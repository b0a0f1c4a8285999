"""Solids on one core: training, growth with the tolerance, and queries beside EIDORS.

usage: solids.py [FINENESS]    EIDORS's mesh has about 25,000 FINENESS³ tetrahedra. By default 4.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.spatial
from harness import (
    ROOT,
    Dtn,
    Rows,
    case,
    dtn,
    duration,
    folder_in,
    print_table,
    relative_error,
    row,
    running,
    short,
)
from peers import seconds_each

SCAN = dtn.Protocol.scan(eidors=True, keep_driven=True, current=1)
VOXELS = 4, 8, 8
PITCH, HALF_WIDTH = 2 * np.pi / 16, 0.07
RIMS = [0.25, 0.39, 0.61, 0.75]


def peak_memory(server: Dtn) -> str:
    status = Path(f"/proc/{server.pid}/status").read_text()
    return f"{int(status.split('VmHWM:')[1].split()[0]) >> 10} MiB"


def growth() -> Rows:
    known = case("solid_tank_two_rings")
    protocol = dtn.Protocol.matrices(known["currents"])
    media = [dtn.Medium(conductivity=1 + k / 100) for k in range(5)]
    for tolerance in 2e-2, None, 1e-3, 5e-4:
        with running(cores=1) as server, dtn.Client(server.address, timeout=900) as client:
            tank = client.setup(known["setup"])
            answer = tank.forward(protocol, tolerance=tolerance)
            report = server.ask("operator", "list")["operators"][0]["report"]
            seconds = seconds_each(partial(tank.forward, protocol, tolerance=tolerance), media)
            scale = abs(answer.values).max()
            yield [
                short(tolerance) if tolerance else "default",
                f"{report['sources']:,}",
                duration(report["seconds"]),
                duration(seconds),
                peak_memory(server),
                short(relative_error(answer.values, known["voltages"])),
                short(answer.error_estimate.max() / scale),
            ]


def kinds_of_media() -> Rows:
    random = np.random.default_rng(0)

    def ball(x: float) -> list[dict[str, Any]]:
        return [{"sphere": {"center": [x, 0.1, 0.5], "radius": 0.2}, "conductivity": 0.1}]

    kinds: dict[str, Callable[[int], dtn.Medium]] = {
        "New contact impedances": lambda k: dtn.Medium(
            contact_impedance=random.uniform(0.02, 0.04, 32)
        ),
        "A ball's new conductivity": lambda k: dtn.Medium(
            inclusions=ball(0), inclusion_conductivities=[2 + k]
        ),
        "A ball in a new place": lambda k: dtn.Medium(inclusions=ball(k / 10)),
        "A new expression": lambda k: dtn.Medium(conductivity=f"exp(0.3 * sin(2 * x + {k}) * z)"),
        "8 x 16 x 16 noisy voxels": lambda k: dtn.Medium(
            conductivity=random.lognormal(0, 0.2, (8, 16, 16))
        ),
        "Ideal contacts": lambda k: dtn.Medium(conductivity=1 + k, contact_impedance=0),
    }
    with running(cores=1) as server, dtn.Client(server.address, timeout=900) as client:
        tank = client.setup(case("solid_tank_two_rings")["setup"])
        for name, medium in kinds.items():
            start = time.perf_counter()
            tank.forward(SCAN, medium(0))
            first = time.perf_counter() - start
            seconds = seconds_each(lambda one: tank.forward(SCAN, one), map(medium, range(1, 4)))
            yield [name, duration(first), duration(seconds)]


def graded(marks: Any, fineness: float) -> Any:
    """From the first mark to just before the last, and closest at each."""
    parts = []
    for low, high in zip(marks[:-1], marks[1:], strict=True):
        count = max(2, round(fineness * 7 * np.sqrt(high - low)))
        parts.append(low + (high - low) * np.sin(np.pi / 2 * np.arange(count) / count) ** 2)
    return np.concatenate(parts)


def tank_mesh(fineness: float) -> tuple[Any, Any, Any]:
    """Prisms that are graded towards the rims, as tetrahedra; and the nodes of each electrode."""
    ends = (PITCH * np.arange(17)[:, None] + [-HALF_WIDTH, HALF_WIDTH]).ravel()[:-1]
    angles, step, radius, rings = graded(ends, fineness), 0.03 / fineness**2, 1.0, [np.zeros(1)]
    while radius > step:
        even = np.linspace(0, 2 * np.pi, round(2 * np.pi * radius / step), endpoint=False)
        rings.append(radius * np.exp(1j * (angles if len(even) > len(angles) / 2 else even)))
        radius, step = radius - step, min(1.6 * step, 0.2 / fineness)
    points = np.concatenate(rings)
    triangles = np.sort(scipy.spatial.Delaunay(np.c_[points.real, points.imag]).simplices)
    heights = np.append(graded([0, *RIMS, 1], fineness), 1)
    flat, z = np.tile(points, len(heights)), np.repeat(heights, len(points))
    prisms = np.c_[triangles, triangles + len(points)]
    layer = prisms[:, [[0, 1, 2, 5], [0, 1, 4, 5], [0, 3, 4, 5]]].reshape(-1, 4)
    elements = (layer + len(points) * np.arange(len(heights) - 1)[:, None, None]).reshape(-1, 4)
    turns = np.exp(-1j * PITCH * np.arange(16))[:, None]
    around = (abs(np.angle(flat * turns)) < HALF_WIDTH + 1e-9) & (abs(flat) > 1 - 1e-9)
    electrodes = [around & (abs(z - middle) < HALF_WIDTH + 1e-9) for middle in (0.32, 0.68)]
    return np.c_[flat.real, flat.imag, z], elements, np.concatenate(electrodes)


def run_eidors(**model: Any) -> tuple[Any, float, float]:
    """Its voltages for the first medium, and its times for the others. Numbers count from 1."""
    with tempfile.TemporaryDirectory() as folder:
        scipy.io.savemat(
            Path(folder) / "model.mat", {k: np.asarray(v, float) for k, v in model.items()}
        )
        command = "eidors_solid(getenv('DTN_EIDORS'), getenv('FOLDER'))"
        subprocess.run(
            ["octave-cli", "--quiet", "--path", ROOT / "experiments", "--eval", command],
            env={
                **os.environ,
                "FOLDER": folder,
                "OPENBLAS_NUM_THREADS": "1",
                "OMP_NUM_THREADS": "1",
            },
            stdout=subprocess.DEVNULL,
            check=True,
        )
        results = scipy.io.loadmat(Path(folder) / "results.mat")
    return results["voltages"][0], results["forward"][0, 1:].min(), results["jacobian"][0, 1:].min()


def beside(
    name: str,
    setup: dtn.Setup,
    values: Any,
    theirs: tuple[Any, float, float],
    tolerance: float | None = None,
) -> Rows:
    media = [dtn.Medium(conductivity=one) for one in values]
    # No truth is known, so a finer solution stands in for it.
    truth = setup.forward(SCAN, media[0], tolerance=1e-3).values
    ours = setup.forward(SCAN, media[0], tolerance=tolerance).values
    errors = relative_error(ours, truth), relative_error(theirs[0], truth)
    forward = seconds_each(lambda one: setup.forward(SCAN, one, tolerance=tolerance), media[1:])
    jacobian = seconds_each(lambda one: setup.jacobian(SCAN, one, tolerance=tolerance), media[1:])
    yield row(f"Forward, {name}", forward, theirs[1], *errors)
    yield row("Its Jacobian", jacobian, theirs[2])


def eidors(fineness: float) -> Rows:
    folder_in("DTN_EIDORS")
    random = np.random.default_rng(0)
    with running(cores=1) as server, dtn.Client(server.address, timeout=900) as client:
        nodes, elements, electrodes = tank_mesh(fineness)
        x, y, z = nodes[elements].mean(axis=1).T
        owners = np.ravel_multi_index(tuple(np.array([4 * z, 4 - 4 * y, 4 + 4 * x], int)), VOXELS)
        # The mesh does not follow the voxels, so errors are compared on a uniform medium.
        media = np.r_[np.ones((1, *VOXELS)), random.lognormal(0, 0.1, (2, *VOXELS))]
        theirs = run_eidors(
            nodes=nodes,
            elements=elements + 1,
            electrodes=electrodes,
            contact_impedance=0.02,
            owners=owners + 1,
            media=media.reshape(3, -1),
        )
        tank = client.setup(case("solid_tank_two_rings")["setup"])
        yield from beside(
            f"the tank in 256 voxels; EIDORS on {len(elements):,} tetrahedra", tank, media, theirs
        )

        path = folder_in("DTN_PUBLIC_DATA") / "thorax_3d_mesh" / "male_t_mdl.mat"
        model = scipy.io.loadmat(path, simplify_cells=True)["fmdl"]
        numbers = np.arange(len(model["nodes"])) + 1
        values = random.lognormal(0, 0.1, (4, len(model["elems"])))
        theirs = run_eidors(
            nodes=model["nodes"],
            elements=model["elems"],
            contact_impedance=0.1,
            media=values,
            electrodes=[np.isin(numbers, one["nodes"]) for one in model["electrode"]],
            owners=np.arange(len(model["elems"])) + 1,
        )
        chest = client.setup(path)
        yield from beside("the chest, both on its 27,170 tetrahedra", chest, values, theirs)
        yield from beside("the chest at the tolerance 0.03", chest, values, theirs, 0.03)


if __name__ == "__main__":
    header = [
        "Tolerance",
        "Unknowns",
        "Training",
        "A new medium",
        "Peak memory",
        "Error",
        "Estimate",
    ]
    print_table("The tank with two rings", header, growth())
    print_table("Its media", ["Medium", "First call", "Each later one"], kinds_of_media())
    header = ["Work", "dtn", "EIDORS", "dtn is", "Errors"]
    print_table("Beside EIDORS", header, eidors(float(sys.argv[1]) if sys.argv[1:] else 4))
