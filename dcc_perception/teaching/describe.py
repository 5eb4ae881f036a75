"""Writes a class's description from its scans."""

from collections.abc import Sequence

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError
from dcc_perception.recognition.judgement import Judgement
from dcc_perception.recognition.prior import ObjectClass
from dcc_perception.recognition.prior.description import Range, rounded_outward
from dcc_perception.recognition.prior.examples import Example
from dcc_perception.recognition.prior.reader import MAX_METRES, MAX_RATIO
from dcc_perception.recognizer import Recognizer

# Others of the class differ from the few that were shown by about this factor.
SIZE_ROOM, PROPORTION_ROOM = 1.3, 1.3
# By its share of the surface: a part is expected if every scan shows this much, and so on.
EXPECTED_SHARE, OPTIONAL_SHARE, RARE_SHARE = 0.25, 0.1, 0.02
_LIKELY_HIDDEN = 0.3
_SELDOM_TIPPED, _ANY_WAY_UP = 0.1, 0.6
_SMALLEST = 1e-3


def judge_example(recognizer: Recognizer, example: Example) -> Judgement:
    (judgement,) = recognizer.judge_many([example.points], example.up, example.viewpoint)
    if judgement.output is None:
        raise DccError(f"{example.file}: {judgement.observation.warning}")
    return judgement


def describe_class(name: str, examples: Sequence[Example], recognizer: Recognizer) -> ObjectClass:
    outputs = [judge_example(recognizer, example).output for example in examples]
    shown = [(example, output) for example, output in zip(examples, outputs, strict=True) if output]
    architecture = recognizer.model.architecture
    trained = slice(1, architecture.trained_parts)
    surface = np.array([output.part_probabilities[:, trained].sum(axis=0) for _, output in shown])
    present = np.array([1 - output.count_probabilities[trained, 0] for _, output in shown])
    lists = _part_lists(
        surface / surface.sum(axis=1, keepdims=True), present, architecture.part_names[trained]
    )

    upright = [output.extents for example, output in shown if example.up is not None]
    # With no gravity, nothing says which side is the height.
    sides = np.array(upright or [np.sort(output.extents)[::-1] for _, output in shown], float)
    width, depth, height = sides[:, :2].max(axis=1), sides[:, :2].min(axis=1), sides[:, 2]
    return ObjectClass(
        name,
        *lists,
        size={
            "width": _around(width, SIZE_ROOM, MAX_METRES),
            "height": _around(height, SIZE_ROOM, MAX_METRES),
        },
        proportions={
            "height": _around(height / width, PROPORTION_ROOM, MAX_RATIO),
            "depth": _around(depth / width, PROPORTION_ROOM, 1.0),
        },
        tipped=_SELDOM_TIPPED if upright else _ANY_WAY_UP,
        examples=tuple(examples),
    )


def _part_lists(
    shares: Floats, present: Floats, names: Sequence[str]
) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """Expected, optional and rare parts, largest first. Both arrays are `[scans, parts]`."""
    order = np.argsort(-shares.mean(axis=0), kind="stable")
    expected = shares.min(axis=0) >= EXPECTED_SHARE
    expected[order[0]] = True
    optional = ~expected & (shares.max(axis=0) >= OPTIONAL_SHARE)
    rare = (
        ~expected & ~optional & ((shares.max(axis=0) >= RARE_SHARE) | (present.max(axis=0) > _LIKELY_HIDDEN))
    )
    first, second, third = (tuple(names[n] for n in order if own[n]) for own in (expected, optional, rare))
    return first, second, third


def _around(values: Floats, room: float, limit: float) -> Range:
    low, high = rounded_outward(max(values.min() / room, _SMALLEST), max(values.max() * room, 2 * _SMALLEST))
    return low if low < limit else limit / 2, min(high, limit)
