"""All the evidence beyond shape that one prior allows."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace

from numpy.typing import ArrayLike

from dcc_perception.appearance.colours import COLOURS, Colours, TaughtColours, as_colours, has_colour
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
        terms, said = {}, []
        if hints is not None:
            terms[HINTS] = self.hints.scores(hints)
            said += [unknown_hint(label) for label in hints if not self.hints.knows(label)]
        painted = None if colours is None else as_colours(colours, seen.rows)
        if self.looks and (picture := _picture(judgement, painted, image)):
            terms[APPEARANCE] = self.looks.scores(self.looks.see(picture))
        elif self.looks:
            said.append(NO_COLOUR)
        for text in said:
            if text not in self._said:
                self._said.add(text)
                warn(text)
        return self.join(judgement, terms, painted)

    def join(
        self, judgement: Judgement, terms: Mapping[str, Floats], colours: Colours | None = None
    ) -> Judgement:
        """Adds terms to a judgement by shape alone. `colours` has a row for each row of its input."""
        if APPEARANCE in terms:
            # Both see the outline, which must not count twice.
            lighter = {name: SHAPE_WEIGHT * scores for name, scores in judgement.evidence.items()}
            judgement = replace(judgement, shape_weight=SHAPE_WEIGHT, evidence=lighter)
        for name, scores in terms.items():
            judgement = judgement.with_evidence(name, scores)
        if self.taught and colours is not None and has_colour(own := colours[judgement.observation.valid]):
            judgement = judgement.with_evidence(COLOURS, self.taught.scores(own, judgement.scores))
        return judgement


def _picture(judgement: Judgement, colours: Colours | None, image: ArrayLike | None) -> Picture | None:
    seen = judgement.observation
    if image is not None:
        return Picture(photo(image), is_photo=True)
    if colours is not None and has_colour(own := colours[seen.valid]):
        return Picture(painting(seen.points, own, seen.up, judgement.viewpoint), is_photo=False)
    return None
