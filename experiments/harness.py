"""Runs `dtn` against a server of its own, and prints Markdown tables."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build" / "bin"
sys.path.insert(0, str(ROOT / "client" / "python" / "src"))
import dtn as dtn  # noqa: E402

Rows = Iterator[list[object]]


class Dtn:
    def __init__(self, folder: Path, address: str, pid: int) -> None:
        self.folder = folder
        self.address = address
        self.pid = pid
        self._numbers = itertools.count()

    def file(self, content: object) -> Path:
        path = self.folder / f"{next(self._numbers)}.json"
        path.write_text(json.dumps(content))
        return path

    def ask(self, *words: object) -> Any:
        command = [str(BIN / "dtn"), "--server", self.address, "--json", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return json.loads(done.stdout)


@contextlib.contextmanager
def running(data: Path | None = None, cores: int | None = None) -> Iterator[Dtn]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = str(data or scratch)
        command = [str(BIN / "dtn-server"), "--listen", "127.0.0.1:0", "--data-dir", folder]
        if cores:
            some = sorted(os.sched_getaffinity(0))[-cores:]
            command = ["taskset", "--cpu-list", ",".join(map(str, some)), *command]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            try:
                assert server.stdout
                yield Dtn(Path(folder), server.stdout.readline().split()[-1], server.pid)
            finally:
                server.terminate()


def mebibytes(server: Dtn, field: str) -> float:
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(status.split(field + ":")[1].split()[0]) / 1024


def freefem(script: Path, *numbers: float) -> list[float]:
    """Gives a script these numbers, on one thread, and returns those that it prints."""
    environment = {"FF_LOADPATH": "/usr/lib/freefem++", **os.environ, "OPENBLAS_NUM_THREADS": "1"}
    command = ["FreeFem++-nw", "-v", "0", str(script)]
    given = "".join(f"{number}\n" for number in numbers)
    output = subprocess.check_output(command, input=given, env=environment, text=True)
    return [float(word) for word in output.split()]


def relative_error(values: Any, truth: Any) -> float:
    return float(abs(np.asarray(values) - truth).max() / abs(np.asarray(truth)).max())


def case(name: str) -> Any:
    return json.loads((ROOT / "tests" / "cases" / f"{name}.json").read_text())


def print_table(title: str, header: list[str], rows: Iterable[list[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def short(number: float) -> str:
    return f"{number:.2f}" if number >= 0.095 else f"{number:.0e}".replace("e-0", "e-")


def duration(seconds: float) -> str:
    size, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * size:.3g} {unit}"


def row(work: str, ours: float, theirs: float | None, *errors: float) -> list[object]:
    compared = ["", ""]
    if theirs:
        ratio = (
            f"{ours / theirs:.2f}× the time" if ours > theirs else f"{theirs / ours:.1f}× faster"
        )
        compared = [duration(theirs), ratio]
    return [work, duration(ours), *compared, " / ".join(map(short, errors))]


def folder_in(variable: str) -> Path:
    if not os.environ.get(variable):
        raise LookupError(f"{variable} is not set")
    return Path(os.environ[variable])
