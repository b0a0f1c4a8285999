"""Requests for images, of series of any length."""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from dtn._api import METHODS, Message
from dtn._arrays import Array, Fields, points_matrix
from dtn._connection import Connection
from dtn._images import Images, images_of
from dtn._protocol import Protocol, complex_rows, flat_frames
from dtn._recording import Recording

# Frames, some of the series' own, or its mean.
Reference = ArrayLike | Recording | slice | Literal["mean"] | None

_ALGORITHMS = {
    name: f"ALGORITHM_{name.upper()}" for name in ("linear", "greit", "absolute", "dbar")
}
_PRIORS = {None: None, "tv": "PRIOR_TOTAL_VARIATION", "smooth": "PRIOR_SMOOTH"}
_SAMPLED_FRAMES = 64
_SEGMENTED_AT_ONCE = 4
_FRAMES_IN_READ = 4096
_LOST_FACTOR = 5
# Devices' own measurements of one current differ by less than this.
_SAME_CURRENT = 0.03
_READING = ("dropped_electrodes", "keep_bad_electrodes", "magnitudes", "uncalibrated")
_VALUES_IN_REPLY = 1 << 17
_MOST_FRAMES_IN_REQUEST = 256


@dataclass(frozen=True)
class Progress:
    """`step` and `misfit` are those of an absolute image that is under way."""

    done: int
    frames: int
    step: int | None = None
    misfit: float | None = None


