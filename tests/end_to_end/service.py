"""A real dtn-server on a loopback port, and the command line pointed at it."""

import base64
import http.client
import itertools
import json
import os
import re
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("DTN_BIN", ROOT / "build" / "bin"))
# A sanitizer holds on to freed memory, and makes training ten times slower.
SANITIZED = "DTN_SANITIZED" in os.environ
# For a process that inherits nothing else.
SANITIZER_SETTINGS = {name: value for name, value in os.environ.items() if "SAN_OPTIONS" in name}
L_SHAPE = {"outer": {"polygon": [[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]]}}
DISK = {"outer": {"circle": {"center": [0, 0], "radius": 1}}}
BELT = DISK | {"electrodes": {"count": 16, "width": 0.1, "first": [0, 1], "direction": "clockwise"}}
KIT4_TANK = {
    "outer": {"circle": {"center": [0, 0], "radius": 0.14}},
    "electrodes": {"count": 16, "width": 0.025, "first": [0, 0.14], "direction": "clockwise"},
    "thickness": 0.07,
    "units": {"current": "mA"},
}
RPI_TANK = {
    "outer": {"circle": {"center": [0, 0], "radius": 0.15}},
    "electrodes": {"count": 32, "width": 0.025, "first": [0.147118, 0.029264]},
    "thickness": 0.016,
    "units": {"current": "mA", "voltage": "mV"},
}
# Training options for a job that outlasts any test.
ENDLESS = {"nodes": 64, "method": "adam", "adam": {"epochs": 10_000}}


def rows(points: np.ndarray) -> np.ndarray:
    """Of x and y, for complex points."""
    return np.c_[points.real, points.imag]


def pixel_centers(count):
    """Of the pixels over [-1, 1]², as complex numbers."""
    axis = (2 * np.arange(count) + 1) / count - 1
    return axis - 1j * axis[:, None]


def belt_image_query(frame, reference):
    flags = ["--protocol", "adjacent", "--data", frame, "--reference", reference]
    return ["eit", "image", BELT, *flags]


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


def write_mat_73(path, name, array):
    with h5py.File(path, "w", userblock_size=512) as file:
        text = h5py.h5t.C_S1.copy()
        text.set_size(7)
        attributes = file.create_dataset(name, data=array.T).attrs
        attributes.create("MATLAB_class", b"double", dtype=h5py.Datatype(text))
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def wait_for_state(client, job, state):
    for _ in range(3000):
        found = client.get("job", job)
        if found.state == found.State.Value("STATE_" + state):
            return
        time.sleep(0.02)
    raise TimeoutError(f"{job} never became {state}")


def refusal(folder, *flags):
    """What a server says when it will not start."""
    listen = [] if "--listen" in flags else ["--listen", "127.0.0.1:0"]
    data = [] if "--data-dir" in flags else ["--data-dir", folder / "data"]
    command = [BIN / "dtn-server", *data, *listen, *flags]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def scrape(address, password=None):
    connection = http.client.HTTPConnection(address)
    secret = base64.b64encode(f"prometheus:{password}".encode()).decode()
    connection.request("GET", "/metrics", headers={"Authorization": "Basic " + secret})
    reply = connection.getresponse()
    lines = [line for line in reply.read().decode().splitlines() if line.startswith("dtn_")]
    return reply.status, {line.split()[0]: float(line.split()[1]) for line in lines}


class Service:
    def __init__(self, folder, *flags, address="127.0.0.1:0", wrapper=()):
        self.folder, self.flags, self.wrapper = folder, flags, wrapper
        self.address = self.first_address = address
        self.numbers = itertools.count()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        """Unlike a kill, a stop lets a sanitizer look for leaks."""
        assert self.process.returncode is not None or self.stop() == 0, self.log()

    def launch(self, address=None):
        where = ["--listen", address or self.first_address, "--data-dir", self.folder / "data"]
        command = map(str, [*self.wrapper, BIN / "dtn-server", *where, *self.flags])
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)

    def start(self, address=None):
        self.launch(address)
        announcement = self.process.stdout.readline()
        assert announcement, self.log()
        self.address = announcement.split()[-1]

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def stop(self, patience=120):
        self.process.terminate()
        try:
            return self.process.wait(patience)
        finally:
            self.kill()

    def restart(self):
        self.kill()
        self.start(self.address)

    def log(self):
        return (self.folder / "log").read_text()

    def mib(self, field="VmRSS"):
        """Its resident memory, or the peak of that with "VmHWM"."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{field}:\s*(\d+)", status)[1]) / 1024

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
