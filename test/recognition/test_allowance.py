from dataclasses import replace

import numpy as np
import pytest

from dcc_perception.model.networks.part_model import TERMS
from dcc_perception.recognition.allowance import Allowance
from dcc_perception.recognition.prior import ObjectClass, PartPrior
from test.messages import UP

PARTS = ("background", "container", "foot", "base", "wheel")
GOBLET = ObjectClass("goblet", ("container", "foot"))


@pytest.fixture(scope="module")
def verdict(recognizer, mug):
    return next(recognizer.judge_many([mug], UP)).verdict


def score(verdict, seen, trained=()):
    absent = np.array([[float(name not in seen)] for name in PARTS])
    verdict = verdict._replace(count_probabilities=absent, terms=np.zeros((1, len(TERMS))))
    allowance = Allowance(PartPrior((GOBLET,)), PARTS, trained)
    return allowance.scores(verdict, 1, 1)[0] if allowance else None


def test_a_similar_part_stands_in_and_another_does_not(verdict):
    own, similar, lacking, other = (
        score(verdict, {"container", part}) for part in ("foot", "base", "container", "wheel")
    )
    assert own > similar > lacking > other
    assert own - similar == pytest.approx(-np.log(0.8), abs=0.01)


def test_a_trained_class_gets_none(verdict, recognizer, mug):
    assert score(verdict, {"container"}, trained={0}) is None
    assert "allowance" not in next(recognizer.judge_many([mug], UP)).evidence


def test_a_mug_described_with_a_ring_is_still_found(recognizer, mug):
    shipped = recognizer.prior.classes[recognizer.prior.names.index("mug")]
    ringed = replace(shipped, name="tankard", parts=("container", "ring"), counts={}, relations=())
    judged = next(recognizer.changed(prior=PartPrior((ringed,))).judge_many([mug], UP))
    assert judged.scores[0] > judged.scores[-1] > judged.shape[0]
