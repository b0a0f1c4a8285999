"""Images from simulated and measured frames."""

import re
import shlex
import subprocess

import numpy as np
import pytest
from service import BIN, DISK, KIT4_TANK, ROOT, RPI_TANK, pixel_centers

from dtn import Error, Medium, Protocol

ADJACENT = Protocol.scan()
TANK = {**DISK, "electrodes": {"count": 16, "width": 0.2}}
ROD = {"circle": {"center": [0.4, 0.3], "radius": 0.22}, "conductivity": 0}
BAR = {
    "ellipse": {"center": [-0.35, -0.3], "semi_axes": [0.35, 0.15], "angle_degrees": -30},
    "conductivity": 50,
}


def extremes(image):
    """Where the image is lowest and where it is highest."""
    where = pixel_centers(len(image)).ravel()
    return where[np.nanargmin(image)], where[np.nanargmax(image)]


def simulate(tank, *inclusions, conductivity=0.5, seed=0):
    clean = tank.forward(ADJACENT, Medium(conductivity, 0.02, inclusions)).values
    return clean * (1 + 1e-3 * np.random.default_rng(seed).standard_normal(clean.size))


def test_a_weak_object_has_its_place_sign_and_strength(client):
    tank = client.setup(TANK)
    image = tank.image(
        ADJACENT, simulate(tank, {**ROD, "conductivity": 0.45}, seed=1), simulate(tank)
    )
    assert abs(extremes(image.values)[0] - (0.4 + 0.3j)) < 0.1
    assert np.nansum(image.values) * (2 / 64) ** 2 == pytest.approx(
        -0.05 * np.pi * 0.22**2, rel=0.15
    )
    assert (np.isnan(image.values) == (abs(pixel_centers(64)) > 1)).all()
    far = abs(pixel_centers(64) - (0.4 + 0.3j)) > 0.4
    assert np.nanmax(abs(image.values / image.error_estimate)[far]) < 3


def test_noisier_frames_are_regularised_more(client):
    tank = client.setup(TANK)
    frame = simulate(tank, ROD)
    noisy = frame + 0.02 * np.random.default_rng(0).standard_normal(frame.size)
    quiet, loud = (
        tank.image(ADJACENT, one, simulate(tank)).regularisations[0] for one in (frame, noisy)
    )
    assert loud > 3 * quiet


def test_gaps_and_a_bad_electrode_spoil_nothing(client):
    tank = client.setup(TANK)
    frame, reference = simulate(tank, ROD, BAR), simulate(tank, seed=1)
    frame[::11], reference[5] = np.nan, np.nan
    frame[(tank.labels(ADJACENT) == 12).any(axis=1)] = 7
    low, high = extremes(
        tank.image(ADJACENT, abs(frame), reference, dropped_electrodes=[12], magnitudes=True).values
    )
    assert abs(low - (0.4 + 0.3j)) < 0.15
    assert abs(high - (-0.35 - 0.3j)) < 0.2


def test_the_instruments_ground_does_not_matter(client):
    tank, protocol = client.setup(TANK), Protocol.trigonometric()
    frame, reference = (
        tank.forward(protocol, Medium(0.5, inclusions=some)).values for some in ([ROD], [])
    )
    shifted = (frame - frame[:, :1]).ravel(), (reference - reference[:, 3:4]).ravel()
    assert tank.fit(protocol, shifted[1]).misfit < 1e-6
    centred = tank.image(protocol, frame, reference).values
    np.testing.assert_allclose(tank.image(protocol, *shifted).values, centred, atol=1e-6)


def test_a_complex_change_stays_complex(client):
    tank = client.setup(TANK)
    frame = simulate(tank, {**ROD, "conductivity": 0.5 + 0.15j}, conductivity=0.5 + 0.1j)
    image = tank.image(ADJACENT, frame, simulate(tank, conductivity=0.5 + 0.1j)).values
    assert abs(extremes(image.imag)[1] - (0.4 + 0.3j)) < 0.1
    assert np.nanmax(abs(image.real)) < 0.2 * np.nanmax(image.imag)


def test_a_stream_gives_what_a_batch_does(client):
    tank = client.setup(TANK)
    frames, reference = [simulate(tank, ROD), simulate(tank, BAR), simulate(tank)], simulate(tank)
    settings = {"pixels": 16, "regularisation": 0.01}
    streamed = [
        image.values for image in tank.stream(ADJACENT, iter(frames), reference, **settings)
    ]
    np.testing.assert_allclose(streamed, tank.image(ADJACENT, frames, reference, **settings).values)
    with pytest.raises(Error, match="has 5 values, but the protocol has 208"):
        list(tank.stream(ADJACENT, [frames[0], frames[0][:5]], reference))


