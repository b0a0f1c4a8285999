"""The inclusions and meshes of one call, to messages. The server reads all other shapes."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from numpy.typing import ArrayLike

from dtn._arrays import Fields, matrix, number, points_matrix, require_unmasked

_CURVES = ("polygon", "circle", "ellipse", "spline", "fourier")
_SURFACES = ("sphere", "ellipsoid", "surface")
# Nodes, and triangles or tetrahedra that number them from 0.
Mesh = tuple[ArrayLike, ArrayLike]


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


def _point_in_space(xyz: Any) -> Fields:
    require_unmasked(xyz)
    if len(xyz) != 3:
        raise ValueError(f"a sphere or an ellipsoid needs three numbers, and not {xyz!r}")
    return dict(zip("xyz", xyz, strict=True))


def mesh_fields(mesh: Mesh | None, in_space: bool = False) -> Fields | None:
    if mesh is None:
        return None
    elements = matrix(mesh[1])
    kind = "tetrahedra" if elements["cols"] == 4 else "triangles"
    return {"nodes": points_matrix(mesh[0], in_space or kind == "tetrahedra"), kind: elements}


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


def _surface(kind: str, body: Any) -> Fields:
    if kind == "surface":
        if not isinstance(body, list | tuple):
            raise ValueError("give a medium's surface as the pair (nodes, triangles)")
        nodes, elements = body
        return {"mesh": mesh_fields((nodes, elements), in_space=True)}
    points = {key: _point_in_space(body[key]) for key in ("center", "semi_axes") if key in body}
    return {kind: {**body, **points}}


def _curve(kind: str, body: Any) -> Fields:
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
    fields = {"conductivity": conductivity(outline.pop("conductivity"))}
    require_keys(outline, *_CURVES, *_SURFACES)
    if len(outline) != 1:
        raise ValueError("give exactly one kind of curve or surface")
    kind, body = outline.popitem()
    require_no_file(body)
    require_unmasked(body)
    if kind in _SURFACES:
        return fields | {"surface": _surface(kind, body)}
    return fields | {"curve": _curve(kind, body)}
