"""Decodes RVL, compressedDepth's other format (Wilson 2017, Fast Lossless Depth Image Compression).

It alternates the length of a run of zeros with that of a run of readings, then the readings' differences.
"""

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Ints
from dcc_perception.errors import DccError

_GOES_ON, _DIGIT_BITS, _MAX_DIGITS = 8, 3, 11


def decode_rvl(data: bytes, pixels: int) -> NDArray[np.uint16]:
    numbers = _numbers(data)
    runs: list[int] = []
    is_difference = np.zeros(len(numbers), bool)
    place = filled = 0
    while filled < pixels and place + 2 <= len(numbers):
        zeros, readings = numbers[place : place + 2].tolist()
        if not zeros + readings:
            break
        runs += zeros, readings
        is_difference[place + 2 : place + 2 + readings] = True
        place, filled = place + 2 + readings, filled + zeros + readings
    if filled != pixels or place > len(numbers):
        raise DccError("the compressedDepth image's RVL data does not fit its size")
    folded = numbers[is_difference]  # the sign is in the lowest bit
    depth = np.zeros(pixels, np.uint16)
    depth[np.repeat(np.arange(len(runs)) % 2 == 1, runs)] = np.cumsum((folded >> 1) ^ -(folded & 1))
    return depth


def _numbers(data: bytes) -> Ints:
    """Each is a string of nibbles, lowest digit first, packed from the top of little-endian words."""
    octets = np.frombuffer(data, "<u4", len(data) // 4).astype(">u4").view(np.uint8)
    nibbles = np.stack([octets >> 4, octets & 15], axis=1).ravel()
    ends = np.flatnonzero(nibbles < _GOES_ON)
    lengths = np.diff(ends, prepend=-1)
    numbers = nibbles[ends].astype(np.int64)
    for back in range(1, min(lengths.max(initial=0), _MAX_DIGITS)):
        longer = np.flatnonzero(lengths > back)
        numbers[longer] = numbers[longer] << _DIGIT_BITS | nibbles[ends[longer] - back] - _GOES_ON
    return numbers
