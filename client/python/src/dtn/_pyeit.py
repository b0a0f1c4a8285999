"""A stand-in for pyEIT's forward model. It needs nothing of pyEIT itself."""

import functools
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dtn._arrays import Array
from dtn._client import Client
from dtn._medium import Medium
from dtn._protocol import Protocol


@functools.cache
def _default_client() -> Client:
    return Client() if os.environ.get("DTN_SERVER") else Client.local()


def _quadruples(protocol: Any) -> Array:
    """Rows of source, sink, plus and minus. Older protocols have a table for each drive."""
    drives, pairs = np.asarray(protocol.ex_mat), np.asarray(protocol.meas_mat)
    if pairs.ndim == 3:
        return np.column_stack([drives.repeat(pairs.shape[1], axis=0), pairs.reshape(-1, 2)])
    return np.column_stack([drives[pairs[:, 2]], pairs[:, :2]])


class EITForward:
    """Takes pyEIT's mesh and protocol, and answers with its shapes and signs.

    Without a client it uses the server in DTN_SERVER, or else starts a private one.
    `error_estimate` holds that of the last voltages.
    """

    def __init__(
        self,
        mesh: Any,
        protocol: Any,
        client: Client | None = None,
        tolerance: float | None = None,
    ) -> None:
        self.mesh, self.protocol, self.tolerance = mesh, protocol, tolerance
        self.setup = (client or _default_client()).mesh_setup(
            (mesh.node, mesh.element), mesh.el_pos
        )
        self.error_estimate: Array | None = None
        self._rows = _quadruples(protocol)
        self._measured = Protocol.quadruples(self._rows)
        self.assemble_pde(mesh.perm)

    def assemble_pde(self, perm: ArrayLike | None = None) -> None:
        """Sets the conductivity for this call and those that follow. None keeps the last."""
        if perm is not None:
            self._medium = Medium(conductivity=np.array(perm))

    def solve_eit(self, perm: ArrayLike | None = None) -> Array:
        self.assemble_pde(perm)
        answer = self.setup.forward(self._measured, self._medium, tolerance=self.tolerance)
        self.error_estimate = answer.error_estimate
        return answer.values

    def compute_jac(
        self, perm: ArrayLike | None = None, normalize: bool = False
    ) -> tuple[Array, Array]:
        """Minus the derivative by each element's conductivity, and the voltages."""
        voltages = self.solve_eit(perm)
        jacobian = self.setup.jacobian(self._measured, self._medium, tolerance=self.tolerance)
        jacobian *= -1 / abs(voltages)[:, None] if normalize else -1
        return jacobian, voltages

    def solve_vectorized(self, ex_mat: ArrayLike) -> Array:
        """For each pair of driven electrodes, the potential at every node, from `ref_node`.

        A driven node has no finite potential, and gets a large one that means nothing.
        """
        electrodes = np.eye(len(self.mesh.el_pos))
        pairs = np.asarray(ex_mat)
        drives = Protocol.matrices(electrodes[pairs[:, 0]] - electrodes[pairs[:, 1]])
        potentials = self.setup.potential(drives, self.mesh.node, self._medium).values
        return np.asarray(potentials - potentials[:, [getattr(self.mesh, "ref_node", 0)]])

    def solve(self, ex_line: ArrayLike = (0, 1)) -> Array:
        return np.asarray(self.solve_vectorized(np.atleast_2d(ex_line))[0])

    def compute_b_matrix(self, perm: ArrayLike | None = None) -> Array:
        """For back-projection: whether each node's potential is between each measuring pair's."""
        self.assemble_pde(perm)
        drives, which = np.unique(self._rows[:, :2], axis=0, return_inverse=True)
        potentials = self.solve_vectorized(drives).real[which.ravel()]
        ends = np.take_along_axis(potentials, np.asarray(self.mesh.el_pos)[self._rows[:, 2:]], 1)
        low, high = ends.min(axis=1, keepdims=True), ends.max(axis=1, keepdims=True)
        return np.asarray((low < potentials) & (potentials <= high))
