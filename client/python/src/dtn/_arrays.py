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
    """Numbers, and the estimated absolute error of each. EIT answers name their engine."""

    values: Array
    error_estimate: Array
    engine: str | None = None

    def reshape(self, *shape: int) -> "Field":
        return Field(self.values.reshape(shape), self.error_estimate.reshape(shape), self.engine)


def require_unmasked(given: object) -> None:
    """NumPy's conversions drop a mask, and keep whatever it hides."""
    parts = given if isinstance(given, list | tuple) else [given]
    if any(isinstance(part, np.ma.MaskedArray) and part.mask.any() for part in parts):
        raise ValueError("an array has masked entries, and only a frame may have missing values")


def with_gaps(given: ArrayLike) -> Array:
    """With NaN for each masked entry."""
    if type(given) is np.ndarray:
        return given
    array: Any = np.ma.asarray(given)  # type: ignore[no-untyped-call]
    return np.where(array.mask, np.nan, array.data)


def matrix(array: ArrayLike) -> Fields:
    require_unmasked(array)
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


def points_matrix(points: ArrayLike | None, solid: bool) -> Fields | None:
    """In the plane, a third column, such as pyEIT's nodes have, must be the same for all."""
    if points is None:
        return None
    require_unmasked(points)
    rows = np.atleast_2d(points)
    if solid and rows.shape[1:] != (3,):
        raise ValueError(f"a solid's points are rows (x, y, z), but their shape is {rows.shape}")
    if solid or rows.shape[1:] != (3,) or rows.size == 0:
        return matrix(rows)
    if not np.ptp(rows[:, 2]) <= 1e-6 * np.ptp(rows[:, :2], axis=0).max():
        raise ValueError("the points' column z varies, but they must lie in one plane")
    return matrix(rows[:, :2])


def array_of(message: Message) -> Array:
    return np.array(np.frombuffer(message.data, "<f8").reshape(message.rows, message.cols))


def values_of(field: Message) -> Array:
    real = array_of(field.values)
    if field.HasField("values_imag"):
        return np.asarray(real + 1j * array_of(field.values_imag))
    return real


def field_of(field: Message, engine: str | None = None) -> Field:
    return Field(values_of(field), array_of(field.error_estimate), engine)


def engine_of(reply: Message) -> str:
    names = reply.DESCRIPTOR.fields_by_name["engine"].enum_type.values_by_number
    return str(names[reply.engine].name).removeprefix("ENGINE_").lower()


def gradient_of(reply: Message, solid: bool) -> Field:
    """With its components on a last axis."""
    parts = [field_of(getattr(reply, "gradient_" + axis)) for axis in ("xyz" if solid else "xy")]
    return Field(
        np.stack([part.values for part in parts], -1),
        np.stack([part.error_estimate for part in parts], -1),
    )


def grid_shape(side: int, count: int, solid: bool) -> tuple[int, ...]:
    return (count // side**2, side, side) if solid else (side, side)


def shaped(field: Field, batch: bool, grid: int | None = None, solid: bool = False) -> Field:
    """Drops the axis of cases unless there is a batch, and folds a grid's points into rows."""
    cases, count, *components = field.values.shape
    places = grid_shape(grid, count, solid) if grid else (count,)
    return field.reshape(*([cases] if batch else []), *places, *components)


def number(value: complex) -> Fields:
    require_unmasked(value)
    return {"re": complex(value).real, "im": complex(value).imag}
