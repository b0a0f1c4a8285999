"""Each feature, small and large, through each interface that users call.

Every call has new noisy data, and every interface a new server on one store. C++ and Octave send
the requests that Python sent.
"""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from harness import BIN, ROOT, Rows, dtn, duration, print_table, running
from outlines import jagged

CALLS = 4  # The first warms the server, and is left out.
SCAN = dtn.Protocol.scan()
ADJACENT = ["--protocol", "adjacent"]
OCTAVE = """load requests.mat
for k = 1:numel(requests)
  tic; reply = dtn_call(method, requests{k}); printf('%g\\n', toc);
end"""


@dataclass
class Feature:
    name: str
    # From a generator of random numbers to the call's own data.
    data: Callable[[Any], Any]
    python: Callable[[dtn.Client, Any], Any]
    # The data follow these as a file, or as they are if they are text.
    words: list[Any]


class Recorder(dtn.Client):
    """Remembers its last request."""

    last: tuple[str, Any]

    def _send(self, method: str, request: Any) -> Any:
        self.last = (method, request)
        return super()._send(method, request)

    def _stream(self, method: str, requests: Iterator[Any]) -> Iterator[Any]:
        sent = list(requests)
        self.last = ("Reconstruct", sent[0]) if len(sent) == 1 else ("", None)
        return super()._stream(method, iter(sent))


def register(client: dtn.Client) -> None:
    client.register_domain(jagged(23), "flat")
    client.register_domain({"ellipsoid": {"center": [0, 0, 0], "semi_axes": [1, 0.8, 0.7]}}, "egg")
    client.setup(ROOT / "examples" / "chest.json", "chest")
    client.setup(ROOT / "examples" / "tank.json", "tank")


def laplace_features() -> Iterator[Feature]:
    def noise(*shape: int) -> Callable[[Any], Any]:
        return lambda random: random.normal(size=shape)

    def wave(random: Any) -> str:
        return f"sin({random.uniform(2, 3):.4f}*x*y)"

    for cases in (1, 2000):
        yield Feature(
            f"Flux, {cases} noisy",
            noise(cases, 256),
            lambda client, data: client.operator("flat").flux(data),
            ["flux", "flat", "--values"],
        )
    for grid in (4, 400):

        def on_grid(client: dtn.Client, g: str, grid: int = grid) -> Any:
            return client.operator("flat").interior(g, grid=grid)

        yield Feature(
            f"Interior, {grid}² points",
            wave,
            on_grid,
            ["interior", "flat", "--grid", grid, "--g"],
        )
    yield Feature(
        "Poisson, 50² points",
        wave,
        lambda client, f: client.operator("flat").poisson(f, "0", grid=50),
        ["poisson", "flat", "--grid", 50, "--g", "0", "--f"],
    )
    yield Feature(
        "A solid's interior, 20³ points",
        wave,
        lambda client, g: client.operator("egg").interior(g, grid=20),
        ["interior", "egg", "--grid", 20, "--g"],
    )


def medium_features(side: int) -> Iterator[Feature]:
    def pixels(random: Any) -> Any:
        return random.lognormal(0, 0.1, (side, side))

    for name in ("forward", "sensitivity"):

        def ask(client: dtn.Client, data: Any, name: str = name) -> Any:
            return getattr(client.setup("chest"), name)(SCAN, dtn.Medium(conductivity=data))

        words = ["eit", name, "chest", *ADJACENT, "--conductivity"]
        yield Feature(f"{name.title()}, {side}² pixels", pixels, ask, words)


def image_feature(client: dtn.Client, setup: str, algorithm: str, frames: int) -> Feature:
    reference = client.setup(setup).forward(SCAN).values
    changed = (
        client.setup(setup).forward(SCAN, dtn.Medium(conductivity="1.2+0.1*tanh(20*x)")).values
    )
    given: dict[str, Any] = {} if algorithm == "absolute" else {"reference": reference}
    flags = ["--reference", reference[None]] if given else []
    return Feature(
        f"Images of the {setup}, {frames} {algorithm}",
        lambda random: changed * random.normal(1, 1e-3, (frames, changed.size)),
        lambda to, data: to.setup(setup).image(SCAN, data, algorithm=algorithm, **given),
        ["eit", "image", setup, *ADJACENT, "--algorithm", algorithm, *flags, "--data"],
    )


