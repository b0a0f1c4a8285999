"""Imaging: beside EIDORS, and from a device's file."""

import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from harness import BIN, ROOT, Rows, dtn, folder_in, row, running
from peers import seconds_each

CALLS = 5
ADJACENT = dtn.Protocol.scan()
# Centre, semi-axes, angle and conductivity.
ORGANS = [
    (-0.5 - 0.15j, (0.27, 0.48), 20, 0.5),
    (0.52 - 0.15j, (0.24, 0.42), -20, 0.5),
    (-0.05 + 0.42j, (0.23, 0.23), 0, 2),
]


def disk(electrodes: int, width: float) -> dict[str, Any]:
    """Numbered as EIDORS does."""
    return {
        "outer": {"circle": {"center": [0, 0], "radius": 1}},
        "electrodes": {
            "count": electrodes,
            "width": width,
            "first": [0, 1],
            "direction": "clockwise",
        },
    }


def in_eidors(folder: Path, work: str) -> Any:
    command = "eidors_imaging(getenv('DTN_EIDORS'), getenv('FOLDER'), getenv('WORK'))"
    subprocess.run(
        ["octave-cli", "--quiet", "--path", ROOT / "experiments", "--eval", command],
        env={**os.environ, "FOLDER": str(folder), "WORK": work},
        capture_output=True,
        check=True,
    )
    return scipy.io.loadmat(folder / "results.mat", squeeze_me=True)


def image_error(values: Any, points: Any) -> float:
    """The mean of |ln(image / truth)|."""
    truth = np.ones(len(points))
    for center, (a, b), degrees, conductivity in ORGANS:
        local = (points @ [1, 1j] - center) * np.exp(-1j * np.radians(degrees))
        truth[np.hypot(local.real / a, local.imag / b) < 1] = conductivity
    return float(abs(np.log(values / truth)).mean())


def greit(client: dtn.Client, folder: Path) -> Rows:
    # Each is a new setup, so nothing is kept from the one before.
    setups = [client.setup(disk(16, 0.1 + k / 1000)) for k in range(CALLS)]

    def build(setup: dtn.Setup) -> None:
        frame = setup.forward(ADJACENT).values
        setup.image(ADJACENT, frame, frame, algorithm="greit", pixels=32)

    theirs = float(in_eidors(folder, "greit")["seconds"])
    yield row("Building GREIT, with training; EIDORS", seconds_each(build, setups), theirs)


def absolute(client: dtn.Client, folder: Path) -> Rows:
    setup = client.setup(disk(32, 0))
    organs = [
        {
            "ellipse": {"center": [c.real, c.imag], "semi_axes": axes, "angle_degrees": angle},
            "conductivity": s,
        }
        for c, axes, angle, s in ORGANS
    ]
    clean = setup.forward(ADJACENT, dtn.Medium(inclusions=organs)).values
    frames = clean * (1 + 1e-3 * np.random.default_rng(0).standard_normal((CALLS + 1, clean.size)))
    runs = []
    for hyperparameter in 1e-1, 3e-2, 1e-2, 3e-3, 1e-3:
        scipy.io.savemat(
            folder / "frame.mat", {"frame": frames[0], "hyperparameter": hyperparameter}
        )
        runs.append(in_eidors(folder, "absolute"))
    best = min(runs, key=lambda run: image_error(run["values"], run["centers"]))
    points = best["centers"]

    def image(frame: Any) -> Any:
        return setup.image(ADJACENT, frame, algorithm="absolute", points=points).values

    errors = image_error(image(frames[0]), points), image_error(best["values"], points)
    yield row(
        "An absolute image; EIDORS",
        seconds_each(image, frames[1:]),
        float(best["seconds"]),
        *errors,
    )


def reconstructions() -> Rows:
    folder_in("DTN_EIDORS")
    with running(cores=1) as server, dtn.Client(server.address) as client:
        yield from greit(client, server.folder)
        yield from absolute(client, server.folder)


def recording() -> Rows:
    """Each file has new noise, so its reconstruction is built afresh."""
    example = np.fromfile(ROOT / "examples" / "breathing.get", "<f4").reshape(-1, 256)
    with running(cores=1) as server, tempfile.TemporaryDirectory() as folder:
        setup, file = server.file(disk(16, 0.1)), Path(folder) / "long.get"
        for algorithm in "linear", "greit":
            command = [str(BIN / "dtn"), "--server", server.address, "eit", "image", str(setup)]
            command += [
                "--data",
                str(file),
                "--algorithm",
                algorithm,
                "--pixels",
                "32",
                "-o",
                f"{folder}/images.npy",
            ]
            times = []
            for seed in range(CALLS + 1):
                noise = np.random.default_rng(seed).normal(1, 1e-3, (1500, 256))
                (np.resize(example, noise.shape) * noise).astype("<f4").tofile(file)
                start = time.perf_counter()
                subprocess.run(command, capture_output=True, check=True)
                times.append(time.perf_counter() - start)
            yield row(
                f"1500 frames from a file to a file, `{algorithm}`",
                float(np.median(times[1:])),
                None,
            )
