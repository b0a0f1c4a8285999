"""Disks about the origin, which are quick to train and have exact answers for the data x²."""

import numpy as np


def disk(radius):
    return {"outer": {"circle": {"center": [0, 0], "radius": radius}}}


def check_interior(operator, radius, points=((0.1, 0.2),)):
    x, y = np.transpose(points)
    truth = (radius**2 + x**2 - y**2) / 2
    np.testing.assert_allclose(operator.interior("x^2", points).values, truth, atol=1e-8)
