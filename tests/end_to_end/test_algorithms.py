"""GREIT, absolute and D-bar images, of frames that the boundary engine simulates."""

import time

import numpy as np
import pytest
from service import BELT, DISK, RPI_TANK, belt_image_query, pixel_centers

from dtn import Error, Medium, Protocol

ADJACENT = Protocol.scan()
TRIGONOMETRIC = Protocol.trigonometric()
ROD = {"circle": {"center": [0.4, 0.3], "radius": 0.25}}


def noisy(random, values):
    return values * random.normal(1, 1e-3, values.shape)


class Chest:
    """A random outline of width 2, with 32 electrodes, two lungs and a heart."""

    def __init__(self, client, seed, protocol=ADJACENT):
        random = np.random.default_rng(seed)
        angles = np.arange(12) * np.pi / 6
        height = random.uniform(0.7, 0.95)
        wall = (np.cos(angles) + 1j * height * np.sin(angles)) * (
            1 - 0.04 * np.sin(angles) ** 2 * random.random(12)
        )
        width = random.uniform(0.04, 0.12)
        self.setup = client.setup(
            {
                "outer": {"spline": np.c_[wall.real, wall.imag]},
                "electrodes": {"count": 32, "width": width},
            }
        )
        self.background = random.uniform(0.2, 0.5)
        self.centers = np.array([[-0.52, -0.1], [0.52, -0.1], [0, 0.35]]) * [
            1,
            height,
        ] + random.uniform(-0.02, 0.02, (3, 2))
        self.axes = np.array(
            [[0.25, 0.5 * height], [0.23, 0.46 * height], [0.21, 0.21]]
        ) * random.uniform(0.9, 1, (3, 1))
        self.sigmas = self.background * random.uniform([0.3, 0.3, 1.6], [0.6, 0.6, 2.4])
        self.contacts = 0.2 * width / self.background * random.lognormal(0, 0.6, 32)
        self.protocol = protocol
        organs = [
            {"ellipse": {"center": center, "semi_axes": axes}, "conductivity": sigma}
            for center, axes, sigma in zip(self.centers, self.axes, self.sigmas, strict=True)
        ]
        medium = Medium(self.background, self.contacts, organs)
        self.frame = noisy(random, self.setup.on("boundary").forward(self.protocol, medium).values)
        inner = wall[random.integers(12, size=300)] * np.sqrt(random.uniform(0, 0.9, 300))
        self.points = np.vstack([self.centers, np.c_[inner.real, inner.imag]])

    def truth(self):
        inside = np.linalg.norm((self.points[:, None] - self.centers) / self.axes, axis=-1) < 1
        return np.where(inside.any(axis=1), inside @ self.sigmas, self.background)


