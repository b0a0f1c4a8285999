"""The cell engine beside EIDORS and pyEIT, from Python, with a new medium in every call."""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from harness import ROOT, Rows, dtn, folder_in, relative_error, row, running

CALLS = 12
BATCH = 64


def random_media(centers: Any, count: int, noise: float, seed: int) -> Any:
    """Three blobs of up to three times the background or a third of it, and log-normal noise."""
    rng = np.random.default_rng(seed)
    places = rng.uniform(-0.6, 0.6, (count, 3, 1, 2))
    blobs = np.exp(-((centers - places) ** 2).sum(axis=-1) / 0.08)
    logarithms = (rng.uniform(-1.1, 1.1, (count, 3, 1)) * blobs).sum(axis=1)
    return np.exp(logarithms + rng.normal(0, noise, logarithms.shape))


def seconds_each(work: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    times = []
    for one in inputs:
        start = time.perf_counter()
        work(one)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def run_eidors(folder: Path, electrodes: int) -> None:
    command = "eidors_disk(getenv('DTN_EIDORS'), getenv('FOLDER'), str2num(getenv('COUNT')))"
    subprocess.run(
        ["octave-cli", "--quiet", "--path", ROOT / "experiments", "--eval", command],
        env={**os.environ, "FOLDER": str(folder), "COUNT": str(electrodes)},
        capture_output=True,
        check=True,
    )


def beside_eidors(client: dtn.Client, folder: Path, electrodes: int, noise: float) -> Rows:
    run_eidors(folder, electrodes)
    model = scipy.io.loadmat(folder / "model.mat")
    mesh = model["nodes"], model["elements"].astype(int) - 1
    values = random_media(mesh[0][mesh[1]].mean(axis=1), CALLS + 3 * BATCH, noise, electrodes)
    scipy.io.savemat(folder / "media.mat", {"media": values[:CALLS]})
    run_eidors(folder, electrodes)
    theirs = scipy.io.loadmat(folder / "results.mat")
    their_forward, their_jacobian = (np.median(theirs[name]) for name in ("forward", "jacobian"))

    setup = client.mesh_setup(
        mesh, model["electrode_nodes"].astype(int) - 1, model["contact_impedance"]
    )
    scan = dtn.Protocol.scan(eidors=True, current=10)
    media = [dtn.Medium(conductivity=one) for one in values]
    # No truth is known, so a far finer solution stands in for it.
    truth = setup.forward(scan, media[0], tolerance=1e-4 if noise else 1e-5).values
    voltages = setup.forward(scan, media[0]).values
    errors = relative_error(voltages, truth), relative_error(theirs["voltages"][0], truth)
    forward = seconds_each(lambda one: setup.forward(scan, one), media[:CALLS])
    batches = (media[CALLS + k * BATCH :][:BATCH] for k in range(3))
    batch = seconds_each(lambda some: setup.forward(scan, some), batches) / BATCH
    jacobian = seconds_each(lambda one: setup.sensitivity(scan, one), media[:CALLS])
    values_alone = seconds_each(lambda one: setup.jacobian(scan, one), media[:CALLS])
    vjp = seconds_each(lambda one: setup.vjp(scan, one, truth), media[:CALLS])

    kind = f"{electrodes} electrodes, {'noisy' if noise else 'smooth'}"
    yield row(f"Forward, {kind}; EIDORS", forward, their_forward, *errors)
    yield row(f"One medium in a batch of {BATCH}", batch, their_forward)
    yield row("The Jacobian, with its estimates", jacobian, their_jacobian)
    yield row("Its values alone", values_alone, their_jacobian)
    yield row("`vjp`; dtn's forward call", vjp, forward)


def eidors() -> Rows:
    folder_in("DTN_EIDORS")
    with running(cores=1) as server, dtn.Client(server.address) as client:
        for electrodes, noise in (16, 0), (16, 0.2), (32, 0):
            with tempfile.TemporaryDirectory() as folder:
                yield from beside_eidors(client, Path(folder), electrodes, noise)


def pyeit() -> Rows:
    sys.path.append(str(folder_in("DTN_PYEIT")))
    mesh = importlib.import_module("pyeit.mesh").create(16, h0=0.05)
    protocol = importlib.import_module("pyeit.eit.protocol").create(16)
    theirs = importlib.import_module("pyeit.eit.fem").EITForward(mesh, protocol)
    media = random_media(mesh.node[mesh.element, :2].mean(axis=1), CALLS, 0, 1)
    with running(cores=1) as server, dtn.Client(server.address) as client:
        ours = dtn.EITForward(mesh, protocol, client)
        truth = dtn.EITForward(mesh, protocol, client, 1e-5).solve_eit(media[0])
        errors = [relative_error(one.solve_eit(media[0]), truth) for one in (ours, theirs)]
        times = [seconds_each(one.solve_eit, media) for one in (ours, theirs)]
        yield row(f"`solve_eit`, {len(mesh.element):,} triangles; pyEIT", *times, *errors)
        times = [seconds_each(one.compute_jac, media[:3]) for one in (ours, theirs)]
        yield row("`compute_jac`", *times)
