"""Arrays to and from messages."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dtn._api import Message

Array = NDArray[Any]
Fields = dict[str, Any]


@dataclass(frozen=True)
class Field:
    """Numbers, and the estimated absolute error of each."""

    values: Array
    error_estimate: Array

    def reshape(self, *shape: int) -> "Field":
        return Field(self.values.reshape(shape), self.error_estimate.reshape(shape))


def matrix(array: ArrayLike) -> Fields:
    rows = np.atleast_2d(array)
    if rows.ndim > 2 or np.iscomplexobj(rows):
        raise ValueError(f"expected a real matrix, but got {rows.dtype} in the shape {rows.shape}")
    return {
        "rows": rows.shape[0],
        "cols": rows.shape[1],
        "data": rows.astype("<f8", copy=False).tobytes(),
    }


def optional_matrix(array: ArrayLike | None) -> Fields | None:
    return None if array is None else matrix(array)


def array_of(message: Message) -> Array:
    return np.array(np.frombuffer(message.data, "<f8").reshape(message.rows, message.cols))


def values_of(field: Message) -> Array:
    real = array_of(field.values)
    if field.HasField("values_imag"):
        return np.asarray(real + 1j * array_of(field.values_imag))
    return real


def field_of(field: Message) -> Field:
    return Field(values_of(field), array_of(field.error_estimate))


def stacked(x: Message, y: Message) -> Field:
    """A gradient, with its two components on a last axis."""
    along_x, along_y = field_of(x), field_of(y)
    return Field(
        np.stack([along_x.values, along_y.values], -1),
        np.stack([along_x.error_estimate, along_y.error_estimate], -1),
    )


def shaped(field: Field, batch: bool, grid: int | None = None) -> Field:
    """Drops the axis of cases unless there is a batch, and folds a grid's points into rows."""
    cases, count, *components = field.values.shape
    return field.reshape(
        *([cases] if batch else []), *([grid, grid] if grid else [count]), *components
    )


def number(value: complex) -> Fields:
    return {"re": complex(value).real, "im": complex(value).imag}
