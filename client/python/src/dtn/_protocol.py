"""What is measured, and the frames that hold it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dtn._arrays import Array, Fields, matrix, optional_matrix, require_unmasked, with_gaps


@dataclass(frozen=True)
class Protocol:
    """What is measured. Electrodes are numbered from 0, and `current` multiplies every drive."""

    fields: Fields

    @staticmethod
    def scan(skip: int = 0, *, current: float | None = None, **settings: Any) -> "Protocol":
        """Adjacent or skip-n drives. `settings` are the other fields of Protocol.Scan."""
        return Protocol({"scan": {"skip": skip, **settings}, "current": current})

    @staticmethod
    def trigonometric(current: float = 1) -> "Protocol":
        return Protocol({"trigonometric": True, "current": current})

    @staticmethod
    def quadruples(rows: ArrayLike, current: ArrayLike = 1) -> "Protocol":
        """A row (source, sink, plus, minus) for each measurement; one current, or one for each."""
        if np.ndim(current) == 0:
            return Protocol({"quadruples": matrix(rows), "current": current})
        require_unmasked([rows, current])
        return Protocol({"quadruples": matrix(np.column_stack([rows, current]))})

    @staticmethod
    def matrices(currents: ArrayLike, measurements: ArrayLike | None = None) -> "Protocol":
        """A row for each pattern. By default each electrode's voltage is measured."""
        return Protocol(
            {
                "matrices": {
                    "currents": matrix(currents),
                    "measurements": optional_matrix(measurements),
                }
            }
        )


def flat_frames(protocol: Protocol, values: ArrayLike, electrodes: int) -> Array:
    """Takes frames with a row for each drive too, as `forward` gives them."""
    array = with_gaps(values)
    matrices = protocol.fields.get("matrices")
    table = (electrodes - 1, electrodes) if "trigonometric" in protocol.fields else None
    # With so few electrodes that a scan has one value for each, a square is several frames.
    if "scan" in protocol.fields and electrodes > 5:
        table = (electrodes, electrodes)
    if matrices:
        table = (
            matrices["currents"]["rows"],
            (matrices["measurements"] or {"rows": electrodes})["rows"],
        )
    return array.reshape(*array.shape[:-2], -1) if array.shape[-2:] == table else array


def complex_rows(array: Array) -> Fields:
    return {
        "values": matrix(array.real),
        "values_imag": matrix(array.imag) if np.iscomplexobj(array) else None,
    }
