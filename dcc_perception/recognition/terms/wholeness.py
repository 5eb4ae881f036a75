"""The score's `wholeness` term: a name is no surer than the segmenter is that it cut out one whole object.

A scrap of a box looks like a box, above all in a picture, which shows the rest of it too.
"""

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.recognition.judgement import Judgement


def doubt(wholeness: float, so_far: Judgement) -> Floats | None:
    """Lowers the classes alike, until together they have no more than that chance."""
    if so_far.probabilities[:-1].sum() <= wholeness or wholeness >= 1:
        return None
    lead = np.logaddexp.reduce(so_far.scores[:-1]) - so_far.scores[-1]
    return np.append(np.full(len(so_far.prior.classes), np.log(wholeness / (1 - wholeness)) - lead), 0)
