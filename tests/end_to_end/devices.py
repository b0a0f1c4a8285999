"""Writes frames as devices do. Each takes rows in the order of the adjacent protocol."""

import struct

import numpy as np

PAIRS = [(d, m) for d in range(16) for m in range(16) if (m - d + 1) % 16 > 2]
ROTATED = np.argsort([13 * d + (m - d - 2) % 16 for d, m in PAIRS])
LATER = np.array([m > d for d, m in PAIRS])
SHEFFIELD_WEIGHTS = np.array([849, 213, 87, 45, 28, 21, 19, 21, 28, 45, 87, 213, 849])


def goe(frames, amperes=0.005):
    words = np.zeros((len(frames), 256), "<f4")
    words[:, :208] = abs(frames[:, ROTATED])
    words[:, 208:224] = amperes / 0.00512
    return words.tobytes()


def draeger(frames, version=51):
    text = b"\r\n---Draeger EIT-Software V1.20---\r\nName : J\xf6rg" + b" " * 40
    text += b"\r\nFramerate [Hz]:    20\r\nAmplitude [uA]:    5000\r\n"
    records = np.full((len(frames), 5495), 0x55, np.uint8)
    second = np.broadcast_to(np.arange(208.0), frames.shape)
    first = (frames[:, ROTATED] + 0.00019607 * second) / 0.00098242
    records[:, 8:1672] = np.ascontiguousarray(first).view(np.uint8)
    records[:, 2584:4248] = np.ascontiguousarray(second).view(np.uint8)
    return struct.pack("<3i", version, len(text) + 4, 0) + text + records.tobytes()


def sheffield(frames):
    weights = SHEFFIELD_WEIGHTS[[m - d - 2 for d, m in PAIRS if m > d]]
    return (frames[:, LATER] / weights).astype("<f4").tobytes()


def manchester(frames, amperes=0.005):
    head = ["#MEAS", "#Length, 208", "#Vector, Vr Vi I", "#Electrodes, 16"]
    head += ["#Strategy, Adjacent , Partial Model", "#Start"]
    rows = [f"{v.real:.9e} {v.imag:.9e} {amperes}" for v in [*frames[0], frames[0][-1]]]
    return "".join(line.replace("e-", "e-0").ljust(80) + "\n" for line in head + rows).encode()


WRITERS = {"get": goe, "eit": draeger, "RAW": sheffield, "txt": manchester}
