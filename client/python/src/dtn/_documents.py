"""Packs a domain or a setup, with the tables that it names, for the server to read."""

import contextlib
import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from dtn._arrays import Array, Fields, require_unmasked, with_gaps
from dtn._shapes import require_no_file

File = os.PathLike[str]

_STRING = re.compile(rb'"(?:[^"\\\n]|\\.)*"')
_WITH_ARRAY = re.compile(r"(.*\.(?:mat|json)):([^:]*)", re.IGNORECASE)
_ARRAYS = ("pixels", "voxels", "values", "nodes", "triangles", "tetrahedra", "mask", "labels")
_MAX_BYTES = 16 << 20


def document(given: File | Mapping[str, Any], smooth: bool) -> Fields:
    files: dict[str, bytes] = {}
    if isinstance(given, Mapping):
        name = "mapping.json"
        files[name] = json.dumps(_plain(given, files)).encode()
    else:
        folder, name = Path(given).parent, Path(given).name
        files = _contents(folder, name)
        # Only files that the text itself names are sent, so a server cannot ask for others.
        for text in _strings(files[name]) if name.lower().endswith(".json") else ():
            if os.path.isfile(folder / _split(text)[0]):
                files |= _contents(folder, text)
    return {"path": name, "files": files, "smooth": smooth}


def _plain(value: Any, files: dict[str, bytes]) -> Any:
    """What JSON can hold. The tables that paths name are added to `files`."""
    require_unmasked(value)
    if isinstance(value, os.PathLike):
        files |= _contents(Path(), os.fspath(value))
        return os.fspath(value)
    if isinstance(value, Mapping):
        for key in ("outer", "polygon", "spline", "centers", "mesh", "surface"):
            require_no_file(value.get(key))
        attached = {str(key): _attached(key, item, files) for key, item in value.items()}
        return {key: _plain(item, files) for key, item in attached.items()}
    if hasattr(value, "__array__"):
        value = np.asarray(value).tolist()
    if isinstance(value, complex):
        return [value.real, value.imag]
    if isinstance(value, str) or not np.iterable(value):
        return value
    return [_plain(item, files) for item in value]


def _attached(key: str, value: Any, files: dict[str, bytes]) -> Any:
    """Images and meshes travel as npy, since they may be large, complex or masked."""
    if key in ("mesh", "surface") and isinstance(value, list | tuple):
        nodes, elements = value
        return {
            "nodes": nodes,
            "triangles": elements,
        }  # The server tells tetrahedra by their shape.
    if key == "outer" and is_image(value):
        return {"mask": value}
    if key not in _ARRAYS or isinstance(value, os.PathLike | Mapping):
        return value
    require_no_file(value)
    name = f"{key}-{len(files)}.npy"
    array = with_gaps(value)
    files[name] = _npy(_compact(array) if key in ("mask", "labels") else array)
    return name


def is_image(given: object) -> bool:
    """Points have two or three coordinates."""
    shape = getattr(given, "shape", ())
    return len(shape) == 2 and min(shape) > 3


def _compact(image: Array) -> Array:
    """A byte for each pixel where that will do, since the server reads only so many."""
    fits = image.dtype.kind in "iuf" and np.array_equal(image, np.clip(image, 0, 255).round())
    return image.astype(np.uint8) if fits else image


def _strings(text: bytes) -> Iterator[str]:
    for quoted in set(_STRING.findall(text)):
        with contextlib.suppress(ValueError):
            yield json.loads(quoted)


def _split(name: str) -> tuple[str, str]:
    """The file and the array of "FILE:NAME"."""
    parts = _WITH_ARRAY.fullmatch(name)
    return (parts[1], parts[2]) if parts else (name, "")


def _contents(folder: Path, name: str) -> dict[str, bytes]:
    file, wanted = _split(name)
    if not file.lower().endswith(".mat"):
        with open(folder / file, "rb") as stream:
            return {file: stream.read(_MAX_BYTES + 1)}  # The server refuses what is cut short here.
    arrays = _mat_arrays(folder / file)
    chosen = [wanted] if wanted in arrays else arrays
    return {f"{file}:{key}": _npy(arrays[key]) for key in chosen}


def _npy(array: Array) -> bytes:
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def _mat_arrays(path: Path) -> dict[str, Array]:
    """The server decodes no MAT file, since one can point into its reader's file system."""
    import scipy.io

    with open(path, "rb") as stream:
        if scipy.io.matlab.matfile_version(stream)[0] < 2:
            return dict(_fields(scipy.io.loadmat(stream)))
    import h5py

    with h5py.File(path) as file:
        return dict(_datasets(file))


def _owner(name: str, index: int, count: int) -> str:
    return f"{name}." if count == 1 else f"{name}({index + 1})."


def _fields(struct: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    for name, value in struct.items():
        array = value.toarray() if hasattr(value, "toarray") else np.asarray(value)
        if array.dtype.names:
            for k, one in enumerate(array.ravel("F")):
                inner = {field: one[field] for field in array.dtype.names}
                yield from _fields(inner, _owner(prefix + name, k, array.size))
        elif array.dtype.kind in "biufc" and not name.startswith("__"):
            yield prefix + name, array


def _datasets(group: Any, prefix: str = "") -> Iterator[tuple[str, Array]]:
    for name, item in group.items():
        kind = item.attrs.get("MATLAB_class")
        if kind == b"struct":
            yield from _datasets(item, f"{prefix}{name}.")
        elif kind is None and getattr(item, "dtype", None) == np.dtype(object):
            # A field of an array of structs refers to its value in each.
            for k, reference in enumerate(item[()].ravel()):
                yield from _datasets(
                    {name: item.file[reference]}, _owner(prefix[:-1], k, item.size)
                )
        elif kind != b"char" and hasattr(item, "dtype") and item.dtype.kind in "biuf":
            yield prefix + name, item[()].T
