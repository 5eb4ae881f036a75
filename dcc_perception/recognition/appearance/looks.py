"""What the image model makes of a picture, for each class of a prior."""

from typing import NamedTuple

import numpy as np
from PIL.Image import Image

from dcc_perception.arrays import Floats
from dcc_perception.model.image_text import ImageTextModel
from dcc_perception.recognition.appearance.phrases import vectors_of
from dcc_perception.recognition.appearance.words import OTHER_THINGS, phrases_of, with_article
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.recognition.terms.consensus import PARTLESS_SCORE

APPEARANCE = "appearance"
SHAPE_WEIGHT = 0.5  # beside this evidence
NO_COLOUR = "appearance is on, but the input has no colour, so shape alone decides"
_PHOTO_WEIGHT, _PAINTING_WEIGHT = 0.85, 0.42
_SYNONYM = 0.9  # another thing whose word is this like a class's would take that class's objects
_WORDLESS = -1.5
_MANY_WORDS = -1.0  # `unknown` has the most words, so its best is high by chance


class Picture(NamedTuple):
    image: Image
    is_photo: bool  # or else it was painted from a cloud's colours


class Impression(NamedTuple):
    vector: Floats
    is_photo: bool


class Looks:
    """Making one embeds the prior's words."""

    def __init__(self, model: ImageTextModel, prior: PartPrior) -> None:
        by_class = [phrases_of(entry) for entry in prior.classes]
        phrases = [phrase for own in by_class for phrase in own]
        vectors = vectors_of(model, [*phrases, *map(with_article, OTHER_THINGS)])
        named, others = vectors[: len(phrases)], vectors[len(phrases) :]
        others = others[(others @ named.T).max(axis=1) < _SYNONYM]
        self.model, self._vectors = model, np.concatenate([named, others, np.zeros_like(named[:1])])
        self._starts = np.cumsum([0, *map(len, by_class)])
        # Shape holds a class with no parts back, since it cannot vouch for one. A picture can.
        self._offsets = np.append(np.zeros(len(by_class)), _MANY_WORDS)
        self._offsets[prior.partless] = -SHAPE_WEIGHT * PARTLESS_SCORE + _MANY_WORDS
        # A taught class's name may be a part number, so a picture speaks neither for nor against it.
        self._wordless = [
            row for row, each in enumerate(prior.classes) if each.examples and not each.looks_like
        ]

    def see(self, picture: Picture) -> Impression:
        """The slow step. Its result holds for any prior."""
        return Impression(self.model.see(picture.image), picture.is_photo)

    def scores(self, impression: Impression) -> Floats:
        """About 0 for the class that looks most like it, and less for the others."""
        likeness = np.maximum.reduceat(self._vectors @ impression.vector, self._starts).astype(float)
        weight = _PHOTO_WEIGHT if impression.is_photo else _PAINTING_WEIGHT
        scores = weight * self.model.sharpness * (likeness - likeness.max())
        scores[self._wordless] = np.maximum(scores[self._wordless], _WORDLESS)
        return scores + self._offsets
