from dataclasses import replace

import numpy as np
import pytest

from dcc_perception import DccError
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.recognition.prior.examples import decode_example, encode_example

UP = np.array([0.0, 0, 1])
RED, BLUE = (190, 30, 35), (30, 60, 180)


def painted(points, colour, light=1.0):
    noise = np.random.default_rng(0).normal(0, 6, (len(points), 3))
    return (np.multiply(colour, light) + noise).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def two_cans(recognizer, scene):
    classes, points = {entry.name: entry for entry in recognizer.prior.classes}, scene["can"]
    taught = [
        replace(
            classes["can"], name=name, examples=(decode_example(encode_example(points, UP, None, paint)),)
        )
        for name, paint in (("cola", painted(points, RED)), ("soda", painted(points, BLUE)))
    ]
    return recognizer.changed(prior=PartPrior((*taught, classes["mug"])))


@pytest.mark.parametrize(("colour", "name"), [(RED, "cola"), (BLUE, "soda")])
def test_two_cans_of_one_shape_are_told_apart_in_other_light(two_cans, scene, colour, name):
    result = two_cans.recognize(scene["can"], UP, colours=painted(scene["can"], colour, light=0.7))
    assert result.label == name and result.confidence > 0.8


def test_colour_never_makes_a_taught_class_likelier_than_another_shape(two_cans, mug):
    plain, red = two_cans.recognize(mug, UP), two_cans.recognize(mug, UP, colours=painted(mug, RED))
    assert red.scores["mug"] == pytest.approx(plain.scores["mug"])


def test_fractions_mean_the_same_as_bytes(two_cans, scene):
    colours = painted(scene["can"], BLUE)
    as_bytes, as_fractions = (
        two_cans.recognize(scene["can"], UP, colours=each) for each in (colours, colours / 255)
    )
    assert as_bytes.scores == as_fractions.scores


@pytest.mark.parametrize("colours", [np.zeros((3, 3)), "red", [[1, 2], [3]]])
def test_colours_that_do_not_match_the_points_are_refused(recognizer, mug, colours):
    with pytest.raises(DccError, match="colours must be"):
        recognizer.recognize(mug, UP, colours=colours)
