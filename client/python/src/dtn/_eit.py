"""Electrical impedance tomography."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dtn._api import METHODS, Message
from dtn._arrays import (
    Array,
    Field,
    Fields,
    array_of,
    engine_of,
    field_of,
    matrix,
    optional_matrix,
    plane_points,
    require_unmasked,
    shaped,
    stacked,
    values_of,
    with_gaps,
)
from dtn._connection import Connection
from dtn._medium import Medium, Mesh, batch_fields, engine_name, medium_fields, mesh_fields


@dataclass(frozen=True)
class Protocol:
    """What is measured. Electrodes are numbered from 0, and `current` multiplies every drive."""

    fields: Fields

    @staticmethod
    def scan(skip: int = 0, *, current: float | None = None, **settings: Any) -> "Protocol":
        """Adjacent or skip-n drives. `settings` are the other fields of Protocol.Scan."""
        return Protocol({"scan": {"skip": skip, **settings}, "current": current})

    @staticmethod
    def trigonometric(current: float = 1) -> "Protocol":
        return Protocol({"trigonometric": True, "current": current})

    @staticmethod
    def quadruples(rows: ArrayLike, current: ArrayLike = 1) -> "Protocol":
        """A row (source, sink, plus, minus) for each measurement; one current, or one for each."""
        if np.ndim(current) == 0:
            return Protocol({"quadruples": matrix(rows), "current": current})
        require_unmasked([rows, current])
        return Protocol({"quadruples": matrix(np.column_stack([rows, current]))})

    @staticmethod
    def matrices(currents: ArrayLike, measurements: ArrayLike | None = None) -> "Protocol":
        """A row for each pattern. By default each electrode's voltage is measured."""
        return Protocol(
            {
                "matrices": {
                    "currents": matrix(currents),
                    "measurements": optional_matrix(measurements),
                }
            }
        )


@dataclass(frozen=True)
class Background:
    conductivity: complex
    conductivity_error_estimate: float
    contact_impedance: complex
    misfit: float
    engine: str


@dataclass(frozen=True)
class Images:
    """The change in S/m and its standard deviation; or, if segmented, classes and objects."""

    values: Array
    error_estimate: Array | None
    regularisations: list[float]
    misfits: list[float]
    objects: list[Message]
    background: Background


def _complex(message: Message) -> complex:
    return complex(message.re, message.im) if message.im else float(message.re)


def _flat(protocol: Protocol, values: ArrayLike, electrodes: int) -> Array:
    """Takes frames with a row for each drive too, as `forward` gives them."""
    array = with_gaps(values)
    matrices = protocol.fields.get("matrices")
    table = (electrodes - 1, electrodes) if "trigonometric" in protocol.fields else None
    # With so few electrodes that a scan has one value for each, a square is several frames.
    if "scan" in protocol.fields and electrodes > 5:
        table = (electrodes, electrodes)
    if matrices:
        table = (
            matrices["currents"]["rows"],
            (matrices["measurements"] or {"rows": electrodes})["rows"],
        )
    return array.reshape(*array.shape[:-2], -1) if array.shape[-2:] == table else array


def _frames(array: Array) -> Fields:
    return {
        "values": matrix(array.real),
        "values_imag": matrix(array.imag) if np.iscomplexobj(array) else None,
    }


def _by(
    points: ArrayLike | None = None, pixels: int | None = None, mesh: Mesh | None = None
) -> Fields:
    if sum(by is not None for by in (points, pixels, mesh)) > 1:
        raise ValueError("give at most one of points, pixels and mesh")
    return {"points": plane_points(points), "pixels": pixels, "mesh": mesh_fields(mesh)}


def _background(fit: Message) -> Background:
    return Background(
        _complex(fit.conductivity),
        fit.conductivity_error_estimate,
        _complex(fit.contact_impedance),
        fit.misfit,
        engine_of(fit),
    )


def _images(reply: Message, shape: tuple[int, ...], fit: Message) -> Images:
    errors = (
        array_of(reply.images.error_estimate).reshape(shape)
        if reply.images.HasField("error_estimate")
        else None
    )
    return Images(
        values_of(reply.images).reshape(shape),
        errors,
        [*reply.regularisations],
        [*reply.misfits],
        [*reply.objects],
        _background(fit),
    )


