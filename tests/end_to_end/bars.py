"""Bars with a plate on each end, flat or solid, whose resistance by cells has a closed form."""

import numpy as np

from dtn import Medium, Protocol, Setup

CONTACT = 0.1


def bar(length: float, solid: bool) -> dict[str, object]:
    outline = {"outer": {"polygon": [[0, 0], [length, 0], [length, 1], [0, 1]]}}
    if not solid:
        return outline | {"electrodes": {"centers": [[0, 0.5], [length, 0.5]], "width": 1}}
    plates = {"centers": [[0, 0.5, 0.5], [length, 0.5, 0.5]], "width": 1, "height": 1}
    return outline | {"height": 1, "electrodes": plates}


def check_resistance(setup: Setup, length: float, slope: float = 1) -> None:
    medium = Medium(conductivity=f"1 + {slope} * x", contact_impedance=CONTACT)
    answer = setup.forward(Protocol.matrices([1, -1], [1, -1]), medium)
    assert answer.engine == "cells"
    truth = np.log1p(slope * length) / slope + 2 * CONTACT
    np.testing.assert_allclose(answer.values, truth, rtol=3e-3)
