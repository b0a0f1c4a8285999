"""Devices' files, and series of any length."""

import os
import pty
import re
import shlex
import subprocess
import sys

import devices
import numpy as np
import pytest
import scipy.io
from PIL import Image
from service import BELT, BIN, ROOT, SANITIZED, pixel_centers

from dtn import Error, Medium, Protocol

ADJACENT = Protocol.scan(current=0.005)
RIGHT = pixel_centers(32).real > 0


def breaths(belt, count=24):
    """A lung on the right, which fills and empties twice."""
    sigmas = 0.3 * (1 - 0.1 * np.sin(np.linspace(0, 2 * np.pi, count)) ** 2)
    lung = {"circle": {"center": [0.45, 0], "radius": 0.3}}
    media = [Medium(0.3, 0, [lung | {"conductivity": sigma}]) for sigma in sigmas]
    frames = belt.forward(ADJACENT, media).values
    return frames * np.random.default_rng(0).normal(1, 1e-4, frames.shape)


def saved(dtn, name, content):
    (dtn.folder / name).write_bytes(content)
    return dtn.folder / name


@pytest.mark.parametrize("extension", devices.WRITERS)
def test_each_format_gives_its_frames_to_every_client(dtn, client, extension):
    frames = np.random.default_rng(0).uniform(0.1, 1, (1 if extension == "txt" else 3, 208))
    if extension == "RAW":
        frames = frames + frames[:, [devices.PAIRS.index(pair[::-1]) for pair in devices.PAIRS]]
    if extension == "txt":
        frames = frames * (1 - 0.1j)
    file = saved(dtn, f"run.{extension}", devices.WRITERS[extension](frames))
    saved(dtn, "run.prl", b"Number of frames = 1\r\nFramerate = 13 per second\r\n")
    described, recording = dtn.ask("eit", "frames", file), client.recording(file)
    values = np.array(described["values"]) + 1j * np.array(described.get("values_imag", 0))
    assert values == pytest.approx(frames, rel=1e-6)
    assert np.array_equal(recording.values, values)
    assert np.array_equal(recording[[-1, 0]], values[[-1, 0]])
    assert (
        described.get("frame_rate") == recording.frame_rate == {"get": 13, "eit": 20}.get(extension)
    )
    assert recording.current == (None if extension == "RAW" else pytest.approx(0.005))
    dtn.run("eit", "frames", file, "-o", dtn.folder / "frames.csv")
    again = dtn.ask("eit", "frames", dtn.folder / "frames.csv")
    assert (again["values"], again.get("values_imag")) == (
        described["values"],
        described.get("values_imag"),
    )


def test_the_goe_fast_mode_has_its_reciprocals_filled_in(dtn):
    frames = np.where(devices.LATER, np.arange(1.0, 209), 0)[None]
    values = dtn.values("eit", "frames", saved(dtn, "fast.get", devices.goe(frames)))[0]
    assert values[26] == values[0] == 1
    assert values.min() > 0


ONES = np.ones((2, 208))
DAMAGED = {
    "a.get": (devices.goe(ONES)[:1500], "ends at byte 1500, but frame 2 takes the bytes from 1024"),
    "empty.get": (b"", "ends at byte 0"),
    "b.get": (b"---Draeger EIT-Software---".ljust(1024), "Draeger's version of the get format"),
    "c.get": (devices.goe(ONES) + b"\x80\xbf" * 512, "in frame 3, at byte 2048"),
    "a.raw": (devices.sheffield(ONES)[:-1], "ends at byte 831"),
    "b.raw": (b"text" * 104, "no voltages"),
    "a.eit": (devices.draeger(ONES, 32), "version 32 of Draeger's format"),
    "b.eit": (devices.draeger(ONES)[:100], "ends at byte 100, within its header"),
    "c.eit": (devices.draeger(ONES)[:7000], "ends at byte 7000, but frame 2"),
    "d.eit": (bytes(6000), "not a Draeger recording"),
    "a.txt": (devices.manchester(ONES)[:8100], "ends at byte 8100, after 94 of its 208"),
    "b.txt": (devices.manchester(ONES)[:8120], "the line at byte 8100 is truncated"),
    "c.txt": (devices.manchester(ONES).replace(b"Adjacent", b"Opposite"), "Opposite"),
}


def test_a_damaged_file_is_refused_with_its_place(dtn, client):
    for name, (content, cause) in DAMAGED.items():
        file = saved(dtn, name, content)
        assert cause in dtn.error("eit", "frames", file)
        assert cause in dtn.error("eit", "image", BELT, "--data", file)
        with pytest.raises(Error, match=cause):
            client.recording(file)[:]
    saved(dtn, "short.prl", b"Number of frames = 3\n")
    assert "states 3 frames" in dtn.error(
        "eit", "frames", saved(dtn, "short.get", devices.goe(ONES))
    )


