"""How long small work takes beside large work, against its time alone."""

import contextlib
import itertools
import multiprocessing
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from harness import Rows, case, dtn, duration, mebibytes, print_table, running
from outlines import jagged

L_SHAPE = np.array([[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]])
CHEST = case("eit_chest")["setup"]
SECONDS = 10
# Each call gets a number that no other has, so that nothing is answered from the cache.
Work = Callable[[dtn.Client, int], Any]


def one_point(client: dtn.Client, number: int) -> Any:
    return client.call(
        "EvaluateInterior",
        domain="domains/ell",
        data={"expressions": [f"x^2+{number}"]},
        points={"numbers": [0.5, 0.5]},
    )


def new_domain(client: dtn.Client, number: int) -> Any:
    return client.operator(L_SHAPE * [1 + number / 1e4, 1]).interior("x^2", [0.5, 0.5])


def large_grid(client: dtn.Client, number: int) -> Any:
    return client.operator("ell").interior(f"x^2+{number}", grid=700 + number % 100)


def large_polygon(client: dtn.Client, number: int) -> Any:
    return client.operator(jagged(1000) * [1 + number / 1e4, 1]).interior("x^2", [0, 0])


def fine_pixels(client: dtn.Client, number: int) -> Any:
    pixels = np.random.default_rng(number).lognormal(0, 0.1, (128, 128))
    return client.setup("chest").forward(dtn.Protocol.scan(), dtn.Medium(conductivity=pixels))


def keep_asking(address: str, work: Work, callers: int, ended: Any) -> None:
    def ask(first: int) -> None:
        with dtn.Client(address) as client:
            for number in itertools.count(first, callers):
                work(client, number)
                ended.value += 1

    list(ThreadPoolExecutor(callers).map(ask, range(callers)))


@contextlib.contextmanager
def beside(address: str, work: Work, callers: int) -> Iterator[Any]:
    """Keeps large work going from another process, and yields the count that has ended."""
    processes = multiprocessing.get_context("spawn")
    ended = processes.Value("i", 0)
    others = processes.Process(target=keep_asking, args=(address, work, callers, ended))
    others.start()
    try:
        time.sleep(2)
        yield ended
    finally:
        others.kill()


def times(client: dtn.Client, work: Work, numbers: Iterator[int], seconds: float) -> list[float]:
    found, end = [], time.perf_counter() + seconds
    while (start := time.perf_counter()) < end:
        work(client, next(numbers))
        found.append(time.perf_counter() - start)
        time.sleep(0.02)
    return found


def rows() -> Rows:
    small: dict[str, Work] = {"One point": one_point, "A new L-shape": new_domain}
    large: dict[str, tuple[Work, int]] = {
        "10 grids of 700²": (large_grid, 10),
        "100 such grids": (large_grid, 100),
        "10 new polygons of 1000 corners": (large_polygon, 10),
        "32 media of 128² pixels": (fine_pixels, 32),
    }
    for name, (large_work, callers) in large.items():
        with running() as server, dtn.Client(server.address) as client:
            client.register_domain(L_SHAPE, "ell")
            client.setup(CHEST, "chest")
            numbers = itertools.count()
            alone = [np.median(times(client, work, numbers, 1)) for work in small.values()]
            with beside(server.address, large_work, callers) as ended:
                cells: list[object] = [name]
                for work, usual in zip(small.values(), alone, strict=True):
                    ratios = np.percentile(times(client, work, numbers, SECONDS), [50, 95, 100])
                    cells.append(" / ".join(f"{ratio / usual:.1f}" for ratio in ratios))
                    cells[-1] = f"{cells[-1]} times {duration(usual)}"
                yield [*cells, ended.value, f"{mebibytes(server, 'VmHWM'):.0f}"]


def main() -> None:
    header = ["Beside", "One point", "A new L-shape", "Large calls ended", "MiB"]
    print_table("Fairness: median / 95% / worst", header, rows())


if __name__ == "__main__":
    main()
