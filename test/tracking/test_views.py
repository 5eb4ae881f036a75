from types import SimpleNamespace

import numpy as np
import pytest

from dcc_perception.recognition.prior import load_prior
from dcc_perception.results import Part
from dcc_perception.tracking.views import Views

PRIOR = "classes: {mug: {parts: [container, handle]}, cup: {parts: [container]}, can: {parts: [body]}}"


@pytest.fixture
def views(recognizer, tmp_path):
    (tmp_path / "prior.yaml").write_text(PRIOR)
    return Views(load_prior(tmp_path / "prior.yaml", recognizer.part_names))


def view(degrees=0, radius=0.05):
    angle = np.radians(degrees)
    return SimpleNamespace(direction=np.array([np.cos(angle), np.sin(angle), 0]), radius=radius)


def test_repeats_of_one_view_leave_a_guess_a_guess_and_other_views_add_to_it(views):
    guess = np.array([0.1, 0.1, 0.6, 0.2])
    for step in range(200):
        belief = views.add(view(step % 5), guess)
    assert np.allclose(belief, guess)
    for degrees in [60, 120, 180] * 5:
        belief = views.add(view(degrees), guess)
    assert 0.75 < belief[2] < 0.9


def test_a_glimpse_does_not_overturn_a_full_view(views):
    for _ in range(5):
        views.add(view(), np.array([0.9, 0.05, 0.03, 0.02]))
    for _ in range(3):
        belief = views.add(view(radius=0.03), np.array([0.05, 0.03, 0.9, 0.02]))
    assert belief.argmax() == 0


@pytest.mark.parametrize(("handle_score", "name"), [(0.95, "mug"), (0.5, "cup")])
def test_a_handle_once_seen_clearly_keeps_a_mug_a_mug(views, handle_score, name):
    views.add(view(), np.array([0.95, 0.02, 0.01, 0.02]))
    handle = Part("handle", 200, handle_score, (), (0, 0, 0), None, np.arange(200))
    views.note_parts(SimpleNamespace(label="mug", parts=[handle]))
    for step in range(100):
        belief = views.add(view(90 + 40 * (step % 4)), np.array([0.1, 0.85, 0.03, 0.02]))
    assert views.prior.names[belief.argmax()] == name


def test_a_near_tie_keeps_the_name_and_a_clear_lead_changes_it(views):
    def answer(*belief):
        return int((np.log(belief) + views.hysteresis(np.log(belief), 0.3)).argmax())

    beliefs = (0.5, 0.4, 0.05, 0.05), (0.4, 0.5, 0.05, 0.05), (0.1, 0.8, 0.05, 0.05), (0.5, 0.4, 0.05, 0.05)
    assert [answer(*belief) for belief in beliefs] == [0, 0, 1, 1]


def test_one_poor_view_that_says_unknown_does_not_outweigh_a_name(views):
    views.add(view(), np.array([1e-4, 1e-4, 1e-4, 0.9997]))
    assert views.add(view(90), np.array([0.97, 0.005, 0.005, 0.02])).argmax() == 0
