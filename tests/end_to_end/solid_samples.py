"""Small solids, and their files in each format."""

import itertools
import struct

import numpy as np

TANK = {
    "outer": {"circle": {"center": [0, 0], "radius": 1}},
    "height": 1,
    "contact_impedance": 0.02,
    "electrodes": {"count": 8, "heights": [0.3, 0.7], "radius": 0.12},
}
BALL = {"outer": {"sphere": {"center": [0, 0, 0], "radius": 1}}}


def prism(outline):
    """Its nodes, and faces that run counter-clockwise from outside. It is 1 high."""
    n = len(outline)
    nodes = np.array([[*xy, z] for z in (0.0, 1.0) for xy in outline])
    walls = [[k, (k + 1) % n, n + (k + 1) % n, n + k] for k in range(n)]
    return nodes, [[*range(n)][::-1], [*range(n, 2 * n)], *walls]


def cube_mesh(n):
    """Nodes, and tetrahedra of positive volume that fill the unit cube in n³ cells."""
    nodes = np.array([*itertools.product(range(n + 1), repeat=3)])
    first = np.flatnonzero(nodes.max(axis=1) < n)
    paths = [np.cumsum([0, *steps]) for steps in itertools.permutations([1, n + 1, (n + 1) ** 2])]
    elements = (first[:, None, None] + np.array(paths)).reshape(-1, 4)
    inverted = np.linalg.det(nodes[elements[:, 1:]] - nodes[elements[:, :1]]) < 0
    elements[inverted] = elements[inverted][:, [0, 2, 1, 3]]
    return nodes / n, elements


def _lines(rows, prefix=""):
    return "".join(prefix + " ".join(map(str, row)) + "\n" for row in rows)


def obj(nodes, faces):
    return (_lines(nodes, "v ") + _lines(([k + 1 for k in face] for face in faces), "f ")).encode()


def ascii_stl(nodes, triangles):
    facets = (
        f"facet normal 0 0 0\n outer loop\n{_lines(nodes[one], '  vertex ')} endloop\nendfacet\n"
        for one in triangles
    )
    return f"solid body\n{''.join(facets)}endsolid body\n".encode()


def binary_stl(nodes, triangles, header=b""):
    facets = (struct.pack("<12fH", 0, 0, 0, *nodes[one].flat, 0) for one in triangles)
    return header.ljust(80) + struct.pack("<I", len(triangles)) + b"".join(facets)


def ply(nodes, faces, order=None):
    """In ASCII, or with the byte order "<" or ">". It has properties that nobody needs, too."""
    form = {None: "ascii", "<": "binary_little_endian", ">": "binary_big_endian"}[order]
    header = f"""ply
format {form} 1.0
comment made for a test
element vertex {len(nodes)}
property float nx
property double x
property double y
property double z
element face {len(faces)}
property list uchar int vertex_indices
property uchar red
end_header
"""
    vertices, lists = [[np.nan, *xyz] for xyz in nodes], [[len(one), *one, 7] for one in faces]
    if order is None:
        return (header + _lines(vertices) + _lines(lists)).encode()
    parts = [struct.pack(order + "f3d", *row) for row in vertices]
    parts += [struct.pack(f"{order}B{row[0]}iB", *row) for row in lists]
    return header.encode() + b"".join(parts)


def gmsh(nodes, blocks):
    """In version 2. `blocks` has the elements of each of Gmsh's types."""
    rows = [[kind, 2, 1, 1, *(one + 1)] for kind, elements in blocks.items() for one in elements]

    def section(name, items):
        numbered = _lines([k + 1, *item] for k, item in enumerate(items))
        return f"${name}\n{len(items)}\n{numbered}$End{name}\n"

    start = "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n"
    return (start + section("Nodes", nodes) + section("Elements", rows)).encode()