def test_a_recording_needs_its_own_protocol_and_electrodes(dtn, client):
    file = saved(dtn, "run.get", devices.goe(breaths(client.setup(BELT), 3)))
    query = ["--data", file, "--pixels", 8]
    own = dtn.values("eit", "image", BELT, *query)
    named = dtn.values("eit", "image", BELT, *query, "--protocol", "eidors")
    np.testing.assert_allclose(named, own, atol=1e-7)
    assert "holds the adjacent" in dtn.error("eit", "image", BELT, *query, "--protocol", "skip-2")
    other = BELT | {"electrodes": {"count": 8}}
    assert "16 electrodes, and the setup has 8" in dtn.error("eit", "image", other, *query)
    with pytest.raises(ValueError, match="its own protocol"):
        client.setup(BELT).image(Protocol.scan(2), client.recording(file))


@pytest.mark.parametrize("units", [{}, {"current": "mA", "voltage": "mV"}])
def test_a_calibrated_device_gives_siemens_in_any_units(dtn, client, units):
    frames = breaths(client.setup(BELT), 3)
    water = saved(dtn, "water.txt", devices.manchester(frames))
    stronger = saved(dtn, "again.txt", devices.manchester(2 * frames, 0.01))
    setup = BELT | {"units": units}
    assert dtn.ask("eit", "fit", setup, "--reference", water)["conductivity"] == pytest.approx(
        0.3, rel=1e-3
    )
    assert (
        np.nanmax(abs(dtn.values("eit", "image", setup, "--data", stronger, "--reference", water)))
        < 1e-6
    )
    belt, recording = client.setup(setup), client.recording(water)
    images = belt.image(recording.protocol, client.recording(stronger), recording)
    assert images.background.conductivity == pytest.approx(0.3, rel=1e-3)
    assert np.nanmax(abs(images.values)) < 1e-6


def test_an_unknown_gain_leaves_the_scale_to_the_setup(dtn, client):
    file = saved(dtn, "run.get", devices.goe(1000 * breaths(client.setup(BELT), 5)))
    query = ["eit", "image", BELT | {"conductivity": 0.3}, "--data", file, "--pixels", 8]
    np.testing.assert_allclose(
        dtn.values(*query), 0.3 * dtn.values(*query, "--relative"), atol=1e-12
    )


@pytest.mark.parametrize("algorithm", ["linear", "greit"])
def test_a_series_is_one_in_every_client_and_size_of_request(dtn, client, algorithm):
    belt = client.setup(BELT)
    file = saved(dtn, "run.eit", devices.draeger(np.tile(breaths(belt), (13, 1))))
    recording = client.recording(file)
    query = ["eit", "image", BELT, "--data", file, "--algorithm", algorithm, "--relative"]
    answer = dtn.ask(*query, "--pixels", 32)
    images = np.array(answer["values"], float)
    assert len(set(answer["regularisation"])) == 1
    assert np.nanmax(abs(images.mean(axis=0))) < 1e-6
    tidal = images[0] - images[6]
    assert np.nansum(tidal[RIGHT]) * (2 / 32) ** 2 == pytest.approx(0.1 * np.pi * 0.09, rel=0.2)

    settings = {"algorithm": algorithm, "relative": True, "pixels": 32}
    np.testing.assert_allclose(
        belt.image(recording.protocol, recording, **settings).values, images, atol=1e-6
    )
    whole = belt._ask(
        "Reconstruct",
        ADJACENT,
        None,
        frames={"values": {"rows": 312, "data": recording.values.tobytes(), "cols": 208}},
        pixels=1,
        algorithm="ALGORITHM_" + algorithm.upper(),
    )
    assert whole.regularisations == pytest.approx(answer["regularisation"])

    from_range = dtn.values(*query, "--pixels", 32, "--reference", "1-2")
    assert np.nanmax(abs(from_range[:2].mean(axis=0))) < 1e-6
    by_slice = belt.image(recording.protocol, recording, slice(2), **settings).values
    np.testing.assert_allclose(by_slice, from_range, atol=1e-6)
    assert "frames 300 to 400, but" in dtn.error(*query, "--reference", "300-400")


@pytest.mark.parametrize("factor", [0, np.nan, 30])
def test_a_lost_frame_is_named_and_spoils_no_other(dtn, client, factor):
    belt = client.setup(BELT)
    frames = breaths(belt)
    clean = belt.image(ADJACENT, np.delete(frames, 5, axis=0), pixels=8).values
    frames[5] *= factor
    query = ["eit", "image", BELT, "--data", frames, "--protocol", "adjacent", "--amplitude", 0.005]
    assert "1 of the frames are lost, from 6" in dtn.attempt(*query).stderr
    for images in belt.image(ADJACENT, frames, pixels=8).values, dtn.values(*query, "--pixels", 8):
        assert np.isnan(images[5]).all()
        np.testing.assert_allclose(np.delete(images, 5, axis=0), clean, atol=1e-9)


