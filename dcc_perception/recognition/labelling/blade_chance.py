"""The chance that an object has a blade, whatever it is called."""

from collections.abc import Sequence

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
    by_class = float(judgement.probabilities[judgement.prior.bladed].sum())
    return max(by_class, min(by_shape, _DISTRUST * by_class))
