"""Devices' files, which the server decodes piece by piece."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from dtn._arrays import Array, Fields, values_of
from dtn._connection import Connection, Error
from dtn._documents import File
from dtn._protocol import Protocol

_HEAD_BYTES = 1 << 20
_PIECE_BYTES = 4 << 20


def _bytes_of(path: Path, offset: int = 0, size: int = _HEAD_BYTES) -> bytes:
    with open(path, "rb") as stream:
        stream.seek(offset)
        return stream.read(size)


class Recording:
    """Frames in volts, in the order of `protocol`. They stay on the disk until they are indexed."""

    def __init__(self, connection: Connection, path: str | File) -> None:
        self._connection, self._path = connection, Path(path)
        beside = [self._path.with_suffix(suffix) for suffix in (".prl", ".PRL")]
        self._start: Fields = {
            "path": os.fsencode(self._path.name).decode(errors="replace"),
            "size": self._path.stat().st_size,
            "head": _bytes_of(self._path),
            "settings": next((_bytes_of(one) for one in beside if one.is_file()), b""),
        }
        self._layout = found = connection.call("ReadRecording", **self._start)
        self.device: str = found.device
        self.electrodes: int = found.electrodes
        self.frame_rate: float | None = found.frame_rate or None
        self.current: float | None = found.protocol.current or None
        self.protocol = Protocol({"scan": {}, "current": self.current, "si_units": True})
        self.magnitudes: bool = found.magnitudes
        self.uncalibrated: bool = found.uncalibrated

    def __len__(self) -> int:
        return int(self._layout.frame_count)

    def __getitem__(self, which: Any) -> Array:
        """A frame for a number, and rows of them for a slice or a list."""
        numbers = np.asarray(
            range(len(self))[which] if np.ndim(which) == 0 else np.arange(len(self))[which]
        )
        wanted, places = np.unique(numbers, return_inverse=True)
        step = max(1, _PIECE_BYTES // self._layout.frame_bytes)
        rows = [self._read(wanted[k : k + step]) for k in range(0, len(wanted), step)]
        size = self.electrodes * (self.electrodes - 3)
        found = np.concatenate(rows or [np.empty((0, size))])
        return np.reshape(found[places], (*numbers.shape, size))

    @property
    def values(self) -> Array:
        """All the frames."""
        return self[:]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.values, dtype)

    def _read(self, numbers: Array) -> Array:
        start, each = self._layout.first_byte, self._layout.frame_bytes
        runs = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1)
        piece = b"".join(
            _bytes_of(self._path, start + run[0] * each, len(run) * each) for run in runs
        )
        try:
            fields = {**self._start, "piece": piece, "first_frame": numbers[0]}
            return values_of(self._connection.call("ReadRecording", **fields).frames)
        except Error:
            # The server takes a piece for one run, and would name the wrong frame.
            for run in runs if len(runs) > 1 else ():
                self._read(run)
            raise
