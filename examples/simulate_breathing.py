"""Writes breathing.get and breathing.prl: a simulated chest, in the format of the Goe-MF II."""

import sys
from pathlib import Path

import numpy as np

import dtn

RATE, SECONDS, AMPERES = 13, 8, 0.005
BREATHS, HEARTBEATS = 15 / 60, 75 / 60


def organs(time: float) -> list[dict[str, object]]:
    """The lung on the right of the picture takes half as much air."""
    air = (1 - np.cos(2 * np.pi * BREATHS * time)) / 2
    pulse = np.sin(2 * np.pi * HEARTBEATS * time)
    lungs = [
        {
            "ellipse": {"center": [x, 0], "semi_axes": [38, 62], "angle_degrees": x / 8},
            "conductivity": 0.15 / (1 + share * air),
        }
        for x, share in ((-82, 0.3), (82, 0.15))
    ]
    return [
        *lungs,
        {"circle": {"center": [2, 52], "radius": 28}, "conductivity": 0.7 + 0.02 * pulse},
    ]


def main(folder: Path) -> None:
    media = [dtn.Medium(0.3, 0.002, organs(k / RATE)) for k in range(RATE * SECONDS)]
    with dtn.Client() as client:
        chest = client.setup(Path(__file__).with_name("chest.json"))
        volts = chest.forward(dtn.Protocol.scan(rotate=True, current=AMPERES), media).values
    frames = np.zeros((len(media), 256), "<f4")
    frames[:, :208] = abs(volts) * np.random.default_rng(0).normal(1, 5e-4, volts.shape)
    frames[:, 208:224] = AMPERES / 0.00512
    frames.tofile(folder / "breathing.get")
    (folder / "breathing.prl").write_text(
        f"Number of frames = {len(media)}\nFramerate = {RATE} per second\n"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
