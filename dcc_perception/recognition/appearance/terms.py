"""The terms beyond shape that one prior allows."""

import warnings
from collections.abc import Callable, Mapping

from numpy.typing import ArrayLike

from dcc_perception.arrays import Colours, Floats
from dcc_perception.model.image_text import ImageTextModel
from dcc_perception.recognition.appearance.colours import COLOURS, TaughtColours, as_colours, has_colour
from dcc_perception.recognition.appearance.hints import HINTS, HintReader, unknown_hint
from dcc_perception.recognition.appearance.looks import APPEARANCE, NO_COLOUR, SHAPE_WEIGHT, Looks, Picture
from dcc_perception.recognition.appearance.pictures import painting, photo
from dcc_perception.recognition.judgement import Judgement, Term
from dcc_perception.recognition.prior import PartPrior


class Appearance:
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
        if judgement.output is None:
            return judgement
        evidence, said = {}, []
        if hints is not None:
            evidence[HINTS] = self.hints.scores(hints)
            said += [unknown_hint(label) for label in hints if not self.hints.knows(label)]
        painted = None if colours is None else as_colours(colours, seen.rows)
        if self.looks and (picture := _picture(judgement, painted, image)):
            evidence[APPEARANCE] = self.looks.scores(self.looks.see(picture))
        elif self.looks:
            said.append(NO_COLOUR)
        for text in said:
            if text not in self._said:
                self._said.add(text)
                warn(text)
        return judgement.with_terms(self.terms(evidence, painted))

    def terms(self, evidence: Mapping[str, Floats], colours: Colours | None = None) -> list[Term]:
        """`evidence` is that of the image model and of hints. `colours` has a row for each of the input's."""

        def of_colours(so_far: Judgement) -> Floats | None:
            if self.taught and colours is not None and has_colour(own := colours[so_far.observation.valid]):
                return self.taught.scores(own, so_far.scores)
            return None

        return [
            # Shape and the picture both show the outline, which must not count twice.
            Term(APPEARANCE, lambda _: evidence.get(APPEARANCE), discount=SHAPE_WEIGHT),
            Term(HINTS, lambda _: evidence.get(HINTS)),
            Term(COLOURS, of_colours),
        ]


def _picture(judgement: Judgement, colours: Colours | None, image: ArrayLike | None) -> Picture | None:
    seen = judgement.observation
    if image is not None:
        return Picture(photo(image), is_photo=True)
    if colours is not None and has_colour(own := colours[seen.valid]):
        return Picture(painting(seen.points, own, seen.up, seen.viewpoint), is_photo=False)
    return None
