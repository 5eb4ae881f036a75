from dataclasses import replace

import numpy as np
import pytest

from dcc_perception.recognition.prior import PartPrior, shipped_prior
from dcc_perception.recognition.terms.familiar import Familiar
from test.messages import UP
from test.recognition.stand_ins import judgement_of, model_of

MUG, CUP = (next(entry for entry in shipped_prior().classes if entry.name == name) for name in ("mug", "cup"))
KIND_LOGITS = np.log([0.7, 0.2, 0.1])  # mug, cup and anything else


def scores(*classes):
    prior = PartPrior(classes)
    return Familiar(prior, model_of(kinds=("mug", "cup")))(judgement_of(prior, kind_logits=KIND_LOGITS))


def test_a_kind_that_the_prior_leaves_out_counts_as_unknown():
    assert scores(MUG, CUP) == pytest.approx(np.log([7, 2, 1]))
    assert scores(CUP) == pytest.approx(np.log([0.2 / 0.8, 1]))


def test_an_edited_class_is_judged_by_its_description_alone():
    assert scores(replace(MUG, size={"height": (0.2, 0.3)}), CUP)[0] == 0


def test_names_play_no_part_in_the_score(recognizer, mug):
    classes = recognizer.prior.classes
    renamed = [replace(entry, name=other.name) for entry, other in zip(classes, classes[::-1], strict=True)]
    swapped = recognizer.changed(prior=PartPrior(tuple(renamed))).recognize(mug, UP)
    assert list(swapped.scores.values()) == pytest.approx(list(recognizer.recognize(mug, UP).scores.values()))
