"""What fits and images give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dtn._api import Message
from dtn._arrays import Array, array_of, engine_of, values_of


@dataclass(frozen=True)
class Background:
    conductivity: complex
    conductivity_error_estimate: float
    contact_impedance: complex
    misfit: float
    engine: str
    bad_electrodes: list[int]


@dataclass(frozen=True)
class Images:
    """A conductivity or its change, with its standard deviation; or classes and objects.

    `bad_electrodes` are the API's messages, for all frames and for single ones. `noise_figure` and
    `merits` are GREIT's, and `contact_impedances` those of an absolute image.
    """

    values: Array
    error_estimate: Array | None
    regularisations: list[float]
    misfits: list[float]
    objects: list[Message]
    background: Background
    bad_electrodes: list[Message]
    noise_figure: float | None
    merits: list[Message]
    contact_impedances: Array | None


def _complex(message: Message) -> complex:
    return complex(message.re, message.im) if message.im else float(message.re)


def background_of(fit: Message) -> Background:
    return Background(
        _complex(fit.conductivity),
        fit.conductivity_error_estimate,
        _complex(fit.contact_impedance),
        fit.misfit,
        engine_of(fit),
        [bad.electrode for bad in fit.bad_electrodes],
    )


def images_of(reply: Message, heading: Message, shape: tuple[int, ...], first: int = 0) -> Images:
    """With a row of that shape for each frame. `first` is the number of the reply's first frame."""
    for part in (*reply.objects, *reply.bad_electrodes):
        part.frame += first
    shape = (reply.images.values.rows, *shape)
    has_errors = reply.images.HasField("error_estimate")
    has_contacts = reply.HasField("contact_impedances")
    return Images(
        values_of(reply.images).reshape(shape),
        array_of(reply.images.error_estimate).reshape(shape) if has_errors else None,
        [*reply.regularisations],
        [*reply.misfits],
        _copies(reply.objects),
        background_of(heading.background),
        _copies([*heading.background.bad_electrodes, *reply.bad_electrodes]),
        heading.noise_figure or None,
        _copies(heading.merits),
        values_of(reply.contact_impedances) if has_contacts else None,
    )


def _copies(messages: Sequence[Message]) -> list[Message]:
    """A part would keep its whole reply alive."""
    return [type(one).FromString(one.SerializeToString()) for one in messages]


def joined(blocks: Sequence[Images]) -> Images:
    def stacked(name: str) -> Array | None:
        first: Array | None = getattr(blocks[0], name)
        if first is None or len(blocks) == 1:
            return first
        return np.asarray(np.concatenate([getattr(block, name) for block in blocks]))

    later = [bad for block in blocks[1:] for bad in block.bad_electrodes if bad.HasField("frame")]
    return replace(
        blocks[0],
        values=np.asarray(stacked("values")),
        error_estimate=stacked("error_estimate"),
        regularisations=[one for block in blocks for one in block.regularisations],
        misfits=[one for block in blocks for one in block.misfits],
        objects=[one for block in blocks for one in block.objects],
        bad_electrodes=blocks[0].bad_electrodes + later,
        contact_impedances=stacked("contact_impedances"),
    )


def single(images: Images) -> Images:
    """Without the axis of frames."""
    errors, contacts = images.error_estimate, images.contact_impedances
    return replace(
        images,
        values=images.values[0],
        error_estimate=None if errors is None else errors[0],
        contact_impedances=None if contacts is None else contacts[0],
    )
