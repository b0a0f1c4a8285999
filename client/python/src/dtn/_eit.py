"""Electrical impedance tomography."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dtn._api import Message
from dtn._arrays import (
    Array,
    Field,
    Fields,
    array_of,
    engine_of,
    field_of,
    gradient_of,
    points_matrix,
    shaped,
    values_of,
    with_gaps,
)
from dtn._connection import Connection
from dtn._images import Background, Images, background_of, joined, single
from dtn._imaging import Imaging, Progress, Reference, Series, show_progress
from dtn._medium import Medium, batch_fields, engine_name, medium_fields
from dtn._protocol import Protocol, complex_rows, flat_frames
from dtn._recording import Recording
from dtn._shapes import Mesh, mesh_fields


class Setup:
    """A body with its electrodes. A frame is flat, with NaN or a mask for a missing value."""

    def __init__(
        self, connection: Connection, description: Message, engine: str | None = None
    ) -> None:
        self._connection = connection
        self._engine = engine_name(engine)
        self.description = description
        first = description.electrodes[0]
        self.is_solid = bool(first.center.HasField("z") or first.nodes)

    def on(self, engine: str) -> "Setup":
        """The same setup, always solved by the engine "boundary" or "cells"."""
        return Setup(self._connection, self.description, engine)

    @property
    def electrodes(self) -> Array:
        """Their centres on the boundary."""
        centers = [one.center for one in self.description.electrodes]
        return np.array([[one.x, one.y, one.z] for one in centers])[:, : 3 if self.is_solid else 2]

    def forward(
        self,
        protocol: Protocol,
        medium: Medium | Sequence[Medium] | None = None,
        *,
        tolerance: float | None = None,
    ) -> Field:
        """A row for each drive of matrices or trigonometric patterns; otherwise a flat array.

        A list of media gives a flat row for each.
        """
        if isinstance(medium, Sequence):
            shared, media = batch_fields(medium, self.is_solid)
            experiment = self._experiment(protocol, None, tolerance) | {"medium": shared}
            reply = self._connection.call("Forward", experiment=experiment, media=media)
            return field_of(reply.measurements, engine_of(reply))
        reply = self._ask("Forward", protocol, medium, tolerance)
        answer = field_of(reply.measurements, engine_of(reply))
        return shaped(answer, "matrices" in protocol.fields or "trigonometric" in protocol.fields)

    def labels(self, protocol: Protocol) -> Array:
        """A row (source, sink, plus, minus) for each measurement, with NaN for none."""
        reply = self._ask("Forward", protocol, None, labels_only=True)
        return array_of(reply.labels)[:, 1:5]

    def potential(
        self,
        protocol: Protocol,
        points: ArrayLike | None = None,
        medium: Medium | None = None,
        *,
        grid: int | None = None,
        gradient: bool = False,
        tolerance: float | None = None,
    ) -> Field:
        """Each drive's potential inside, or its gradient."""
        targets: Fields = {
            "points": points_matrix(points, self.is_solid),
            "grid": grid,
            "gradient": gradient,
        }
        reply = self._ask("Forward", protocol, medium, tolerance, **targets)
        field = gradient_of(reply, self.is_solid) if gradient else field_of(reply.potential)
        return shaped(replace(field, engine=engine_of(reply)), True, grid, self.is_solid)

    def sensitivity(
        self,
        protocol: Protocol,
        medium: Medium | None = None,
        *,
        points: ArrayLike | None = None,
        pixels: int | None = None,
        mesh: Mesh | None = None,
        tolerance: float | None = None,
    ) -> Field:
        """+dV/dσ, with a row for each measurement; by default, for the medium's own cells."""
        return self._derivative(protocol, medium, tolerance, **self._by(points, pixels, mesh))

    def jacobian(
        self,
        protocol: Protocol,
        medium: Medium | None = None,
        *,
        tolerance: float | None = None,
        **by: Any,
    ) -> Array:
        """The values of `sensitivity` alone, which come about twice as fast."""
        reply = self._ask(
            "Sensitivity", protocol, medium, tolerance, values_only=True, **self._by(**by)
        )
        return values_of(reply.jacobian)

    def jvp(
        self,
        protocol: Protocol,
        medium: Medium | None,
        change: ArrayLike,
        *,
        tolerance: float | None = None,
        **by: Any,
    ) -> Field:
        """J @ change, flat. `by` may hold points, pixels or mesh, as for `sensitivity`."""
        return self._product(protocol, medium, tolerance, "change", change, by)

    def vjp(
        self,
        protocol: Protocol,
        medium: Medium | None,
        weights: ArrayLike,
        *,
        tolerance: float | None = None,
        **by: Any,
    ) -> Field:
        """weights @ J, flat."""
        return self._product(protocol, medium, tolerance, "weights", weights, by)

    def contact_sensitivity(
        self, protocol: Protocol, medium: Medium | None = None, *, tolerance: float | None = None
    ) -> Field:
        """dV/dz, with a row for each measurement and a column for each electrode."""
        return self._derivative(protocol, medium, tolerance, contact_impedances=True)

    def position_sensitivity(
        self, protocol: Protocol, medium: Medium | None = None, *, tolerance: float | None = None
    ) -> Field:
        """A column for each electrode, as it slides counter-clockwise, or clockwise on a hole."""
        return self._derivative(protocol, medium, tolerance, electrode_positions=True)

    def curve_sensitivity(
        self,
        protocol: Protocol,
        medium: Medium | None = None,
        *,
        inclusion: int = 0,
        tolerance: float | None = None,
    ) -> Field:
        """A column for each number of an inclusion's curve, such as a circle's x, y and radius."""
        return self._derivative(protocol, medium, tolerance, inclusion=inclusion + 1)

    def fit(
        self,
        protocol: Protocol,
        reference: ArrayLike | Recording,
        medium: Medium | None = None,
        *,
        tolerance: float | None = None,
        **reading: Any,
    ) -> Background:
        """`reading` may hold dropped_electrodes, keep_bad_electrodes, magnitudes, uncalibrated."""
        frames = self._series(protocol, reference)
        fields = {**frames.reading, **reading, "frames": complex_rows(frames.mean())}
        return background_of(
            self._ask("FitBackground", protocol, medium, tolerance, reference=fields)
        )

    def image(
        self,
        protocol: Protocol,
        data: ArrayLike | Recording,
        reference: Reference = None,
        medium: Medium | None = None,
        *,
        progress: Callable[[Progress], None] = show_progress,
        **settings: Any,
    ) -> Images:
        """Images one frame, rows of them, or a recording.

        The reference is frames, a slice of the data, or "mean", which is the default where one is
        needed. `settings` may hold algorithm, pixels or points, relative, regularisation, segment,
        noise_figure, prior, truncation_radius, tolerance, and the `reading` of `fit`. `progress`
        may raise to cancel.
        """
        frames = self._series(protocol, data)
        imaging = self._imaging(protocol, frames, reference, medium, **settings)
        images = joined(list(imaging.series(frames, progress)))
        return single(images) if frames.is_single else images

    def series(
        self,
        protocol: Protocol,
        data: ArrayLike | Recording,
        reference: Reference = None,
        medium: Medium | None = None,
        *,
        progress: Callable[[Progress], None] = show_progress,
        **settings: Any,
    ) -> Iterator[Images]:
        """The same, a few frames at a time, so that no length fills the memory."""
        frames = self._series(protocol, data)
        return self._imaging(protocol, frames, reference, medium, **settings).series(
            frames, progress
        )

    def stream(
        self,
        protocol: Protocol,
        frames: Iterable[ArrayLike],
        reference: ArrayLike | Recording | None = None,
        medium: Medium | None = None,
        **settings: Any,
    ) -> Iterator[Images]:
        """Images single frames as they come, by default each with its own regularisation."""
        count = len(self.description.electrodes)
        imaging = self._imaging(protocol, None, reference, medium, **settings)
        return map(single, imaging.live(flat_frames(protocol, one, count) for one in frames))

    def _series(self, protocol: Protocol, frames: ArrayLike | Recording) -> Series:
        return Series(protocol, frames, len(self.description.electrodes))

    def _imaging(
        self,
        protocol: Protocol,
        data: Series | None,
        reference: Reference,
        medium: Medium | None,
        tolerance: float | None = None,
        **settings: Any,
    ) -> Imaging:
        imaging = Imaging(
            self._connection,
            self._experiment(protocol, medium, tolerance),
            self.is_solid,
            **settings,
        )
        if reference is None and imaging.is_linear and data and len(data) > 1:
            reference = "mean"
        reading = data.reading if data else {}
        if isinstance(reference, int):
            reference = slice(reference, reference + 1 or None)
        if isinstance(reference, str | slice):
            if not data or len(data) < 2:
                raise ValueError("only a series has a reference among its own frames; give frames")
            if isinstance(reference, str) and reference != "mean":
                raise ValueError(f'the reference is {reference!r}; give frames, a slice or "mean"')
            which = reference if isinstance(reference, slice) else slice(None)
            imaging.refer_to(data.mean(which), reading)
        elif reference is None:
            imaging.refer_to(None, reading)
        else:
            known = self._series(protocol, reference)
            imaging.refer_to(known.mean(), known.reading | reading)
        return imaging

    def _by(
        self, points: ArrayLike | None = None, pixels: int | None = None, mesh: Mesh | None = None
    ) -> Fields:
        if sum(by is not None for by in (points, pixels, mesh)) > 1:
            raise ValueError("give at most one of points, pixels and mesh")
        targets = points_matrix(points, self.is_solid)
        return {"points": targets, "pixels": pixels, "mesh": mesh_fields(mesh)}

    def _product(
        self,
        protocol: Protocol,
        medium: Medium | None,
        tolerance: float | None,
        field: str,
        vector: ArrayLike,
        by: dict[str, Any],
    ) -> Field:
        fields = {field: complex_rows(with_gaps(vector).ravel()), **self._by(**by)}
        return self._derivative(protocol, medium, tolerance, **fields).reshape(-1)

    def _derivative(
        self, protocol: Protocol, medium: Medium | None, tolerance: float | None, **fields: Any
    ) -> Field:
        reply = self._ask("Sensitivity", protocol, medium, tolerance, **fields)
        return field_of(reply.jacobian, engine_of(reply))

    def _experiment(
        self, protocol: Protocol, medium: Medium | None, tolerance: float | None
    ) -> Fields:
        return {
            "setup": self.description.name,
            "protocol": {**protocol.fields, "zero_based": True},
            "medium": None if medium is None else medium_fields(medium, self.is_solid),
            "tolerance": tolerance,
            "engine": self._engine,
        }

    def _ask(
        self,
        method: str,
        protocol: Protocol,
        medium: Medium | None,
        tolerance: float | None = None,
        **fields: Any,
    ) -> Message:
        return self._connection.call(
            method, experiment=self._experiment(protocol, medium, tolerance), **fields
        )
