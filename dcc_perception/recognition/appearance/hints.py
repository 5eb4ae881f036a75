"""A detector's labels, as evidence."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.recognition.appearance.words import OTHER_THINGS, bare
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.results import UNKNOWN

HINTS = "hints"
# A detector that is certain multiplies the odds by this and no more, so clear shape outweighs it.
_STRONGEST = 55


def unknown_hint(label: str) -> str:
    return f"the hint {label[:80]!r} is no class's name or looks_like, so it is ignored"


class HintReader:
    """A label speaks for each class that has it as its name or among its `looks_like`."""

    def __init__(self, prior: PartPrior) -> None:
        self._unknown = len(prior.classes)
        rows = defaultdict(list)
        for row, entry in enumerate(prior.classes):
            for word in {bare(phrase) for phrase in (entry.name, *entry.looks_like)}:
                rows[word].append(row)
        # Detectors shorten `computer mouse`.
        others = {UNKNOWN, "mouse", "remote", *map(bare, OTHER_THINGS)}
        self._rows = {word: [self._unknown] for word in others} | rows

    def knows(self, label: str) -> bool:
        return bare(label) in self._rows

    def scores(self, hints: Mapping[str, float]) -> Floats:
        """Labels that it does not know say nothing."""
        beliefs = np.zeros(self._unknown + 1)
        try:
            for label, belief in hints.items():
                if not 0 <= belief <= 1:
                    raise DccError(f"the hint {label!r} must be from 0 to 1, not {belief}")
                rows = self._rows.get(bare(label), [])
                beliefs[rows] = np.maximum(beliefs[rows], belief)
        except (AttributeError, TypeError) as error:
            raise DccError('hints map class names to beliefs, such as {"mug": 0.9}') from error
        return np.log1p((_STRONGEST - 1) * beliefs**2)