def test_segmentation_recovers_shapes_despite_a_drifting_background(client):
    tank = client.setup(TANK)
    reference = simulate(tank, conductivity=0.47, seed=1)
    found = tank.image(
        ADJACENT, [simulate(tank, ROD, BAR), simulate(tank)], reference, segment=True
    )
    along = (pixel_centers(64) + 0.35 + 0.3j) * np.exp(1j * np.pi / 6)
    for label, truth in (
        (1, abs(pixel_centers(64) - 0.4 - 0.3j) < 0.22),
        (2, np.hypot(along.real / 0.35, along.imag / 0.15) < 1),
    ):
        mask = found.values[0] == label
        assert (mask & truth).sum() / (mask | truth).sum() > 0.8
    assert not found.values[1].any()
    assert [one.frame for one in found.objects] == [0, 0]


def test_a_segmented_object_can_go_into_a_setup_file(dtn, client):
    tank = client.setup(TANK)
    frame, reference = simulate(tank, ROD), simulate(tank, seed=1)
    query = ["--protocol", "adjacent", "--data", frame, "--reference", reference, "--segment"]
    [found] = dtn.ask("eit", "image", TANK, *query)["objects"]
    body = {**TANK, "inclusions": [found["inclusion"]]}
    dtn.run("eit", "setup", "add", body)
    again = simulate(tank, found["inclusion"])
    assert np.linalg.norm(again - frame) < 0.1 * np.linalg.norm(reference - frame)


# In radii, model-labelled from the photographs. Plastic is resistive (1), and metal conductive (2).
KIT4 = {
    "1_1": [(-0.08 + 0.52j, 1)],
    "1_2": [(-0.05 + 0.33j, 2)],
    "2_2": [(-0.45 - 0.18j, 1), (-0.25 + 0.6j, 1)],
    "3_4": [(0.38 + 0.16j, 2), (-0.35 - 0.5j, 2), (-0.43 + 0.37j, 2)],
    "4_4": [(0.48 - 0.02j, 2), (0.17 - 0.45j, 1)],
}


@pytest.mark.parametrize("name", KIT4)
def test_kit4_objects_are_where_the_photographs_show_them(dtn, public_data, name):
    folder = public_data / "kit4"
    files = ["--data", folder / f"datamat_{name}.mat", "--reference", folder / "datamat_1_0.mat"]
    linear = dtn.values("eit", "image", KIT4_TANK, *files)
    classes = dtn.values("eit", "image", KIT4_TANK, *files, "--segment")
    for place, label in KIT4[name]:
        pixel = abs(pixel_centers(64) - place).argmin()
        assert classes.flat[pixel] == label
        assert linear.flat[pixel] * (-1) ** label > 0.25 * np.nanmax((-1) ** label * linear)
    assert set(classes.flat) == {0, *(label for _, label in KIT4[name])}


def test_the_rpi_phantom_has_two_lungs_and_a_heart(dtn, public_data):
    frames = public_data / "rpi_act3" / "Rensselaer_EIT_Phantom.mat"
    query = [
        "eit",
        "image",
        RPI_TANK,
        "--data",
        f"{frames}:ACT2000_phant",
        "--reference",
        f"{frames}:ACT2006_homog",
    ]
    query += ["--currents", frames.parent / "ssout1.dat", "--amplitude", 0.2]
    image, where = dtn.values(*query), pixel_centers(64)
    left, right = (extremes(np.where(side * where.real > 0, image, np.nan))[0] for side in (-1, 1))
    heart = extremes(image)[1]
    assert left.real < -0.35
    assert right.real > 0.35
    assert abs(left.imag - right.imag) < 0.25
    assert abs(heart.real) < 0.15
    assert -0.8 < heart.imag < -0.3
    assert np.nanmin(image) < -0.1 < 0.05 < np.nanmax(image)


def test_the_tutorial(dtn, tmp_path):
    page = (ROOT / "docs" / "tutorial.md").read_text()
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    script = "\n".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    prelude = f"PATH={shlex.quote(str(BIN))}:$PATH; export DTN_SERVER={dtn.address}\n"
    subprocess.run(["bash", "-ec", prelude + script], cwd=tmp_path, check=True)
    objects = np.load(tmp_path / "objects.npy")
    assert objects[32, 17] == objects[32, 47] == 1
    assert objects[23, 32] == 2
    assert (tmp_path / "image.png").read_bytes().startswith(b"\x89PNG")
