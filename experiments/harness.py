"""Runs `dtn` against a server of its own, and prints Markdown tables."""

import contextlib
import itertools
import json
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build" / "bin"


class Dtn:
    def __init__(self, folder: Path, address: str) -> None:
        self.folder = folder
        self.address = address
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
def running() -> Iterator[Dtn]:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(BIN / "dtn-server"), "--listen", "127.0.0.1:0", "--data-dir", folder]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            try:
                assert server.stdout
                yield Dtn(Path(folder), server.stdout.readline().split()[-1])
            finally:
                server.terminate()


def case(name: str) -> Any:
    return json.loads((ROOT / "tests" / "cases" / f"{name}.json").read_text())


def print_table(title: str, header: list[str], rows: Iterable[list[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def short(number: float) -> str:
    return f"{number:.2f}" if number >= 0.095 else f"{number:.0e}".replace("e-0", "e-")
