"""The terms that the model scores for every hypothesis at once, in the form that all the others have."""

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.model.output import TERMS, NetworkOutput
from dcc_perception.recognition.prior import PartPrior

THRESHOLD, NO_PARTS = "threshold", "no parts"
# Shape cannot name a class that has no parts, so it starts this far behind `unknown`.
PARTLESS_SCORE = -3.0
_NEVER = -1e4  # a score that nothing lifts, yet finite, so that scores can be averaged
# The model has met no class that is so many times too large or small, and would forgive it.
_FAR_OFF, _STEEP = 3.0, 10.0
_SIZES = [TERMS.index(name) for name in ("size", "proportions")]


def consensus_terms(output: NetworkOutput, prior: PartPrior, *, metric: bool) -> dict[str, Floats]:
    """With the score that a class has to beat, as a term of `unknown`."""
    table = np.zeros((len(TERMS) + 2, len(prior.classes) + 1))
    table[: len(TERMS), :-1], table[-2, -1] = output.terms.T, output.logits[-1]
    for row in prior.partless:
        # A size that such a class states can count against it, never for it.
        described, sizes = prior.classes[row], table[_SIZES, row].clip(max=0)
        table[:, row] = 0
        table[_SIZES, row] = sizes * bool(described.size or described.proportions)
        table[-1, row] = output.logits[-1] + PARTLESS_SCORE
    if metric:
        (least, most), length = prior.lengths, output.extents.max()
        table[_SIZES[0], :-1] -= _STEEP * np.log(
            (np.maximum(least / length, length / most) / _FAR_OFF).clip(1)
        )
    return dict(zip((*TERMS, THRESHOLD, NO_PARTS), table, strict=True))


def paper_terms(output: NetworkOutput, prior: PartPrior) -> dict[str, Floats]:
    """The published consensus alone, which never answers `unknown`."""
    scores = np.append(output.paper, _NEVER).astype(float)
    scores[prior.partless] = _NEVER
    return {"consensus": scores}