def features(client: dtn.Client) -> Iterator[Feature]:
    yield from laplace_features()
    for side in (16, 96):
        yield from medium_features(side)
    yield Feature(
        "A solid's frame",
        lambda random: f"1+{random.uniform(1, 2):.4f}*z",
        lambda to, data: to.setup("tank").forward(SCAN, dtn.Medium(conductivity=data)),
        ["eit", "forward", "tank", *ADJACENT, "--conductivity"],
    )
    for algorithm, frames in (("linear", 1), ("linear", 3000), ("greit", 1), ("absolute", 1)):
        yield image_feature(client, "chest", algorithm, frames)
    yield image_feature(client, "tank", "linear", 1)


def timed(work: Callable[..., Any], *arguments: Any) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def run_command(address: str, folder: Path, words: list[Any]) -> float:
    for place, word in enumerate(words):
        if isinstance(word, np.ndarray):
            words[place] = folder / f"{place}.npy"
            np.save(words[place], word)
    command = [BIN / "dtn", "--server", address, "-o", folder / "out.npy", *words]
    return timed(lambda: subprocess.run(list(map(str, command)), check=True, capture_output=True))


def as_struct(message: Any) -> Any:
    if message.DESCRIPTOR.name == "Matrix":
        return np.frombuffer(message.data).reshape(message.rows, message.cols)
    if message.DESCRIPTOR.name == "Complex":
        return complex(message.re, message.im)

    def convert(field: Any, value: Any) -> Any:
        if field.enum_type:
            return field.enum_type.values_by_number[value].name
        return (
            as_struct(value)
            if field.message_type
            else value
            if isinstance(value, str)
            else float(value)
        )

    return {
        field.name: np.array([convert(field, one) for one in value], dtype=object)
        if field.label == field.LABEL_REPEATED
        else convert(field, value)
        for field, value in message.ListFields()
    }


def printed_times(command: list[Any], folder: Path, address: str) -> list[float]:
    output = subprocess.check_output(command, cwd=folder, env={"DTN_SERVER": address}, text=True)
    return [float(line) for line in output.split()]


def from_cpp(address: str, folder: Path, sent: list[tuple[str, Any]]) -> list[float]:
    for number, (_, request) in enumerate(sent):
        (folder / str(number)).write_bytes(request.SerializeToString())
    command = [BIN / "dtn-bench", "replay", address, sent[0][0], *map(str, range(len(sent)))]
    return printed_times(command, folder, address)


def from_octave(address: str, folder: Path, sent: list[tuple[str, Any]]) -> list[float]:
    requests = np.array([as_struct(request) for _, request in sent], dtype=object)
    scipy.io.savemat(folder / "requests.mat", {"method": sent[0][0], "requests": requests})
    command = ["/usr/bin/octave-cli", "--quiet", "--path", BIN.parent / "matlab", "--eval", OCTAVE]
    return printed_times(command, folder, address)


def measure(feature: Feature, folder: Path) -> list[list[float]]:
    inputs = [feature.data(np.random.default_rng(seed)) for seed in range(CALLS)]
    times, sent = [], []
    with running(folder / "data") as server, Recorder(server.address) as client:
        for data in inputs:
            feature.python(client, data)
            sent.append(client.last)
    with running(folder / "data") as server, dtn.Client(server.address) as plain:
        times.append([timed(feature.python, plain, data) for data in inputs])
    with running(folder / "data") as server:
        times.append([run_command(server.address, folder, [*feature.words, x]) for x in inputs])
    for replay in (from_cpp, from_octave) if sent[0][0] else ():
        with running(folder / "data") as server:
            times.append(replay(server.address, folder, sent))
    return times


def rows() -> Rows:
    with tempfile.TemporaryDirectory() as scratch:
        with running(Path(scratch, "data")) as server, dtn.Client(server.address) as client:
            register(client)
            all_features = list(features(client))
        for feature in all_features:
            times = [
                duration(statistics.median(one[1:])) for one in measure(feature, Path(scratch))
            ]
            yield [feature.name, *times, *[""] * (4 - len(times))]


def main() -> None:
    print_table("Interfaces", ["Work", "Python", "Command line", "C++", "Octave"], rows())


if __name__ == "__main__":
    main()
