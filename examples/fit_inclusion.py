#!/usr/bin/python3
"""Finds where an inclusion is from simulated data, by Gauss-Newton on repeated forward calls.

It needs a running dtn-server, and the Python client installed.
"""

import numpy as np
from numpy.typing import NDArray

import dtn

Array = NDArray[np.float64]

TANK = {
    "outer": {"circle": {"center": [0, 0], "radius": 0.14}},
    "electrodes": {"count": 16, "width": 0.025},
    "conductivity": 0.2,
    "contact_impedance": 0.01,
}


def measure(tank: dtn.Setup, center: Array) -> Array:
    rod = {"circle": {"center": center, "radius": 0.025}, "conductivity": 0}
    return tank.forward(dtn.Protocol.scan(), dtn.Medium(inclusions=[rod])).values


def main() -> None:
    with dtn.Client() as client:
        tank = client.setup(TANK)
        data = measure(tank, np.array([0.06, -0.04]))
        data += 1e-3 * data * np.random.default_rng(0).standard_normal(data.size)

        center = np.zeros(2)
        for _ in range(8):
            model = measure(tank, center)
            slopes = [(measure(tank, center + nudge) - model) / 1e-4 for nudge in 1e-4 * np.eye(2)]
            step = np.linalg.lstsq(np.transpose(slopes), data - model, rcond=None)[0]
            center += step * min(1, 0.03 / float(np.linalg.norm(step)))
            print(f"{center[0]:.4f} {center[1]:.4f}")


if __name__ == "__main__":
    main()
