"""The score's `examples` term: how like its stored scans an object is, for each class that has any.

All small lumps are alike to the network, while little is like a pillow. So a match counts for as much as it
is closer than the object's nearest neighbours among generated scans.
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.geometry.vectors import UP
from dcc_perception.model.runners import Runner
from dcc_perception.model.view import pack
from dcc_perception.model.weights import Model
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.preprocessing.observation import observe
from dcc_perception.recognition.prior import PartPrior, shipped_names
from dcc_perception.recognition.prior.examples import Example
from dcc_perception.resources import check_scans

# Chosen on tune scans. They weigh the match's closeness, the neighbours', and the log of the ratio in size.
MATCH, CROWDING, SIZE_GAP, CONSTANT = 4.0, 2.5, 2.0, -0.8
REPLACED = 0.7  # the share of the description's own score that the examples stand in for
# The other classes' lead over `unknown` was earned with no such class in sight, so a match takes most of it.
INHERITED = 0.85
NEIGHBOURS = 5
_CROWD_STEP = 2  # The scans left out of the crowd keep `dcc classes --check` a fair test.
_PERFECT = 1.01  # past a cosine's 1, so that closeness stays finite
_CROWDS: WeakKeyDictionary[Model, Floats] = WeakKeyDictionary()


class _Features(NamedTuple):
    embedding: Floats
    log_scale: float


class Examples:
    def __init__(self, prior: PartPrior, runner: Runner, before: "Examples | None") -> None:
        """What the one `before` has computed is kept, so that a reload pays only for new examples."""
        self._features: dict[bytes, _Features] = {}
        self._rows = np.array([row for row, entry in enumerate(prior.classes) if entry.examples], int)
        self._others = np.setdiff1d(np.arange(len(prior.classes) + 1), self._rows)
        taught = [prior.classes[row] for row in self._rows]
        examples = [example for entry in taught for example in entry.examples]
        known = before._features if before else {}
        for example in examples:
            if example.digest not in self._features:
                self._features[example.digest] = known.get(example.digest) or _measured(runner, example)
        # Now, so that the first object does not wait for it.
        self._crowd = _crowd(runner) if examples else np.zeros(0)
        features = [self._features[example.digest] for example in examples]
        self._embeddings = np.array([each.embedding for each in features])
        self._log_scales = np.array([each.log_scale for each in features])
        self._starts = np.cumsum([0, *(len(entry.examples) for entry in taught[:-1])])
        # One odd mug's scans add to the shipped description, and must not count against all other mugs.
        self._floors = np.array([0 if entry.name in shipped_names() else -np.inf for entry in taught])

    def __call__(self, so_far: Judgement) -> Floats | None:
        """Each class by its best example."""
        seen = so_far.observation
        if not (so_far.output and seen.view and len(self._rows)):
            return None
        embedding = so_far.output.embedding
        matches = MATCH * closeness(self._embeddings @ embedding) + CONSTANT
        matches -= CROWDING * closeness(np.sort(self._crowd @ embedding)[-NEIGHBOURS:].mean())
        if seen.metric:
            matches -= SIZE_GAP * np.abs(self._log_scales - np.log(seen.view.scale))
        leads = so_far.scores - so_far.scores[-1]
        shift = INHERITED * np.logaddexp.reduce(leads[self._others]) - REPLACED * leads[self._rows]
        scores = np.zeros(len(leads))
        scores[self._rows] = np.maximum(np.maximum.reduceat(matches, self._starts) + shift, self._floors)
        return scores


def closeness(cosine: Floats) -> Floats:
    return -np.log(_PERFECT - cosine)


def _measured(runner: Runner, example: Example) -> _Features:
    samples = runner.model.architecture.points
    seen = observe(example.points, example.up, example.viewpoint, metric=True, samples=samples)
    if seen.view is None:
        raise DccError(f"{example.file}: {seen.warning}")
    return _Features(runner.embed(pack(seen.view, metric=True)), float(np.log(seen.view.scale)))


def _crowd(runner: Runner) -> Floats:
    if runner.model not in _CROWDS:
        scans, samples = check_scans()[::_CROWD_STEP], runner.model.architecture.points
        views = (observe(points, UP, eye, metric=True, samples=samples).view for _, points, eye in scans)
        _CROWDS[runner.model] = np.array([runner.embed(pack(view, metric=True)) for view in views if view])
    return _CROWDS[runner.model]
