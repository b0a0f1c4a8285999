"""The conductivities and contacts of one call, to messages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dtn import _shapes
from dtn._arrays import Array, Fields, matrix, number, with_gaps
from dtn._shapes import Mesh, mesh_fields

# A number, a formula, a pair of those for the real and imaginary parts, N x N pixels,
# layers x N x N voxels, or a value for each element.
Conductivity = complex | str | Sequence[float | str] | ArrayLike


def engine_name(engine: str | None) -> str | None:
    if engine not in (None, "boundary", "cells"):
        raise ValueError(f"the engine is {engine!r}; give 'boundary' or 'cells'")
    return engine and "ENGINE_" + engine.upper()


def _is_formula(part: object) -> bool:
    if not isinstance(part, str):
        return False
    try:
        complex(part)
    except ValueError:
        return True
    return False


def _numbers(array: Array, solid: bool) -> Fields:
    voxels = solid and array.ndim == 3 and array.shape[1] == array.shape[2]
    if array.ndim > 2 and not voxels:
        grid = "layers x N x N voxels" if solid else "N x N pixels"
        raise ValueError(
            f"the conductivity has the shape {array.shape}; give {grid} or a value for each "
            "element, and for a batch a list of media"
        )
    pixels = voxels or (array.ndim == 2 and (min(array.shape) > 1 or array.size == 1))
    rows = array.reshape(-1, array.shape[-1]) if pixels else array.ravel()
    return {
        "pixels" if pixels else "values": matrix(rows.real),
        "numbers_imag": matrix(rows.imag) if np.iscomplexobj(rows) else None,
    }


def conductivity_fields(given: Any, mesh: Mesh | None, solid: bool = False) -> Fields:
    """Those that Medium and TrigBasis share."""
    fields: Fields = {"mesh": mesh_fields(mesh)}
    is_pair = isinstance(given, list | tuple) and len(given) == 2 and np.ndim(given[0]) == 0
    parts = given if is_pair else [given]
    if any(map(_is_formula, parts)):
        names = ("expression", "expression_imag")
        fields["conductivity_map"] = dict(zip(names, map(str, parts), strict=False))
    elif given is not None and (np.ndim(given) == 0 or (is_pair and mesh is None)):
        fields["conductivity"] = _shapes.conductivity(given)
    elif given is not None:
        fields["conductivity_map"] = _numbers(with_gaps(given), solid)
    return fields


@dataclass(frozen=True)
class Medium:
    """Whatever is given replaces the setup's own, for one call.

    A value for each element needs a `mesh`, here or in the setup.
    """

    conductivity: Conductivity | None = None
    contact_impedance: ArrayLike | None = None
    inclusions: Sequence[Mapping[str, Any]] | None = None
    inclusion_conductivities: Sequence[complex] = ()
    model: str | None = None  # "complete", "gap" or "point"
    mesh: Mesh | None = None

    def fields(self, solid: bool = False) -> Fields:
        fields = conductivity_fields(self.conductivity, self.mesh, solid)
        fields["inclusion_conductivities"] = [number(one) for one in self.inclusion_conductivities]
        if self.contact_impedance is not None:
            fields["contact_impedances"] = [number(one) for one in np.ravel(self.contact_impedance)]
        if self.inclusions is not None:
            fields["inclusions"] = {"list": [_shapes.inclusion(one) for one in self.inclusions]}
        if self.model:
            fields["model"] = "MODEL_" + self.model.upper()
        return fields


def medium_fields(medium: object, solid: bool) -> Fields:
    if not isinstance(medium, Medium):
        raise TypeError(
            f"a medium is a dtn.Medium(conductivity=...), not a {type(medium).__name__}"
        )
    return medium.fields(solid)


def batch_fields(media: Sequence[Medium], solid: bool) -> tuple[Fields, list[Fields]]:
    """What they share, which is any common mesh, and the rest of each."""
    if not media:
        raise ValueError("the batch has no media")
    each = [medium_fields(medium, solid) for medium in media]
    mesh = each[0]["mesh"]
    if any(fields["mesh"] != mesh for fields in each):
        return {}, each
    return {"mesh": mesh}, [{**fields, "mesh": None} for fields in each]
