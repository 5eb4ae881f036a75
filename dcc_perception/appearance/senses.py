"""All the evidence beyond shape that one prior allows."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace

from numpy.typing import ArrayLike

from dcc_perception.appearance.colours import COLOURS, TaughtColours, as_colours, has_colour
from dcc_perception.appearance.hints import HINTS, HintReader, unknown_hint
from dcc_perception.appearance.looks import APPEARANCE, NO_COLOUR, SHAPE_WEIGHT, Looks, Picture
from dcc_perception.appearance.pictures import painting, photo
from dcc_perception.arrays import Floats
from dcc_perception.model.image_text import ImageTextModel
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.prior import PartPrior


class Senses:
    def __init__(self, prior: PartPrior, image_model: ImageTextModel | None) -> None:
        self.hints, self.taught = HintReader(prior), TaughtColours(prior)
        self.looks = Looks(image_model, prior) if image_model else None
        self._said: set[str] = set()

    def weigh(
        self,
        judgement: Judgement,
        *,
        hints: Mapping[str, float] | None = None,
        colours: ArrayLike | None = None,
        image: ArrayLike | None = None,
        warn: Callable[[str], None] = warnings.warn,
    ) -> Judgement:
        """The judgement with whatever is given added to it. The arguments are those of `recognize`."""
        seen = judgement.observation
        if judgement.verdict is None:
            return judgement
        said = []
        if hints is not None:
            judgement = judgement.with_evidence(HINTS, self.hints.scores(hints))
            said += [unknown_hint(label) for label in hints if not self.hints.knows(label)]
        own = None if colours is None else as_colours(colours, seen.rows)[seen.valid]
        own = own if own is not None and has_colour(own) else None
        if self.looks:
            if image is not None:
                picture = Picture(photo(image), is_photo=True)
            elif own is not None:
                picture = Picture(painting(seen.points, own, seen.up, judgement.viewpoint), is_photo=False)
            else:
                picture, said = None, [*said, NO_COLOUR]
            if picture:
                judgement = with_appearance(judgement, self.looks.scores(self.looks.see(picture)))
        if self.taught and own is not None:
            judgement = judgement.with_evidence(COLOURS, self.taught.scores(own, judgement.scores))
        for text in said:
            if text not in self._said:
                self._said.add(text)
                warn(text)
        return judgement


def with_appearance(judgement: Judgement, scores: Floats) -> Judgement:
    """Shape and appearance both see the outline, which must not count twice."""
    return replace(judgement.with_evidence(APPEARANCE, scores), shape_weight=SHAPE_WEIGHT)
