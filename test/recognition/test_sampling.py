import numpy as np
import pytest

from dcc_perception.recognition.preprocessing.sampling import sample_object
from test.messages import UP


@pytest.mark.parametrize(("share", "sigma"), [(0.01, 0.3), (0.02, 0.1)])
def test_strays_are_left_out_of_the_sample_and_change_no_name(recognizer, scene, share, sigma):
    rng = np.random.default_rng(0)
    for name in ("mug", "bowl", "can"):
        points = scene[name]
        strays = rng.normal(points.mean(axis=0), sigma, (int(share * len(points)), 3))
        damaged = np.concatenate([points, strays])
        assert (sample_object(damaged, 512).rows >= len(points)).sum() <= len(strays) / 4
        assert recognizer.recognize(damaged, UP).label == name


@pytest.mark.parametrize("rows", [1024, 100_000])
def test_padding_gives_the_sample_of_the_points_themselves(mug, rows):
    few = np.random.default_rng(0).permutation(mug)[:150]
    last_repeated = np.concatenate([few, np.repeat(few[-1:], rows - len(few), axis=0)])
    for padded in (np.resize(few, (rows, 3)), last_repeated):
        assert np.array_equal(sample_object(padded, 512).points, sample_object(few, 512).points)
