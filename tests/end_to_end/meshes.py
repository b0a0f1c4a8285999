"""A mesh of the disk, and linear finite elements to compare with."""

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
import scipy.spatial


def ring_mesh(rings):
    """Its nodes, its triangles, and the nodes of its rim in order."""
    points = np.concatenate(
        [
            [0],
            *(
                k / rings * np.exp(2j * np.pi * np.arange(6 * k) / (6 * k))
                for k in range(1, rings + 1)
            ),
        ]
    )
    nodes = np.c_[points.real, points.imag]
    return nodes, scipy.spatial.Delaunay(nodes).simplices, np.arange(len(nodes))[-6 * rings :]


def quartered(nodes, triangles):
    """The old nodes keep their numbers, and triangle k becomes those from 4 k on."""
    sides = np.sort(np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=-1))
    edges, which = np.unique(sides.reshape(-1, 2), axis=0, return_inverse=True)
    six = np.c_[triangles, len(nodes) + which.reshape(-1, 3)]
    parts = six[:, [[0, 3, 5], [1, 4, 3], [2, 5, 4], [3, 4, 5]]]
    return np.r_[nodes, nodes[edges].mean(axis=1)], parts.reshape(-1, 3)


def linear_elements(nodes, triangles, conductivities, loads):
    """The potentials, from node 0, for each row of currents into the nodes."""
    sides = np.roll(nodes[triangles], 1, axis=1) - np.roll(nodes[triangles], -1, axis=1)
    scales = conductivities / abs(2 * np.linalg.det(sides[:, :2]))
    entries = scales[:, None, None] * sides @ sides.transpose(0, 2, 1)
    places = triangles.repeat(3, axis=1).ravel(), np.tile(triangles, 3).ravel()
    matrix = scipy.sparse.csc_matrix((entries.ravel(), places))
    inner = scipy.sparse.linalg.spsolve(matrix[1:, 1:], loads.T[1:].astype(matrix.dtype))
    return np.c_[np.zeros(len(loads)), inner.T.reshape(len(loads), -1)]