def test_a_short_event_in_a_quiet_series_keeps_its_size(client):
    belt = client.setup(BELT)
    event = breaths(belt)
    quiet = event[0] * np.random.default_rng(1).normal(1, 1e-3, (2000, 208))
    where = {"points": [[0.45, 0]], "relative": True}
    alone = belt.image(ADJACENT, event[6], event[0], **where).values
    for series, number in (np.r_[quiet[:200], event], 206), (np.r_[quiet, event[6:7]], 2000):
        within = belt.image(ADJACENT, series, slice(100), **where).values[number]
        assert within == pytest.approx(alone, rel=0.35)


def peak_memory(command):
    """In MiB. A small launcher keeps the test's own memory out of the count."""
    launch = "import os, sys\nchild = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:])\n"
    launch += "print(os.wait4(child, 0)[2].ru_maxrss)"
    return int(subprocess.check_output([sys.executable, "-c", launch, *command])) / 1024


def test_a_long_recording_takes_no_more_memory(dtn, client):
    short, peaks = devices.goe(breaths(client.setup(BELT), 20)), []
    for repeats in 50, 1000:
        file, images = saved(dtn, "run.get", short * repeats), dtn.folder / "images.npy"
        peaks.append(
            peak_memory(
                dtn.command("eit", "image", BELT, "--data", file, "--pixels", 32, "-o", images)
            )
        )
    values = np.load(images, mmap_mode="r")
    assert values.shape == (20_000, 32, 32)
    np.testing.assert_array_equal(values[-20:], values[:20])
    assert SANITIZED or peaks[1] < peaks[0] + 40  # The images and their estimates have 310 MiB.


