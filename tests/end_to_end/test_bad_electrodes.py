"""Electrodes that are found to be bad, and objects that must not be taken for those."""

import numpy as np
import pytest
from service import BELT, belt_image_query, pixel_centers

from dtn import Error, Medium, Protocol

ADJACENT = Protocol.scan()
ROD = {"circle": {"center": [0.4, 0.3], "radius": 0.25}, "conductivity": 0.5}


def frames_of(belt, protocol=ADJACENT):
    """With the rod, and without."""
    frames = belt.forward(protocol, [Medium(1, 0.01, some) for some in ([ROD], [])]).values
    return frames * np.random.default_rng(0).normal(1, 1e-3, frames.shape)


def found(images):
    return [(bad.electrode, bad.Sign.Name(bad.sign)[5:].lower()) for bad in images.bad_electrodes]


FAULTS = {
    "silence": lambda values, driven: 1e-4 * values,
    "fit": lambda values, driven: 0 * values + 5,
    "reciprocity": lambda values, driven: np.where(driven, 0.8, 1) * values,
}


@pytest.mark.parametrize("sign", FAULTS)
@pytest.mark.parametrize(
    "rows", [slice(1), slice(1, 2), slice(2)], ids=["data", "reference", "both"]
)
def test_a_fault_is_named_and_gives_the_image_without_its_electrode(client, sign, rows):
    belt = client.setup(BELT)
    frames, uses = frames_of(belt), belt.labels(ADJACENT) == 6
    clean = belt.image(ADJACENT, *frames, dropped_electrodes=[6])
    own = uses.any(axis=1)
    frames[rows, own] = FAULTS[sign](frames[rows, own], uses[own, :2].any(axis=1))
    image = belt.image(ADJACENT, *frames)
    assert [number for number, _ in found(image)] == [6]
    assert found(image)[0][1] == sign or (sign, rows) == ("fit", slice(1))
    np.testing.assert_allclose(image.values, clean.values, atol=1e-9)


def test_the_command_line_names_two_and_can_keep_them(dtn, client):
    belt = client.setup(BELT)
    frames, labels = frames_of(belt), belt.labels(ADJACENT)
    for electrode in 2, 9:
        own = (labels == electrode).any(axis=1)
        frames[0, own] *= np.random.default_rng(electrode).normal(1, 0.2, own.sum())
    query = belt_image_query(frames[0], frames[1])
    assert sorted(bad["electrode"] for bad in dtn.ask(*query)["bad_electrodes"]) == [3, 10]
    assert (
        "Bad electrode 10 is left out: its readings break reciprocity" in dtn.attempt(*query).stderr
    )
    assert dtn.ask(*query, "--keep-bad")["background"]["measurements"] == 208
    fit = dtn.ask("eit", "fit", BELT, "--protocol", "adjacent", "--reference", frames[0])
    assert sorted(bad["electrode"] for bad in fit["bad_electrodes"]) == [3, 10]


def test_a_wrong_gain_shows_without_reciprocal_pairs(client):
    belt, protocol = client.setup(BELT), Protocol.trigonometric()
    frames = frames_of(belt, protocol).reshape(2, 15, 16)
    frames[0, :, 4] *= 0.8
    assert found(belt.image(protocol, *frames)) == [(4, "fit")]


def test_an_electrode_that_comes_off_for_a_moment_spoils_no_frame(client):
    belt = client.setup(BELT)
    frame, reference = frames_of(belt)
    series = np.tile(frame, (300, 1))
    own = (belt.labels(ADJACENT) == 11).any(axis=1)
    series[278, own] = np.random.default_rng(0).uniform(0, 3, own.sum())
    images = belt.image(ADJACENT, series, reference, pixels=32)
    assert [(bad.electrode, bad.frame) for bad in images.bad_electrodes] == [(11, 278)]
    assert abs(pixel_centers(32).flat[np.nanargmin(images.values[278])] - (0.4 + 0.3j)) < 0.1
    with pytest.raises(Error, match="of frame 279 unexplained"):
        belt.image(ADJACENT, series, reference, pixels=32, keep_bad_electrodes=True)


@pytest.mark.parametrize("first", [75, 76], ids=["sampled", "not sampled"])
def test_a_brief_mild_fault_costs_only_its_own_frames(client, first):
    belt = client.setup(BELT)
    frame, reference = frames_of(belt)
    series = np.tile(frame, (320, 1))
    own = (belt.labels(ADJACENT) == 4).any(axis=1)
    series[first : first + 2, own] *= np.random.default_rng(0).uniform(0.8, 1.2, own.sum())
    images = belt.image(ADJACENT, series, reference, algorithm="greit", pixels=4)
    assert [(bad.electrode, bad.frame) for bad in images.bad_electrodes] == [
        (4, first),
        (4, first + 1),
    ]


@pytest.mark.parametrize(
    "protocol", [ADJACENT, Protocol.scan(keep_driven=True), Protocol.trigonometric()]
)
def test_objects_at_the_wall_and_uneven_contacts_are_no_faults(client, request, protocol):
    belt = client.setup(BELT)
    reference = belt.forward(protocol, Medium(1, 0.01)).values
    for seed in range(request.config.option.trials):
        random = np.random.default_rng(seed)
        radius, gap = random.uniform([0.05, 0.02], [0.3, 0.1])
        center = (1 - radius - gap) * np.exp(2j * np.pi * random.random())
        rod = {
            "circle": {"center": [center.real, center.imag], "radius": radius},
            "conductivity": random.choice([0, 1e4]),
        }
        frame = belt.forward(protocol, Medium(1, 0.01 * random.lognormal(0, 0.7, 16), [rod])).values
        assert found(belt.image(protocol, frame, reference, pixels=1)) == [], seed
