"""A real dtn-server on a loopback port, and the command line pointed at it."""

import itertools
import json
import os
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("DTN_BIN", ROOT / "build" / "bin"))
L_SHAPE = {"outer": {"polygon": [[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]]}}
DISK = {"outer": {"circle": {"center": [0, 0], "radius": 1}}}


def case(name):
    return json.loads((ROOT / "tests" / "cases" / f"{name}.json").read_text())


def case_names(pattern):
    return sorted(path.stem for path in (ROOT / "tests" / "cases").glob(pattern))


def assert_close_and_honest(answer, truth, limit, uncertainty=1e-12):
    """`limit` and the truth's own `uncertainty` are relative to its largest value."""
    scale = abs(np.asarray(truth)).max()
    error = abs(np.array(answer["values"]) - truth) / scale
    estimate = np.array(answer["error_estimate"]) / scale
    assert error.max() <= limit
    assert (error <= 2 * estimate + uncertainty).all()
    assert estimate.max() <= 100 * limit


class Service:
    def __init__(self, folder, *flags):
        self.folder, self.flags = folder, flags
        self.numbers = itertools.count()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self, address="127.0.0.1:0"):
        command = [
            BIN / "dtn-server",
            "--listen",
            address,
            "--data-dir",
            self.folder / "data",
        ]
        self.process = subprocess.Popen([*command, *self.flags], stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().split()[-1]

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def file(self, content, extension="csv"):
        """A new file: JSON for a dict, text for a string, and rows for anything else."""
        if isinstance(content, dict):
            content, extension = json.dumps(content), "json"
        elif not isinstance(content, str):
            content = "".join(",".join(map(str, np.atleast_1d(row))) + "\n" for row in content)
        path = self.folder / f"input{next(self.numbers)}.{extension}"
        path.write_bytes(content.encode())
        return path

    def command(self, *words):
        """A word that is a dict, a list or an array becomes a file."""
        words = [self.file(w) if isinstance(w, dict | list | np.ndarray) else w for w in words]
        return [BIN / "dtn", "--server", self.address, *map(str, words)]

    def attempt(self, *words):
        return subprocess.run(self.command(*words), capture_output=True, text=True, timeout=600)

    def run(self, *words):
        done = self.attempt(*words)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def ask(self, *words):
        return json.loads(self.run(*words, "--json"))

    def values(self, *words):
        return np.array(self.ask(*words)["values"], dtype=float)

    def error(self, *words):
        done = self.attempt(*words)
        assert done.returncode in (1, 2), done.stdout
        assert done.stdout == ""
        return done.stderr
