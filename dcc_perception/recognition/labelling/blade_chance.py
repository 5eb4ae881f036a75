"""The chance that an object has a blade, whatever it is called."""

from collections.abc import Sequence
from dataclasses import replace

from dcc_perception.recognition.appearance.hints import HINTS
from dcc_perception.recognition.judgement import Judgement

# The network is never quite sure that there is none. Classes that are may overrule it, down to this many
# times their own chance.
_DISTRUST = 10


def blade_chance(judgement: Judgement, part_names: Sequence[str]) -> float:
    assert judgement.output is not None
    # A model that knows no blades cannot rule one out.
    by_shape = (
        1 - float(judgement.output.count_probabilities[part_names.index("blade"), 0])
        if "blade" in part_names
        else 1.0
    )
    if not judgement.prior.bladed:
        return by_shape
    # A detector may raise the chance but never lower it: half a knife looks like a pen to it too.
    terms = {name: own for name, own in judgement.terms.items() if name != HINTS}
    beliefs = [judgement, replace(judgement, terms=terms)] if HINTS in judgement.terms else [judgement]
    by_class = max(float(each.probabilities[each.prior.bladed].sum()) for each in beliefs)
    return max(by_class, min(by_shape, _DISTRUST * by_class))
