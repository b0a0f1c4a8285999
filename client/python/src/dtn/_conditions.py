"""Boundary conditions on single edges."""

from dataclasses import dataclass

from numpy.typing import ArrayLike

from dtn import _shapes
from dtn._arrays import Fields


@dataclass(frozen=True)
class Condition:
    """On the edge through a point. If `value` is None, the query's data take its place."""

    on_edge: ArrayLike
    value: str | float | None
    robin_coefficient: float | None  # None where u itself is prescribed.

    def fields(self) -> Fields:
        kind = "dirichlet" if self.robin_coefficient is None else "robin"
        return {
            "on_edge": _shapes.point(self.on_edge),
            kind: "" if self.value is None else str(self.value),
            "robin_coefficient": self.robin_coefficient,
        }


def dirichlet(on_edge: ArrayLike, value: str | float | None = None) -> Condition:
    """u = value"""
    return Condition(on_edge, value, None)


def neumann(on_edge: ArrayLike, value: str | float | None = None) -> Condition:
    """∂u/∂ν = value"""
    return Condition(on_edge, value, 0)


def robin(on_edge: ArrayLike, coefficient: float, value: str | float | None = None) -> Condition:
    """coefficient × u + ∂u/∂ν = value"""
    return Condition(on_edge, value, coefficient)
