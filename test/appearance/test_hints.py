from dataclasses import replace

import numpy as np
import pytest

from dcc_perception import DccError
from dcc_perception.recognition.appearance.hints import HintReader
from dcc_perception.recognition.prior import ObjectClass, PartPrior

UP = (0, 0, 1)
PRIOR = PartPrior(
    (
        ObjectClass("mug", ("container",), looks_like=("a mug", "a cup")),
        ObjectClass("cup", ("container",)),
        ObjectClass("table", ("tabletop",), looks_like=("a dining table",)),
    )
)


@pytest.mark.parametrize(
    ("label", "favoured"),
    [("mug", [0]), ("cup", [0, 1]), ("Dining Table", [2]), ("table", [2]), ("banana", [3]), ("17", [])],
)
def test_a_label_speaks_for_the_classes_that_go_by_it(label, favoured):
    assert np.flatnonzero(HintReader(PRIOR).scores({label: 0.9})).tolist() == favoured


@pytest.mark.parametrize("hints", [{"mug": 90}, {"mug": float("nan")}, {"mug": "high"}, ["mug"], {3: 0.5}])
def test_bad_hints_are_refused(hints):
    with pytest.raises(DccError, match="hint"):
        HintReader(PRIOR).scores(hints)


def test_a_wrong_hint_loses_to_clear_shape(recognizer, mug):
    for wrong in ("laptop", "bottle", "banana"):
        assert recognizer.recognize(mug, UP, hints={wrong: 1.0}).label == "mug"


def test_a_hint_settles_a_tie_and_is_explained(recognizer, scene):
    can = next(entry for entry in recognizer.prior.classes if entry.name == "can")
    twins = recognizer.changed(prior=PartPrior((can, replace(can, name="tin", looks_like=()))))
    for name in ("can", "tin"):
        result = twins.recognize(scene["can"], UP, hints={name: 0.9})
        assert result.label == name and result.confidence > 0.8
    best, other = twins.explain(scene["can"], UP, hints={"tin": 0.9})
    assert best.label == "tin" and best.terms["hints"] > 3 and other.terms["hints"] == 0


def test_a_label_that_no_class_has_is_ignored_with_a_warning(recognizer, mug):
    with pytest.warns(UserWarning, match="'mugg' is no class"):
        result = recognizer.recognize(mug, UP, hints={"mugg": 0.9})
    assert result.scores == recognizer.recognize(mug, UP).scores
