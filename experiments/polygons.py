"""What polygons and many electrodes cost the boundary engine, in the server's processor time.

The chests are those of EIDORS, in the folder `contours` of $DTN_PUBLIC_DATA.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from harness import Dtn, Rows, dtn, duration, folder_in, mebibytes, print_table, running, short
from scaling import DISK

ORGANS = {
    "adult_male": ["left_lung", "right_lung"],
    "lamb_newborn": ["lungs", "heart"],
    "beagle": ["left_lung", "right_lung", "heart"],
}
KINDS = ("spline", "polygon")
SCAN = dtn.Protocol.scan(keep_driven=True)
CALLS = 3


def contour(animal: str, part: str) -> Any:
    path = folder_in("DTN_PUBLIC_DATA") / "contours" / f"eidors_{animal}_{part}.csv"
    return np.loadtxt(path, delimiter=",", skiprows=1)


def chest(animal: str, kind: str, count: int = 16) -> dict[str, Any]:
    return {
        "outer": {kind: contour(animal, "boundary")},
        "electrodes": {"count": count, "width": 0.08},
        "contact_impedance": 0.01,
    }


def organs(animal: str, kind: str, factor: float = 1, shift: float = 0) -> dtn.Medium:
    return dtn.Medium(
        inclusions=[
            {
                kind: contour(animal, part) + shift,
                "conductivity": factor * (2 if part == "heart" else 0.3),
            }
            for part in ORGANS[animal]
        ]
    )


def processor_time(server: Dtn) -> float:
    return time.clock_gettime(~server.pid << 3 | 2)  # Linux's clock_getcpuclockid


def timed(server: Dtn, ask: Callable[..., Any], *arguments: object) -> tuple[float, float]:
    """The seconds that an answer takes, and its estimate relative to the largest value."""
    start = processor_time(server)
    answer = ask(*arguments)
    return processor_time(server) - start, answer.error_estimate.max() / abs(answer.values).max()


def compared(name: str, spline: tuple[float, float], polygon: tuple[float, float]) -> list[object]:
    ratio = f"{polygon[0] / spline[0]:.1f}"
    return [name, duration(spline[0]), duration(polygon[0]), ratio, short(polygon[1])]


def in_every_call(animal: str) -> Rows:
    changes = {
        "new conductivities": [(1 + 0.05 * k, 0.0) for k in range(CALLS + 1)],
        "moved": [(1.0, 0.002 * k) for k in range(CALLS + 1)],
    }
    with running(cores=1) as server, dtn.Client(server.address) as client:
        setup = client.setup(chest(animal, "spline"))
        for name, steps in changes.items():
            calls = [
                [timed(server, setup.forward, SCAN, organs(animal, kind, *step)) for step in steps]
                for kind in KINDS
            ]
            yield compared(f"{animal}, {name}", *(sorted(one[1:])[CALLS // 2] for one in calls))


def from_nothing(setup: dict[str, Any], medium: dtn.Medium) -> tuple[float, float]:
    with running(cores=1) as server, dtn.Client(server.address) as client:
        return timed(server, lambda: client.setup(setup).forward(SCAN, medium))


def outlines(animal: str) -> Rows:
    for count in (16, 32):
        empty = (from_nothing(chest(animal, kind, count), dtn.Medium()) for kind in KINDS)
        yield compared(f"{animal}, {count} electrodes", *empty)
        full = (from_nothing(chest(animal, kind, count), organs(animal, kind)) for kind in KINDS)
        yield compared(f"{animal}, {count} electrodes, with organs", *full)


def many_electrodes(name: str, outer: dict[str, Any], count: int) -> list[object]:
    setup = {"outer": outer, "electrodes": {"count": count, "width": 2 / count}}
    medium = dtn.Medium(contact_impedance=0.01)
    with running(cores=1) as server, dtn.Client(server.address) as client:
        seconds, estimate = timed(server, lambda: client.setup(setup).forward(SCAN, medium))
        peak = mebibytes(server, "VmHWM")
    return [name, count, duration(seconds), f"{peak:.0f}", short(estimate)]


def main() -> None:
    header = ["Chest", "Splines", "Polygons", "Ratio", "Estimate"]
    for title, rows in {"Organs in every call": in_every_call, "Outlines": outlines}.items():
        print_table(title, header, (row for animal in ORGANS for row in rows(animal)))
    bodies = {
        "disk": DISK["outer"],
        "ellipse": {"ellipse": {"center": [0, 0], "semi_axes": [1, 0.6]}},
        "adult_male, spline": {"spline": contour("adult_male", "boundary")},
    }
    header = ["Body", "Electrodes", "Training and a frame", "MiB", "Estimate"]
    table = (many_electrodes(*body, count) for body in bodies.items() for count in (64, 256))
    print_table("Many electrodes", header, table)
