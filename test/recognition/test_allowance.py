from dataclasses import replace

import numpy as np
import pytest

from dcc_perception.model.output import TERMS
from dcc_perception.recognition.prior import ObjectClass, PartPrior
from dcc_perception.recognition.terms.allowance import Allowance
from test.messages import UP
from test.recognition.stand_ins import judgement_of, model_of

PARTS = ("background", "container", "foot", "base", "wheel")
GOBLET = ObjectClass("goblet", ("container", "foot"))


def score(seen, trained=()):
    absent, prior = np.array([[float(name not in seen)] for name in PARTS]), PartPrior((GOBLET,))
    so_far = judgement_of(prior, count_probabilities=absent, terms=np.zeros((1, len(TERMS))))
    scores = Allowance(prior, model_of(PARTS), trained)(so_far)
    return None if scores is None else scores[0]


def test_a_similar_part_stands_in_and_another_does_not():
    own, similar, lacking, other = (
        score({"container", part}) for part in ("foot", "base", "container", "wheel")
    )
    assert own > similar > lacking > other
    assert own - similar == pytest.approx(-np.log(0.8), abs=0.01)


def test_a_trained_class_gets_none(recognizer, mug):
    assert score({"container"}, trained=[0]) is None
    assert "allowance" not in next(recognizer.judge_many([mug], UP)).terms


def test_a_mug_described_with_a_ring_is_still_found(recognizer, mug):
    shipped = recognizer.prior.classes[recognizer.prior.names.index("mug")]
    ringed = replace(shipped, name="tankard", parts=("container", "ring"), counts={}, relations=())
    judged = next(recognizer.changed(prior=PartPrior((ringed,))).judge_many([mug], UP))
    assert judged.scores[0] > judged.scores[-1] > (judged.scores - judged.terms["allowance"])[0]
