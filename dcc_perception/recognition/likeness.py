"""The score's `examples` term: how like its stored scans an object is, for each class that has any."""

from collections.abc import Mapping

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.model.inference import pack
from dcc_perception.model.runners import Runner
from dcc_perception.recognition.preprocessing.observation import observe
from dcc_perception.recognition.prior import PartPrior, shipped_names
from dcc_perception.recognition.prior.examples import Example

# The cosine at which an example is neither for its class nor against it, and the score of a perfect match.
NEUTRAL, PERFECT = 0.6, 12.0
# An embedding that was never trained for likeness puts all objects closer together.
NEUTRAL_UNTRAINED = 0.75
FLOOR = -8.0


class Likeness:
    def __init__(self, runner: Runner, prior: PartPrior, known: Mapping[bytes, Floats]) -> None:
        """`known` holds an earlier prior's embeddings, so that a reload pays only for what is new."""
        self.embeddings: dict[bytes, Floats] = {}
        self._rows = [row for row, entry in enumerate(prior.classes) if entry.examples]
        taught = [prior.classes[row] for row in self._rows]
        for example in (example for entry in taught for example in entry.examples):
            if (key := example.digest) not in self.embeddings:
                self.embeddings[key] = known[key] if key in known else _embedded(runner, example)
        self._bank = np.array([self.embeddings[each.digest] for entry in taught for each in entry.examples])
        self._starts = np.cumsum([0, *(len(entry.examples) for entry in taught[:-1])])
        self._size = len(prior.classes) + 1
        # One odd mug's scans add to the shipped description, and must not count against all other mugs.
        self._floors = np.array([0 if entry.name in shipped_names() else FLOOR for entry in taught])
        self._neutral = NEUTRAL if runner.model.architecture.whole_layers else NEUTRAL_UNTRAINED

    def __bool__(self) -> bool:
        return bool(self._rows)

    def scores(self, embedding: Floats) -> Floats:
        nearest = np.maximum.reduceat(self._bank @ embedding, self._starts)
        scores = np.zeros(self._size)
        scores[self._rows] = np.maximum(
            PERFECT * (nearest - self._neutral) / (1 - self._neutral), self._floors
        )
        return scores


def _embedded(runner: Runner, example: Example) -> Floats:
    samples = runner.model.architecture.points
    seen = observe(example.points, example.up, example.viewpoint, metric=True, samples=samples)
    if seen.view is None:
        raise DccError(f"{example.file}: {seen.warning}")
    return runner.embed(pack(seen.view, metric=True))
