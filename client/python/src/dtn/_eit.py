"""Electrical impedance tomography."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dtn import _shapes
from dtn._api import METHODS, Message
from dtn._arrays import (
    Array,
    Field,
    Fields,
    array_of,
    field_of,
    matrix,
    number,
    optional_matrix,
    plane_points,
    require_unmasked,
    shaped,
    stacked,
    values_of,
    with_gaps,
)
from dtn._connection import Connection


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
class Medium:
    """Whatever is given replaces the setup's own, for one call."""

    conductivity: complex | None = None
    contact_impedance: ArrayLike | None = None
    inclusions: Sequence[Mapping[str, Any]] | None = None
    inclusion_conductivities: Sequence[complex] = ()
    model: str | None = None  # "complete", "gap" or "point"

    def fields(self) -> Fields:
        fields: Fields = {
            "inclusion_conductivities": [number(one) for one in self.inclusion_conductivities]
        }
        if self.conductivity is not None:
            fields["conductivity"] = _shapes.conductivity(self.conductivity)
        if self.contact_impedance is not None:
            fields["contact_impedances"] = [number(one) for one in np.ravel(self.contact_impedance)]
        if self.inclusions is not None:
            fields["inclusions"] = {"list": [_shapes.inclusion(one) for one in self.inclusions]}
        if self.model:
            fields["model"] = "MODEL_" + self.model.upper()
        return fields


@dataclass(frozen=True)
class Background:
    conductivity: complex
    conductivity_error_estimate: float
    contact_impedance: complex
    misfit: float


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


def _background(fit: Message) -> Background:
    return Background(
        _complex(fit.conductivity),
        fit.conductivity_error_estimate,
        _complex(fit.contact_impedance),
        fit.misfit,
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

    def __init__(self, connection: Connection, description: Message) -> None:
        self._connection = connection
        self.description = description

    @property
    def electrodes(self) -> Array:
        """Their centres on the boundary."""
        return np.array([[one.center.x, one.center.y] for one in self.description.electrodes])

    def forward(
        self, protocol: Protocol, medium: Medium | None = None, *, tolerance: float | None = None
    ) -> Field:
        """A row for each drive of matrices or trigonometric patterns; otherwise a flat array."""
        answer = field_of(self._ask("Forward", protocol, medium, tolerance).measurements)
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
    ) -> Field:
        """Each drive's potential inside, or its gradient."""
        reply = self._ask(
            "Forward",
            protocol,
            medium,
            points=plane_points(points),
            grid=grid,
            gradient=gradient,
        )
        return shaped(
            stacked(reply.gradient_x, reply.gradient_y) if gradient else field_of(reply.potential),
            True,
            grid,
        )

    def sensitivity(
        self,
        protocol: Protocol,
        medium: Medium | None = None,
        *,
        points: ArrayLike | None = None,
        pixels: int | None = None,
        mesh: tuple[ArrayLike, ArrayLike] | None = None,
    ) -> Field:
        """+dV/dσ, with a row for each measurement. A mesh is nodes, and triangles from 0."""
        if sum(by is not None for by in (points, pixels, mesh)) != 1:
            raise ValueError("give exactly one of points, pixels and mesh")
        cells = (
            None if mesh is None else {"nodes": plane_points(mesh[0]), "triangles": matrix(mesh[1])}
        )
        reply = self._ask(
            "Sensitivity",
            protocol,
            medium,
            points=plane_points(points),
            pixels=pixels,
            mesh=cells,
        )
        return field_of(reply.jacobian)

    def contact_sensitivity(self, protocol: Protocol, medium: Medium | None = None) -> Field:
        """dV/dz, with a row for each measurement and a column for each electrode."""
        return field_of(
            self._ask("Sensitivity", protocol, medium, contact_impedances=True).jacobian
        )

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

    def _frames(self, protocol: Protocol, values: ArrayLike) -> Fields:
        return _frames(_flat(protocol, values, len(self.description.electrodes)))

    def _experiment(
        self, protocol: Protocol, medium: Medium | None, tolerance: float | None
    ) -> Fields:
        return {
            "setup": self.description.name,
            "protocol": {**protocol.fields, "zero_based": True},
            "medium": medium.fields() if medium else None,
            "tolerance": tolerance,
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