class Setup:
    """A body with its electrodes. A frame is flat, with NaN or a mask for a missing value."""

    def __init__(
        self, connection: Connection, description: Message, engine: str | None = None
    ) -> None:
        self._connection = connection
        self._engine = engine_name(engine)
        self.description = description

    def on(self, engine: str) -> "Setup":
        """The same setup, always solved by the engine "boundary" or "cells"."""
        return Setup(self._connection, self.description, engine)

    @property
    def electrodes(self) -> Array:
        """Their centres on the boundary."""
        return np.array([[one.center.x, one.center.y] for one in self.description.electrodes])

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
            shared, media = batch_fields(medium)
            experiment = self._experiment(protocol, None, tolerance) | {"medium": shared}
            reply = self._connection.call("Forward", experiment=experiment, media=media)
            return field_of(reply.measurements, engine_of(reply))
        reply = self._ask("Forward", protocol, medium, tolerance)
        answer = field_of(reply.measurements, engine_of(reply))
        return shaped(answer, "matrices" in protocol.fields or "trigonometric" in protocol.fields)

    def labels(self, protocol: Protocol) -> Array:
        """A row (source, sink, plus, minus) for each measurement, with NaN for none."""
        reply = self._ask("Forward", protocol, Medium(inclusions=[]), labels=True)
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
        targets: Fields = {"points": plane_points(points), "grid": grid, "gradient": gradient}
        reply = self._ask("Forward", protocol, medium, tolerance, **targets)
        field = (
            stacked(reply.gradient_x, reply.gradient_y) if gradient else field_of(reply.potential)
        )
        return shaped(replace(field, engine=engine_of(reply)), True, grid)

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
        return self._derivative(protocol, medium, tolerance, **_by(points, pixels, mesh))

    def jacobian(
        self,
        protocol: Protocol,
        medium: Medium | None = None,
        *,
        tolerance: float | None = None,
        **by: Any,
    ) -> Array:
        """The values of `sensitivity` alone, which come about twice as fast."""
        reply = self._ask("Sensitivity", protocol, medium, tolerance, values_only=True, **_by(**by))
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
        vector = _frames(with_gaps(change).ravel())
        return self._derivative(protocol, medium, tolerance, change=vector, **_by(**by)).reshape(-1)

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
        vector = _frames(with_gaps(weights).ravel())
        return self._derivative(protocol, medium, tolerance, weights=vector, **_by(**by)).reshape(
            -1
        )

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
        reference: ArrayLike,
        medium: Medium | None = None,
        *,
        tolerance: float | None = None,
        **reading: Any,
    ) -> Background:
        """`reading` may hold dropped_electrodes and magnitudes."""
        reply = self._ask(
            "FitBackground",
            protocol,
            medium,
            tolerance,
            reference={"frames": self._frames(protocol, reference), **reading},
        )
        return _background(reply)

    def image(
        self,
        protocol: Protocol,
        data: ArrayLike,
        reference: ArrayLike,
        medium: Medium | None = None,
        *,
        pixels: int = 64,
        segment: bool = False,
        regularisation: float | None = None,
        tolerance: float | None = None,
        **reading: Any,
    ) -> Images:
        """Images one frame, or a row of frames. `reading` is as for `fit`."""
        settings: Fields = {"pixels": pixels, "segment": segment, "regularisation": regularisation}
        reply = self._ask(
            "Reconstruct",
            protocol,
            medium,
            tolerance,
            frames=self._frames(protocol, data),
            reference={"frames": self._frames(protocol, reference), **reading},
            **settings,
        )
        frames = _flat(protocol, data, len(self.description.electrodes)).shape[:-1]
        return _images(reply, (*frames, pixels, pixels), reply.background)

    def stream(
        self,
        protocol: Protocol,
        frames: Iterable[ArrayLike],
        reference: ArrayLike,
        medium: Medium | None = None,
        *,
        pixels: int = 64,
        regularisation: float | None = None,
        tolerance: float | None = None,
        **reading: Any,
    ) -> Iterator[Images]:
        """Images single frames as they come."""
        first: Fields = {
            "reference": {"frames": self._frames(protocol, reference), **reading},
            "pixels": pixels,
            "regularisation": regularisation,
        }
        fit = self._ask("Reconstruct", protocol, medium, tolerance, **first).background
        first["experiment"] = self._experiment(protocol, medium, tolerance)
        request = METHODS["ReconstructStream"].request
        requests = (
            request(frames=self._frames(protocol, frame), **({} if i else first))
            for i, frame in enumerate(frames)
        )
        for reply in self._connection._stream("ReconstructStream", requests):
            yield _images(reply, (pixels, pixels), fit)

    def _derivative(
        self, protocol: Protocol, medium: Medium | None, tolerance: float | None, **fields: Any
    ) -> Field:
        reply = self._ask("Sensitivity", protocol, medium, tolerance, **fields)
        return field_of(reply.jacobian, engine_of(reply))

    def _frames(self, protocol: Protocol, values: ArrayLike) -> Fields:
        return _frames(_flat(protocol, values, len(self.description.electrodes)))

    def _experiment(
        self, protocol: Protocol, medium: Medium | None, tolerance: float | None
    ) -> Fields:
        return {
            "setup": self.description.name,
            "protocol": {**protocol.fields, "zero_based": True},
            "medium": None if medium is None else medium_fields(medium),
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
