"""The inclusions of one call, to messages. The server reads all other shapes."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from dtn._arrays import Fields, number, require_unmasked


def require_keys(mapping: Mapping[str, Any], *known: str) -> None:
    if unknown := set(mapping) - set(known):
        raise ValueError(f"unknown key {unknown.pop()!r}; the keys here are {', '.join(known)}")


def require_no_file(given: object) -> None:
    if isinstance(given, str):
        raise ValueError(f"give the points themselves, and not the file {given!r}")


def point(xy: Any) -> Fields:
    require_unmasked(xy)
    x, y = xy
    return {"x": x, "y": y}


def _vertex(numbers: Sequence[float]) -> Fields:
    return {**point(numbers[:2]), "bulge": numbers[2]} if len(numbers) == 3 else point(numbers)


def _fourier(series: Mapping[str, Any]) -> Fields:
    require_keys(series, "x", "y")
    x, y = series.get("x", {}), series.get("y", {})
    require_keys({**x, **y}, "cos", "sin")
    return {
        name: [point(term) for term in zip_longest(x.get(name, []), y.get(name, []), fillvalue=0)]
        for name in ("cos", "sin")
    }


def _curve(kinds: Mapping[str, Any]) -> Fields:
    require_keys(kinds, "polygon", "circle", "ellipse", "spline", "fourier")
    if len(kinds) != 1:
        raise ValueError("give exactly one kind of curve")
    kind = next(iter(kinds))
    body = kinds[kind]
    require_no_file(body)
    require_unmasked(body)
    if kind == "spline":
        return {"spline": {"points": [point(xy) for xy in body]}}
    if kind == "polygon":
        return {kind: {"vertices": [_vertex(row) for row in body]}}
    if kind == "fourier":
        return {kind: _fourier(body)}
    fields: Fields = {**body, "center": point(body["center"])}
    if kind == "ellipse":
        fields["semi_axis_x"], fields["semi_axis_y"] = fields.pop("semi_axes")
    return {kind: fields}


def conductivity(given: Any) -> Fields:
    """From a number, a pair [re, im] or "inf"."""
    require_unmasked(given)
    return number(complex(*given) if isinstance(given, list | tuple) else complex(given))


def inclusion(given: Mapping[str, Any]) -> Fields:
    outline = dict(given)
    return {
        "conductivity": conductivity(outline.pop("conductivity")),
        "curve": _curve(outline),
    }
