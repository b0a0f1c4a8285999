"""Inclusions and meshes that dwarf the body, on bars whose resistance has a closed form."""

import numpy as np
import pytest
from bars import CONTACT, bar
from solid_samples import cube_mesh

from dtn import Error, Medium, Protocol

FAR = 1900  # The limit is 1000 diameters, and the bar is 2 long.
flat_and_solid = pytest.mark.parametrize("solid", [False, True], ids=["flat", "solid"])


def check(client, solid, resistance, **medium):
    setup, through = client.setup(bar(2, solid)), Protocol.matrices([1, -1], [1, -1])
    answer = setup.forward(through, Medium(contact_impedance=CONTACT, **medium))
    assert abs(answer.values - resistance - 2 * CONTACT) <= answer.error_estimate < 1e-5


def layer(left, right, conductivity, far=FAR):
    corners = [[left, -far], [right, -far], [right, far], [left, far]]
    return {"polygon": corners, "conductivity": conductivity}


@flat_and_solid
def test_layers_may_reach_far_beyond_the_body(client, solid):
    check(client, solid, 0.7 + 1.3 / 5, inclusions=[layer(0.7, FAR, 5)])
    check(client, solid, 1.1 / 2 + 0.9 / 5, inclusions=[layer(0.7, FAR, 5), layer(-FAR, 1.1, 2)])


def test_so_may_surfaces_and_spheres(client):
    nodes, elements = cube_mesh(1)
    block = {"surface": (nodes * FAR + [0.7, -FAR / 2, -FAR / 2], elements), "conductivity": 5}
    check(client, True, 0.7 + 1.3 / 5, inclusions=[block])
    radius = 900
    ball = {"sphere": {"center": [0.7 + radius, 0.5, 0.5], "radius": radius}, "conductivity": 5}
    front = 0.7 + 1 / (12 * radius)  # Its mean over the bar's section.
    check(client, True, front + (2 - front) / 5, inclusions=[ball])


@flat_and_solid
@pytest.mark.parametrize(
    "inclusion",
    [layer(0.7, 3, 5, far=1e7), {"circle": {"center": [1e20, 0], "radius": 1e20}}],
    ids=["layer", "circle"],
)
def test_one_that_rounding_would_blur_is_refused(client, solid, inclusion):
    with pytest.raises(Error, match=r"inclusion 1 reaches .* the limit is 1000 times"):
        check(client, solid, 0, inclusions=[inclusion | {"conductivity": 5}])


@flat_and_solid
def test_a_mesh_is_refined_only_where_the_body_is(client, solid):
    far = 100
    if solid:
        wall = [[0.7, -far, -far], [0.7, far, -far], [0.7, 0, far]]
        mesh = [*wall, [-far, 0, 0], [far, 0, 0]], [[0, 1, 2, 3], [0, 1, 2, 4]]
    else:
        mesh = [[0.7, -far], [0.7, far], [-far, 0], [far, 0]], [[0, 1, 2], [0, 1, 3]]
    check(client, solid, 0.7 + 1.3 / 5, conductivity=np.array([1.0, 5]), mesh=mesh)