def test_a_terminal_sees_the_progress(dtn, client):
    file = saved(dtn, "run.get", devices.goe(breaths(client.setup(BELT), 2)))
    screen, terminal = pty.openpty()
    query = ["eit", "image", BELT, "--data", file, "--algorithm", "absolute", "--pixels", 1]
    subprocess.run(dtn.command(*query), stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert re.search(r"\[#+ +\] 1 of 2 frames, step 1, misfit", os.read(screen, 1 << 16).decode())


def test_every_file_of_a_series_has_the_same_numbers(dtn, client):
    file = saved(dtn, "run.get", devices.goe(np.tile(breaths(client.setup(BELT)), (12, 1))))
    for where, shape in (
        (["--pixels", 16], (288, 16, 16)),
        (["--at", "0.4,0", "--at", "0,0.1"], (288, 2)),
    ):
        query = ["eit", "image", BELT, "--data", file, *where]
        values = dtn.values(*query)
        assert values.shape == shape
        for name in "out.npy", "out.mat", "out.csv":
            dtn.run(*query, "-o", dtn.folder / name)
        np.testing.assert_array_equal(np.load(dtn.folder / "out.npy"), values)
        np.testing.assert_array_equal(scipy.io.loadmat(dtn.folder / "out.mat")["values"], values)
    table = np.genfromtxt(dtn.folder / "out.csv", delimiter=",", names=True)
    assert np.array_equal(table["value"], values.ravel())
    assert list(table[-1])[:3] == [288, 0, 0.1]


def test_the_pictures_move_and_mark_the_first_electrode(dtn, client):
    file = saved(dtn, "run.eit", devices.draeger(breaths(client.setup(BELT))))
    for name in "out.gif", "out.png":
        dtn.run("eit", "image", BELT, "--data", file, "-o", dtn.folder / name)
    film = Image.open(dtn.folder / "out.gif")
    assert (film.n_frames, film.info["duration"], film.info["loop"]) == (24, 50, 0)
    redness = []
    for frame in 0, 6:
        film.seek(frame)
        red, _, blue = film.convert("RGB").getpixel((340, 233))
        redness.append(red - blue)
    assert redness[0] > 50 > -50 > redness[1]
    still = np.array(Image.open(dtn.folder / "out.png"), int)
    rows, columns = np.nonzero(
        (still[..., 1] > still[..., 0] + 100) & (still[..., 1] > still[..., 2] + 60)
    )
    assert (rows.mean(), columns.mean()) == pytest.approx((91, 395), abs=3)
    assert np.ptp(np.nonzero(still[740:, :, 2] > still[740:, :, 0] + 100)[1]) > 550
    assert "on pixels" in dtn.error(
        "eit", "image", BELT, "--data", file, "--at", "0,0", "-o", "x.gif"
    )


def test_the_tutorial_from_a_recording(dtn, tmp_path):
    page = (ROOT / "docs" / "breathing.md").read_text()
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    shell, python = (
        "\n".join(re.findall(f"```{kind}\n(.*?)```", page, re.DOTALL)) for kind in ("sh", "python")
    )
    settings = {"DTN_SERVER": dtn.address, "PYTHONPATH": str(ROOT / "client" / "python" / "src")}
    run = {"cwd": tmp_path, "env": os.environ | settings, "text": True}
    subprocess.check_output(["bash", "-ec", f"PATH={shlex.quote(str(BIN))}:$PATH\n{shell}"], **run)
    assert Image.open(tmp_path / "breathing.gif").n_frames == 104
    assert "65%" in subprocess.check_output([sys.executable, "-B", "-c", python], **run)
    subprocess.check_output([sys.executable, "-B", "examples/simulate_breathing.py", "."], **run)
    made, kept = (
        np.fromfile(folder / "breathing.get", "<f4") for folder in (tmp_path, ROOT / "examples")
    )
    np.testing.assert_allclose(made, kept, rtol=1e-4)


# The rest is on public recordings.


def test_public_recordings_have_their_check_figures(dtn, public_data):
    for name, count, first, reciprocal in [
        ("lung_neonate_goemf/P04P-1016.get", 220, 0.396004, 0.378845),
        ("lung_draeger_pulmovista/ID_SC_10_60.eit", 60, 0.0425539, 0.0424267),
        ("lung_pig_sheffield/2-injury.RAW", 241, 899900, 899900),
        ("tank_manchester_lct/metal_1.txt", 1, 0.031204, 0.031246),
    ]:
        values = dtn.values("eit", "frames", public_data / name)
        assert (len(values), *values[0, [0, 26]]) == pytest.approx(
            (count, first, reciprocal), rel=2e-6
        )


def imaged(dtn, file, algorithm, *more):
    answer = dtn.ask(
        "eit", "image", BELT, "--data", file, "--pixels", 32, "--algorithm", algorithm, *more
    )
    assert answer["bad_electrodes"] == []
    return np.array(answer["values"], float), answer.get("frame_rate")


@pytest.mark.parametrize("algorithm", ["linear", "greit"])
def test_the_newborn_and_the_pig_breathe_at_their_rates(dtn, public_data, algorithm):
    for name, truth in (
        ("lung_neonate_goemf/P04P-1016", 37.7),
        ("lung_pig_peep_goemf/p1130107", 42.1),
    ):
        images, rate = imaged(dtn, public_data / f"{name}.get", algorithm)
        wave = np.nansum(images, axis=(1, 2))
        spectrum = abs(np.fft.rfft(wave * np.hanning(len(wave)), 1 << 15))
        a_minute = 60 * np.fft.rfftfreq(1 << 15, 1 / rate)
        assert a_minute[np.argmax(spectrum * (a_minute > 3))] == pytest.approx(truth, abs=1)


@pytest.mark.parametrize("algorithm", ["linear", "greit"])
@pytest.mark.parametrize("pig", [1, 2, 3])
def test_each_injured_pig_loses_ventilation_on_its_left(dtn, public_data, algorithm, pig):
    shares = []
    for state in "control", "injury":
        swings = imaged(dtn, public_data / f"lung_pig_sheffield/{pig}-{state}.RAW", algorithm)[
            0
        ].std(axis=0)
        shares.append(np.nansum(swings[RIGHT]) / np.nansum(swings))  # Electrode 5's half.
    assert shares[0] - shares[1] > 0.08


@pytest.mark.parametrize("algorithm", ["linear", "greit"])
def test_the_manchester_targets_have_their_places_and_signs(dtn, public_data, algorithm):
    folder = public_data / "tank_manchester_lct"
    facing = {"metal_1": [1], "metal_2_45": [1, 14.5], "metal_2_180": [1, 9]}
    facing |= {"plastic_1": [1], "plastic_2_90": [1, 13], "plastic_2_180": [1, 9]}
    for name, electrodes in facing.items():
        image, _ = imaged(
            dtn, folder / f"{name}.txt", algorithm, "--reference", folder / "water_1.txt"
        )
        image *= 1 if "metal" in name else -1
        places = 0.65j * np.exp(-2j * np.pi * (np.array(electrodes) - 1) / 16)
        distances = abs(pixel_centers(32)[..., None] - places)
        for near in np.moveaxis(distances < 0.1, -1, 0):
            assert image[near].max() > 0.6 * np.nanmax(abs(image))
        assert np.nanmax(image[distances.min(axis=-1) > 0.4]) < 0.5 * np.nanmax(image)
