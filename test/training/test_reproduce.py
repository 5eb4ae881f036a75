import json

import numpy as np
import pytest
import torch

from dcc_perception import DccError
from dcc_perception.recognition.prior import ObjectClass, PartPrior
from training.baselines.corpus import Case, Corpus
from training.baselines.scoring import score_system, seen_and_unseen, seen_penalty, winners
from training.baselines.segmenters import Design, Prediction, Segmenter, System
from training.loop import Machine
from training.recipe import NARROW, SEEN, UNSEEN
from training.reproduce import reproduce
from training.shapes.shape import PARTS

NAMES = ("other", "container", "handle", "plant")
PRIOR = PartPrior(
    (
        ObjectClass("vase", ("container", "plant")),
        ObjectClass("bowl", ("container",)),
        ObjectClass("mug", ("container", "handle")),
    )
)


def case(name, truth):
    return Case(
        name, np.zeros((5, 3)), np.zeros((5, 3), np.float32), np.arange(5), np.array(truth), np.arange(4)
    )


def corpus(*cases):
    return Corpus("", NAMES, PRIOR, torch.empty(0), torch.empty(0), torch.empty(0), True, [*cases], [*cases])


class Fixed(System):
    """Calls three points container, and two plant or else handle."""

    def __init__(self, class_scores):
        super().__init__()
        self.logits = torch.nn.Parameter(torch.tensor([[0.0, 3, 1, 2]] * 3 + [[0, 1, 2, 3]] * 2), False)
        self.class_scores = torch.tensor(class_scores)

    def predict(self, points):
        return Prediction(self.logits.expand(len(points), -1, -1), self.class_scores)


def test_a_tie_is_right_for_the_paper_and_a_guess_for_a_robot():
    assert winners(np.array([0.9, 0.9, 0.2]), truth=1) == {"strict": 0, "tie-tolerant": 1}
    assert winners(np.array([0.9, 0.9, 0.2]), truth=2) == {"strict": 0, "tie-tolerant": 0}


def test_each_reading_of_one_mug_worked_out_by_hand():
    data = corpus(case("mug", [1, 1, 2, 2, 0]))
    scores = score_system(Fixed([[0.7, 0.1, 0.7]]), data, data.test)
    # Four points count. As a mug: container 2 of 3, handle 1 of 2. As a vase: container 2 of 3, the rest 0.
    as_mug, as_vase = (2 / 3 + 1 / 2) / 2, 2 / 3 / 3
    assert {reading: own["mug"][0] for reading, own in scores.items()} == pytest.approx(
        {"oracle": as_mug, "direct": as_vase, "mask, strict": as_vase, "mask, tie-tolerant": as_mug}
        | {"accuracy, strict": 0, "accuracy, tie-tolerant": 1}
    )


def test_classes_count_equally_within_seen_and_unseen():
    by_class = {"vase": [1, 1, 1, 0], "bed": [0.25], "mug": [0.25, 0.25]}
    assert seen_and_unseen(by_class) == pytest.approx((1 / 3, 0.5, 0.25))


def test_calibration_takes_off_just_enough_for_the_unseen_class():
    data = corpus(case("vase", [1] * 5), case("bowl", [1] * 5))
    assert 1 <= seen_penalty(Fixed([[5.0, 0, 0], [3, 2, 0]]), data) < 5


@pytest.mark.parametrize("use_prior", [False, True])
def test_with_the_prior_a_foreign_part_is_neither_pushed_nor_pulled(use_prior):
    system = Segmenter(Design(corpus(), "pointnet", NARROW["pointnet"], 8), use_prior=use_prior)
    losses = system(torch.rand(2, 16, 3), torch.ones(2, 16).long(), torch.zeros(2).long())
    losses["segmentation"].backward()
    assert (system.part_head.bias.grad != 0).tolist() == [False, True, not use_prior, True]


def test_the_quick_run_fills_every_row_and_resumes(tmp_path, capsys, monkeypatch):
    monkeypatch.delenv("DCC_DATA", raising=False)
    names = [*SEEN, *UNSEEN, *PARTS]
    np.savez(tmp_path / "w.npz", names=names, vectors=np.random.default_rng(0).normal(size=(len(names), 8)))
    options = {
        "words": str(tmp_path / "w.npz"),
        "machine": Machine("cpu", 1),
        "cache_folder": tmp_path / "cache",
    }
    reproduce(tmp_path / "run", quick=True, **options)
    tables = (tmp_path / "run" / "tables.md").read_text()
    rows = [line.split(" | ") for line in tables.splitlines() if line.startswith("|")]
    assert sum(" / " in row[1] for row in rows) == 9 + 5 + 4 + 5 + 5 and "55.9 / 73.2 / 45.2" in tables
    assert len(json.loads((tmp_path / "run/gdanet/dcc/scores.json").read_text())["accuracy, strict"]) == 24
    capsys.readouterr()
    reproduce(tmp_path / "run", quick=True, **options)
    assert "loss " not in capsys.readouterr().out
    with pytest.raises(DccError, match="other settings"):
        reproduce(tmp_path / "run", quick=True, samples=16, **options)
