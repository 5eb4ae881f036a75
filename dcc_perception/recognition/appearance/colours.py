"""Tells taught classes of one shape apart by the colours of their examples. It needs no model."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from dcc_perception.arrays import Colours, Floats
from dcc_perception.errors import DccError
from dcc_perception.geometry.points import subsample
from dcc_perception.recognition.prior import PartPrior

COLOURS = "colours"
_SUBSAMPLE = 512
_BINS, _WIDEST = 13, 1.8  # along each axis of the logarithms of the ratios between red, green and blue
_DARK = 16  # added to each channel: the hue of a dark pixel is noise
_SHARPNESS, _MOST = 14.0, 5.0


def as_colours(values: ArrayLike, rows: int) -> Colours:
    """`[rows, 3]`, red first: integers up to 255, or fractions of 1."""
    try:
        colours = np.asarray(values)
        fractions = colours.dtype.kind == "f" and not (colours > 1).any()
        colours = np.nan_to_num(colours * 255 if fractions else colours)
        if colours.shape == (rows, 3) and ((colours >= 0) & (colours <= 255)).all():
            return colours.round().astype(np.uint8)
    except (TypeError, ValueError):
        pass
    raise DccError("colours must be red, green and blue from 0 to 255, for each point or pixel")


def has_colour(colours: Colours) -> bool:
    """A driver with no colour to give fills the field with black, or with white."""
    return bool(colours.any() and colours.min() < 255)


def signature(colours: Colours) -> Floats:
    """The root of a soft histogram of hue and saturation in three shades. Alike ones multiply to about 1."""
    red, green, blue = np.log(subsample(colours, _SUBSAMPLE).astype(np.float32) + _DARK).T
    centres = np.linspace(-_WIDEST, _WIDEST, _BINS)
    across = _shares(red - green, centres)
    down = _shares((red + green) / 2 - blue, centres)
    shade = _shares(np.maximum(np.maximum(red, green), blue), np.log([45, 110, 270]))
    histogram = np.einsum("ia,ib->iab", across, shade).reshape(len(red), -1).T @ down
    return np.sqrt(histogram.ravel() / len(red))


def _shares(values: Floats, centres: Floats) -> Floats:
    """Each value is split between the two centres that it lies between."""
    places = np.interp(values, centres, np.arange(len(centres)))
    return (1 - np.abs(places[:, None] - np.arange(len(centres)))).clip(0)


class TaughtColours:
    def __init__(self, prior: PartPrior) -> None:
        taught = {
            row: np.array([signature(each.colours) for each in entry.examples if each.colours is not None])
            for row, entry in enumerate(prior.classes)
        }
        self._taught = {row: signatures for row, signatures in taught.items() if len(signatures)}

    def __bool__(self) -> bool:
        """Whether there is anything to tell apart."""
        return len(self._taught) > 1

    def scores(self, colours: Colours, so_far: Floats) -> Floats:
        """Shares out the belief that `so_far` gives the taught classes, and leaves their total as it was.

        So a class taught from a red example still finds a blue one, unless a blue class has its shape.
        """
        own, rows = signature(colours), list(self._taught)
        likeness = _SHARPNESS * np.array([(signatures @ own).max() for signatures in self._taught.values()])
        likeness = np.maximum(likeness - likeness.max(), -_MOST)
        scores = np.zeros(len(so_far))
        scores[rows] = likeness + logsumexp(so_far[rows]) - logsumexp(so_far[rows] + likeness)
        return scores