# Noise in proportion to trigonometric patterns' voltages hides more of a small heart.
@pytest.mark.parametrize(
    ("algorithm", "protocol", "limit"),
    [
        ("absolute", ADJACENT, 0.15),
        ("absolute", TRIGONOMETRIC, 0.25),
        ("dbar", ADJACENT, 0.35),
        ("dbar", TRIGONOMETRIC, 0.35),
    ],
)
def test_random_chests_have_their_organs_and_honest_estimates(
    client, request, algorithm, protocol, limit
):
    errors, ratios = [], []
    for seed in range(request.config.option.trials // 3):
        chest = Chest(client, seed, protocol)
        image = chest.setup.image(
            chest.protocol, chest.frame, algorithm=algorithm, points=chest.points
        )
        errors.append(abs(image.values[:3] / chest.sigmas - 1).max())
        ratios.append(abs(image.values - chest.truth()) / image.error_estimate)
        assert np.median(image.error_estimate / image.values) < 0.35
        assert image.bad_electrodes == []
    print("Organs, worst and median:", max(errors), np.median(errors))
    print("Within two estimates, and worst:", np.mean(np.less(ratios, 2)), np.max(ratios))
    assert max(errors) < limit
    assert np.mean(np.less(ratios, 2)) > 0.9
    assert np.max(ratios) < 10


def test_contact_impedances_are_found_where_driven_electrodes_are_measured(client):
    chest = Chest(client, 2, TRIGONOMETRIC)
    for prior in "tv", "smooth":
        image = chest.setup.image(chest.protocol, chest.frame, algorithm="absolute", prior=prior)
        assert image.contact_impedances == pytest.approx(
            chest.contacts, rel=0.1, abs=0.1 * chest.contacts.mean()
        )
        assert image.misfits[0] < 2e-3


def test_an_absolute_image_is_positive_beside_an_insulator_and_keeps_its_phase(client):
    belt, where = client.setup(BELT), [[0.4, 0.3], [-0.4, -0.3]]
    for sigma, background in (0, 0.5), (0.25 + 0.1j, 0.5 + 0.05j):
        frame = belt.forward(
            ADJACENT, Medium(background, 0.01, [ROD | {"conductivity": sigma}])
        ).values
        image = belt.image(
            ADJACENT, noisy(np.random.default_rng(0), frame), algorithm="absolute", points=where
        )
        assert image.values == pytest.approx([sigma, background], abs=0.04)
        assert image.values.real.min() > 0


def test_an_absolute_image_reports_its_steps_and_stops_with_its_caller(dtn, client):
    chest, steps = Chest(client, 0), []
    image = chest.setup.image(ADJACENT, chest.frame, algorithm="absolute", progress=steps.append)
    assert [one.step for one in steps[:3]] == [1, 2, 3]
    assert steps[0].misfit > 5 * steps[-2].misfit
    assert image.misfits[0] == pytest.approx(steps[-2].misfit, abs=1e-3)

    def cancel(_):
        raise InterruptedError

    def ticks():
        with open(f"/proc/{dtn.process.pid}/stat") as stat:
            return int(stat.read().split()[13])

    with pytest.raises(InterruptedError):
        chest.setup.image(ADJACENT, [chest.frame] * 1000, algorithm="absolute", progress=cancel)
    for _ in range(20):
        before = ticks()
        time.sleep(0.5)
        if ticks() - before < 2:
            return
    pytest.fail("the server goes on computing")


def test_dbar_gives_differences_from_a_reference(client):
    belt = client.setup(BELT | {"electrodes": {"count": 32, "width": 0.1}})
    gains = np.random.default_rng(0).normal(1, 0.02, 32)[belt.labels(ADJACENT)[:, 2].astype(int)]
    frame, reference = (
        gains * belt.forward(ADJACENT, Medium(0.5, 0.01, [ROD | {"conductivity": s}])).values
        for s in (0.7, 0.5)
    )
    image = belt.image(
        ADJACENT, frame, reference, algorithm="dbar", points=[[0.4, 0.3], [-0.4, -0.3]]
    )
    assert image.values == pytest.approx([0.2, 0], abs=0.05)


def test_greit_trades_noise_for_resolution_as_its_figures_say(dtn, client):
    belt = client.setup(BELT)
    speck = {"circle": {"center": [0, 0], "radius": 0.04}, "conductivity": 1.02}
    frames = [belt.forward(ADJACENT, Medium(inclusions=some)).values for some in ([speck], [])]
    query = belt_image_query(frames[0], frames[1])
    widths = []
    for flags, figure in ([], 0.5), (["--noise-figure", 2], 2):
        answer = dtn.ask(*query, "--algorithm", "greit", *flags)
        image, middle = np.array(answer["values"], float), answer["figures_of_merit"][0]
        assert answer["noise_figure"] == pytest.approx(figure, rel=0.01)
        widths.append(np.sqrt((image > np.nanmax(image) / 4).sum() / np.isfinite(image).sum()))
        assert widths[-1] == pytest.approx(middle["resolution"], rel=0.1)
        amplitude = np.nansum(image) * (2 / 64) ** 2 / (0.02 * np.pi * 0.04**2)
        assert amplitude == pytest.approx(middle["amplitude_response"], rel=0.05)
    assert widths[1] < 0.9 * widths[0]
    assert "shape deformation" in dtn.attempt(*query, "--algorithm", "greit").stderr


@pytest.mark.parametrize(
    "settings",
    [{"segment": True}, *({"algorithm": name} for name in ("linear", "greit", "absolute", "dbar"))],
)
def test_points_have_their_pixels_values_and_relative_divides(client, settings):
    belt = client.setup(BELT)
    frame, water = (
        belt.forward(ADJACENT, Medium(0.5, 0, [ROD | {"conductivity": s}])).values
        for s in (0.2, 0.5)
    )
    asked = ADJACENT, frame, None if settings.get("algorithm") == "absolute" else water
    inside = abs(pixel_centers(9)) < 1
    points = pixel_centers(9)[inside]
    at_points = belt.image(*asked, points=np.c_[points.real, points.imag], **settings)
    pixels = belt.image(*asked, pixels=9, relative=True, **settings).values[inside]
    scale = 1 if "segment" in settings else at_points.background.conductivity
    assert at_points.values == pytest.approx(scale * pixels, abs=1e-6)
    assert np.ptp(pixels) > 0.3


def test_greit_has_a_default_for_few_electrodes(client):
    for count in 4, 6:
        tank = client.setup(DISK | {"electrodes": {"count": count}})
        frames = tank.forward(
            ADJACENT, [Medium(inclusions=[ROD | {"conductivity": 2}]), Medium()]
        ).values
        image = tank.image(ADJACENT, *frames, algorithm="greit", points=[[0.4, 0.3]])
        assert image.noise_figure > 0.5
        assert image.values > 0


def test_the_dbar_misfit_of_a_uniform_body_is_its_noise(client):
    belt = client.setup(BELT)
    image = belt.image(
        ADJACENT, noisy(np.random.default_rng(0), belt.forward(ADJACENT).values), algorithm="dbar"
    )
    assert image.misfits[0] == pytest.approx(1e-3, rel=0.5)
    assert np.nanmax(abs(image.values - 1)) < 0.02


def test_what_an_algorithm_cannot_do_is_refused(client):
    belt = client.setup(BELT)
    frame = belt.forward(ADJACENT).values
    for reference, settings, cause in [
        (frame, {"algorithm": "absolute"}, "takes no reference"),
        (None, {}, "a single frame needs a reference"),
        (frame, {"algorithm": "greit", "segment": True}, "only the linear algorithm segments"),
        (frame, {"noise_figure": 1}, "only GREIT"),
        (frame, {"algorithm": "greit", "noise_figure": 1e-3}, "the noise figure is 0.001; it must"),
        (frame, {"algorithm": "dbar", "truncation_radius": 99}, "must be from 1 to 12"),
        (frame, {"points": [[2, 0]]}, "outside"),
    ]:
        with pytest.raises(Error, match=cause):
            belt.image(ADJACENT, frame, reference, **settings)
    half = [[np.cos(angle), np.sin(angle)] for angle in np.linspace(-1.5, 1.5, 16)]
    for body, cause in [
        (BELT | {"holes": [ROD]}, "without holes"),
        (DISK | {"electrodes": {"centers": half}}, "none near \\(-1"),
        (DISK | {"electrodes": {"count": 6}}, "8 electrodes or more"),
    ]:
        other = client.setup(body)
        with pytest.raises(Error, match=cause):
            other.image(ADJACENT, other.forward(ADJACENT).values, algorithm="dbar")


def test_the_rpi_phantom_has_its_ratios_to_the_saline(dtn, public_data):
    folder = public_data / "rpi_act3"
    query = [
        "eit",
        "image",
        RPI_TANK,
        "--data",
        f"{folder}/Rensselaer_EIT_Phantom.mat:ACT2000_phant",
    ]
    query += ["--currents", folder / "ssout1.dat", "--amplitude", 0.2, "--algorithm", "absolute"]
    image, where = dtn.values(*query), pixel_centers(64)
    saline = np.nanmedian(image[abs(where) > 0.88])
    # The places are model-labelled, from the difference image.
    organs = [
        image[abs(where - place) < 0.12].mean() for place in (-0.52j, -0.52 + 0.12j, 0.52 + 0.12j)
    ]
    ratios = np.array(organs) / saline / (np.array([0.75, 0.24, 0.24]) / 0.424)
    print(ratios)
    assert ratios == pytest.approx([1, 1, 1], abs=0.2)