def show_progress(progress: Progress) -> None:
    """A bar on standard error, if that is a terminal."""
    if sys.stderr is None or not sys.stderr.isatty():
        return
    bar = "#" * (24 * progress.done // progress.frames)
    line = f"imaging [{bar:24}] {progress.done} of {progress.frames} frames"
    if progress.step:
        line += f", step {progress.step}, misfit {progress.misfit:.2%}"
    print(
        "\r" + (line if progress.done < progress.frames else ""),
        end="\x1b[K",
        file=sys.stderr,
        flush=True,
    )


def _sizes(rows: Array) -> Array:
    return np.asarray(np.nansum(abs(rows), axis=1) / np.maximum((~np.isnan(rows)).sum(axis=1), 1))


class Series:
    """The frames of an array or a recording, for the protocol's current."""

    def __init__(self, protocol: Protocol, given: ArrayLike | Recording, electrodes: int) -> None:
        self.reading: Fields = {}
        self.is_single = False
        self._gain = 1.0
        self._rows: Array | Recording
        if not isinstance(given, Recording):
            flat = flat_frames(protocol, given, electrodes)
            self._rows, self.is_single = np.atleast_2d(flat), flat.ndim < 2
            return
        if protocol.fields | {"current": None} != given.protocol.fields | {"current": None}:
            raise ValueError("a recording needs its own protocol: give recording.protocol")
        if given.electrodes != electrodes:
            raise ValueError(
                f"the recording has {given.electrodes} electrodes, and the setup {electrodes}"
            )
        self._rows = given
        gain = (protocol.fields["current"] or 1) / (given.current or 1)
        self._gain = gain if abs(gain - 1) > _SAME_CURRENT else 1.0
        self.reading = {"magnitudes": given.magnitudes, "uncalibrated": given.uncalibrated}

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, which: Any) -> Array:
        return self._gain * self._rows[which]

    def blocks(self, step: int) -> Iterator[Array]:
        span = _FRAMES_IN_READ // step * step
        for first in range(0, len(self), span):
            rows = self[first : first + span]
            yield from (rows[k : k + step] for k in range(0, len(rows), step))

    def mean(self, which: slice = slice(None)) -> Array:
        """Without lost frames, and any others that are far from the usual size."""
        numbers = range(len(self))[which]
        if not numbers or (which.stop or 0) > len(self):
            raise ValueError(f"the reference is frames {which.start}:{which.stop}, of {len(self)}")
        if len(numbers) == 1:
            return self[numbers[0]]
        sizes = _sizes(self.sample(numbers))
        usual = np.median(sizes[sizes > 0]) if (sizes > 0).any() else 0
        sums: Any = 0
        counts: Any = 0
        for first in range(0, len(numbers), _FRAMES_IN_READ):
            rows = self[numbers[first : first + _FRAMES_IN_READ]]
            sizes = _sizes(rows)
            rows = rows[(sizes <= _LOST_FACTOR * usual) & (_LOST_FACTOR * sizes >= usual)]
            sums, counts = sums + np.nansum(rows, axis=0), counts + (~np.isnan(rows)).sum(axis=0)
        return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)

    def sample(self, among: range | None = None) -> Array:
        numbers = among or range(len(self))
        size = min(len(numbers), _SAMPLED_FRAMES)
        return self[[numbers[k * len(numbers) // size] for k in range(size)]]


class Imaging:
    """All about a request but its frames. `reading` holds further fields of the API's Reference."""

    def __init__(
        self,
        connection: Connection,
        experiment: Fields,
        solid: bool,
        *,
        algorithm: str = "linear",
        pixels: int | None = None,
        points: ArrayLike | None = None,
        relative: bool = False,
        segment: bool = False,
        regularisation: float | None = None,
        noise_figure: float | None = None,
        prior: str | None = None,
        truncation_radius: float | None = None,
        **reading: Any,
    ) -> None:
        if algorithm not in _ALGORITHMS:
            raise ValueError(
                f"the algorithm is {algorithm!r}; give one of {', '.join(_ALGORITHMS)}"
            )
        if unknown := reading.keys() - _READING:
            raise TypeError(f"there is no option {unknown.pop()}")
        if pixels is not None and pixels < 1:
            raise ValueError(f"pixels is {pixels}; it must be at least 1")
        if prior not in _PRIORS:
            raise ValueError(f"the prior is {prior!r}; give tv or smooth")
        self._connection, self._algorithm = connection, algorithm
        targets = points_matrix(points, solid)
        side = pixels or (32 if solid else 64)
        # The reply tells a solid's layers, which are about as many as its rows.
        self._shape = (targets["rows"],) if targets else (-1, side, side) if solid else (side, side)
        self._size = targets["rows"] if targets else side ** len(self._shape)
        self._fields: Fields = {
            "experiment": experiment,
            "reference": reading,
            "algorithm": _ALGORITHMS[algorithm],
            "pixels": pixels,
            "points": targets,
            "relative": relative,
            "segment": segment,
            "regularisation": regularisation,
            "noise_figure": noise_figure,
            "prior": _PRIORS[prior],
            "truncation_radius": truncation_radius,
        }

    @property
    def is_linear(self) -> bool:
        return self._algorithm in ("linear", "greit")

    def refer_to(self, frame: Array | None, reading: Fields) -> None:
        frames = None if frame is None else complex_rows(frame)
        self._fields["reference"] = {**reading, **self._fields["reference"], "frames": frames}

    def series(self, data: Series, progress: Callable[[Progress], None]) -> Iterator[Images]:
        step = min(max(_VALUES_IN_REPLY // self._size, 1), _MOST_FRAMES_IN_REQUEST)
        step = _SEGMENTED_AT_ONCE if self._fields["segment"] else step if self.is_linear else 1
        reports = self._algorithm == "absolute"
        if len(data) <= step and not reports:
            reply = self._call(frames=complex_rows(data[:]))
            yield images_of(reply, reply, self._shape)
            return
        self._fields |= {"series": complex_rows(data.sample()), "report_progress": reports}
        # Only a plain call can wait for the finer operators that objects may need.
        ask = self._calls if self._fields["segment"] else self._stream
        done = 0
        for heading, reply in ask(data.blocks(step)):
            if reply.HasField("progress"):
                progress(Progress(done, len(data), reply.progress.step, reply.progress.misfit))
                continue
            images = images_of(reply, heading, self._shape, done)
            done += len(images.misfits)
            progress(Progress(done, len(data)))
            yield images

    def live(self, frames: Iterator[Array]) -> Iterator[Images]:
        if not self._fields["reference"]["frames"]:
            ahead = list(itertools.islice(frames, 1))
            if not ahead:
                return
            self._fields["series"] = complex_rows(ahead[0])
            frames = itertools.chain(ahead, frames)
        for number, (heading, reply) in enumerate(self._stream(frames)):
            yield images_of(reply, heading, self._shape, number)

    def _call(self, **fields: Any) -> Message:
        return self._connection.call("Reconstruct", **self._fields, **fields)

    def _calls(self, blocks: Iterable[Array]) -> Iterator[tuple[Message, Message]]:
        replies = (self._call(frames=complex_rows(block)) for block in blocks)
        return ((reply, reply) for reply in replies)

    def _stream(self, blocks: Iterable[Array]) -> Iterator[tuple[Message, Message]]:
        """Pairs of the reply that has what holds for all frames, and the next one."""
        heading = self._call()  # With no frames, this only trains and prepares.
        request = METHODS["ReconstructStream"].request
        requests = (
            request(frames=complex_rows(block), **({} if k else self._fields))
            for k, block in enumerate(blocks)
        )
        for reply in self._connection._stream("ReconstructStream", requests):
            heading = reply if reply.HasField("background") else heading
            yield heading, reply
