"""Queries to a domain's operator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dtn import _shapes
from dtn._api import Message
from dtn._arrays import (
    Array,
    Field,
    Fields,
    array_of,
    engine_of,
    field_of,
    gradient_of,
    matrix,
    points_matrix,
    require_unmasked,
    shaped,
)
from dtn._conditions import Condition
from dtn._connection import Connection
from dtn._medium import Conductivity, conductivity_fields, engine_name
from dtn._shapes import Mesh


@dataclass(frozen=True)
class Samples:
    """Values at points of your own. For a batch, `values` has a row for each case."""

    points: ArrayLike
    values: ArrayLike


# A formula, values at the nodes, or samples. A list of formulas or a row for each case is a batch.
Data = str | Sequence[str] | ArrayLike | Samples


def _data(given: Data, solid: bool) -> tuple[Fields, bool]:
    """The message's fields, and whether they are a batch."""
    if isinstance(given, Samples):
        fields = {
            "sample_points": points_matrix(given.points, solid),
            "values": matrix(given.values),
        }
        return fields, np.ndim(given.values) > 1
    require_unmasked(given)
    array = np.asarray(given)
    if array.dtype.kind == "U" or array.ndim == 0:
        return {"expressions": [str(text) for text in array.flat]}, array.ndim > 0
    return {"values": matrix(array)}, array.ndim > 1


class Operator:
    """It is trained on first use. Points are rows (x, y[, z]), and a batch adds a first axis.

    The data `g` hold wherever no condition has a value, and may be None if every edge has one.
    """

    def __init__(
        self,
        connection: Connection,
        domain: str | Message,
        nodes: int | ArrayLike | None,
        options: Fields,
    ) -> None:
        """`domain` is a name, or the API's Domain."""
        self._connection, self._domain = connection, domain
        if isinstance(nodes, int | np.integer):
            options = {**options, "node_count": nodes}
        elif nodes is not None:
            options = {**options, "node_points": self._points(nodes)}
        name = domain if isinstance(domain, str) else domain.name
        self.selector: Fields = {"domain": name, "options": options}

    @cached_property
    def is_solid(self) -> bool:
        given = self._domain
        domain = self._connection.call("GetDomain", name=given) if isinstance(given, str) else given
        return bool(domain.low.HasField("z"))

    @cached_property
    def description(self) -> Message:
        """Its name, options and training report."""
        return self._ask("GetOperator")

    @property
    def nodes(self) -> Array:
        return array_of(self.description.nodes)

    @property
    def normals(self) -> Array:
        return array_of(self.description.normals)

    @property
    def weights(self) -> Array:
        """The length or area of boundary that each node stands for."""
        return array_of(self.description.weights).ravel()

    def interior(
        self,
        g: Data | None,
        points: ArrayLike | None = None,
        *,
        grid: int | None = None,
        conditions: Sequence[Condition] = (),
    ) -> Field:
        data, batch = self._boundary_data(g, conditions)
        reply = self._ask("EvaluateInterior", data=data, points=self._points(points), grid=grid)
        return shaped(field_of(reply.solution), batch, grid, self.is_solid)

    def gradient(
        self,
        g: Data | None,
        points: ArrayLike | None = None,
        *,
        grid: int | None = None,
        conditions: Sequence[Condition] = (),
    ) -> Field:
        data, batch = self._boundary_data(g, conditions)
        reply = self._ask(
            "EvaluateInterior", data=data, points=self._points(points), grid=grid, gradient=True
        )
        return shaped(gradient_of(reply, self.is_solid), batch, grid, self.is_solid)

    def flux(
        self,
        g: Data | None,
        points: ArrayLike | None = None,
        *,
        smoothing_window: int = 0,
        conditions: Sequence[Condition] = (),
    ) -> Field:
        """By default at the nodes."""
        data, batch = self._boundary_data(g, conditions)
        reply = self._ask(
            "ApplyDtn", data=data, points=self._points(points), smoothing_window=smoothing_window
        )
        return shaped(field_of(reply.flux), batch)

    def loop_totals(
        self, g: Data | None, *, conditions: Sequence[Condition] = ()
    ) -> tuple[Field, Array]:
        """The total flux through each loop, and a point on each."""
        data, batch = self._boundary_data(g, conditions)
        reply = self._ask("ApplyDtn", data=data, loop_totals=True)
        return shaped(field_of(reply.loop_totals), batch), array_of(reply.loop_points)

    def matrix(self, points: ArrayLike | None = None) -> Field:
        return field_of(self._ask("GetDtnMatrix", points=self._points(points)).matrix)

    def neumann_to_dirichlet(self, points: ArrayLike | None = None) -> Field:
        """The matrix from flux at the nodes, less its mean, to the values with mean zero."""
        reply = self._ask("GetDtnMatrix", points=self._points(points), neumann_to_dirichlet=True)
        return field_of(reply.matrix)

    def factors(self) -> tuple[Array, Array]:
        """For a network of low rank, whose matrix is their product."""
        reply = self._ask("GetDtnMatrix", factors=True)
        return array_of(reply.left), array_of(reply.right)

    def trig_matrix(
        self,
        modes: int = 16,
        *,
        start: ArrayLike | None = None,
        conductivity: Conductivity = 1,
        inclusions: Sequence[Mapping[str, Any]] = (),
        mesh: Mesh | None = None,
        engine: str | None = None,
    ) -> Field:
        trig = {
            "modes": modes,
            "start": None if start is None else _shapes.point(start),
            **conductivity_fields(conductivity, mesh),
            "engine": engine_name(engine),
            "inclusions": [_shapes.inclusion(one) for one in inclusions],
        }
        reply = self._ask("GetDtnMatrix", trig=trig)
        return field_of(reply.matrix, engine_of(reply))

    def spectrum(self, count: int) -> Field:
        return field_of(self._ask("GetSpectrum", count=count).eigenvalues).reshape(count)

    def poisson(
        self,
        f: Data,
        g: Data | None,
        points: ArrayLike | None = None,
        *,
        grid: int | None = None,
        flux: bool = False,
        gradient: bool = False,
        conditions: Sequence[Condition] = (),
    ) -> Field:
        """Solves Δu = f."""
        source, sources = _data(f, self.is_solid)
        data, batch = self._boundary_data(g, conditions)
        targets = {
            "points": self._points(points),
            "grid": grid,
            "flux": flux,
            "gradient": gradient,
        }
        reply = self._ask("SolvePoisson", source=source, data=data, **targets)
        answer = gradient_of(reply, self.is_solid) if gradient else field_of(reply.solution)
        return shaped(answer, sources or batch, grid, self.is_solid)

    def _boundary_data(
        self, g: Data | None, conditions: Sequence[Condition]
    ) -> tuple[Fields, bool]:
        fields, batch = ({}, False) if g is None else _data(g, self.is_solid)
        if conditions:
            fields["conditions"] = [one.fields() for one in conditions]
        return fields, batch

    def _points(self, points: ArrayLike | None) -> Fields | None:
        return points_matrix(points, self.is_solid)

    def _ask(self, method: str, **fields: Any) -> Message:
        return self._connection.call(method, **self.selector, **fields)
