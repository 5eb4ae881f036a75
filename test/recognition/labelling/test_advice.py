import pytest
import yaml

from dcc_perception.cli.explain import _measured
from dcc_perception.recognition.labelling.explanation import Measure
from test.messages import UP


def explained(recognizer, tmp_path, points, described):
    (tmp_path / "p.yaml").write_text(yaml.safe_dump({"classes": {"mine": described}}))
    return recognizer.changed(prior=tmp_path / "p.yaml").explain(points, UP)[0]


def test_the_changes_that_are_advised_do_win(recognizer, mug, tmp_path):
    described = {
        "parts": ["container", "handle"],
        "size": {"width": [0.5, 0.6], "height": [0.5, 0.6]},
        "proportions": {"height": [0.5, 1.3], "depth": [0.55, 0.9]},
        "tipped": 0,
    }
    reason = explained(recognizer, tmp_path, mug, described)
    assert (reason.lost_to, reason.lost_on) == ("unknown", "size") and reason.would_win
    for change in reason.would_win:
        key, text = change.removeprefix("set ").split(": ", 1)
        described[key] |= yaml.safe_load(text)
    assert explained(recognizer, tmp_path, mug, described).lost_to is None


def test_no_change_is_promised_where_none_wins(recognizer, mug):
    best, bed = recognizer.explain(mug, UP, best=1, classes=["bed"])
    assert (best.lost_to, best.would_win, bed.lost_to, bed.would_win) == (None, (), "mug", ())


@pytest.mark.parametrize(
    ("value", "text"),
    [(0.126, "0.126 BELOW 0.13-0.24"), (0.24004, "0.24004 ABOVE 0.13-0.24"), (0.13, "0.13 in 0.13-0.24")],
)
def test_a_value_just_outside_its_range_is_shown_outside(value, text):
    assert _measured(Measure("width", value, (0.13, 0.24))) == text
