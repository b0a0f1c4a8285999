"""How time and the server's peak memory grow at ten times the usual size."""

import time
import timeit
from collections.abc import Callable
from statistics import median

import numpy as np
from harness import case, dtn, duration, mebibytes, print_table, running

L_SHAPE = case("laplace_lshape_x2")["domain"]
DISK = {"outer": {"circle": {"center": [0, 0], "radius": 1}}}
# Does whatever is not to be measured, and returns what is.
Preparation = Callable[[dtn.Client, int], Callable[[], object]]


def outline(client: dtn.Client, count: int) -> Callable[[], object]:
    t = 2 * np.pi * np.arange(count) / count
    points = np.c_[np.cos(t), 0.7 * np.sin(t)] * (1 + 0.1 * np.cos(3 * t))[:, None]
    return lambda: client.operator({"spline": points.tolist()}).interior("x^2", [0, 0])


def points(client: dtn.Client, count: int) -> Callable[[], object]:
    operator = client.operator(L_SHAPE)
    operator.interior("x^2", [0.5, 0.5])
    where = np.random.default_rng(1).uniform([0, 0], [2, 1], (count, 2))
    return lambda: operator.interior("x^2", where)


def batch(client: dtn.Client, count: int) -> Callable[[], object]:
    operator = client.operator(L_SHAPE)
    values = np.outer(np.arange(1, count + 1), operator.nodes[:, 0] ** 2)
    operator.flux(values[:256])
    return lambda: operator.flux(values)


def electrodes(client: dtn.Client, count: int) -> Callable[[], object]:
    setup = {**DISK, "electrodes": {"count": count, "width": 2 / count}, "contact_impedance": 0.01}
    return lambda: client.setup(setup).forward(dtn.Protocol.scan())


def pixels(client: dtn.Client, side: int) -> Callable[[], object]:
    setup = client.setup({**DISK, "electrodes": {"count": 16, "width": 0.1}})
    x, y = np.meshgrid(*[np.linspace(-1, 1, side)] * 2)
    rng = np.random.default_rng(1)
    smooth = 1 + 2 * np.exp(-((x - 0.3) ** 2 + y**2) / 0.1)
    return lambda: setup.forward(
        dtn.Protocol.scan(), dtn.Medium(conductivity=smooth * rng.lognormal(0, 0.1, x.shape))
    )


def first_and_next(side: int) -> list[object]:
    with running() as server, dtn.Client(server.address) as client:
        times = timeit.repeat(pixels(client, side), number=1, repeat=6)
        peak = mebibytes(server, "VmHWM")
    return [f"{side} × {side}", duration(times[0]), duration(median(times[1:])), f"{peak:.0f}"]


def measure(prepare: Preparation, size: int) -> list[object]:
    with running() as server, dtn.Client(server.address) as client:
        work = prepare(client, size)
        start = time.perf_counter()
        work()
        return [
            f"{size:,}",
            f"{time.perf_counter() - start:.3g}",
            f"{mebibytes(server, 'VmHWM'):.0f}",
        ]


def start_up(stored: int) -> list[object]:
    with running() as first, dtn.Client(first.address) as client:
        for k in range(stored):
            shape = {"circle": {"center": [0, 0], "radius": 1 + k}}
            client.wait(client.train(shape, nodes=32).name)
        times = []
        for _ in range(9):
            start = time.perf_counter()
            with running(first.folder) as again:
                times.append(time.perf_counter() - start)
                peak = mebibytes(again, "VmHWM")
    return [f"{stored:,}", f"{np.median(times):.3g}", f"{peak:.0f}"]


def main() -> None:
    works: list[tuple[str, Preparation, int]] = [
        ("Points on a spline outline: training and an answer", outline, 100),
        ("Query points", points, 10_000),
        ("Cases in a batch of fluxes", batch, 1000),
        ("Electrodes: training and a frame", electrodes, 16),
    ]
    rows = [[name, *measure(work, size), *measure(work, 10 * size)] for name, work, size in works]
    rows.append(["Stored operators: start-up", *start_up(100), *start_up(1000)])
    print_table("Growth", ["What grows", "Usual", "s", "MiB", "Tenfold", "s", "MiB"], rows)
    header = ["Pixels", "Training and a frame", "A further medium", "MiB"]
    print_table("Pixels", header, map(first_and_next, (32, 64, 128, 256)))
