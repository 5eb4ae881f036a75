import numpy as np
import pytest

from dcc_perception.recognition.preprocessing.sampling import sample_object

CAMERA = np.array([0.2, -1.5, 0.8])


def front(depth):
    """A door and its side, with a patch the size of a handle at that `depth` before it."""
    rng = np.random.default_rng(0)
    x, z = np.mgrid[0:0.9:0.005, 0:2:0.005].reshape(2, -1)
    patch = (np.abs(x - 0.7) < 0.06) & (np.abs(z - 1) < 0.012)
    door, side = np.c_[x, -depth * patch, z], np.c_[0 * x + 0.9, x, z][x < 0.3]
    points = np.concatenate([door, side])
    return points + rng.normal(0, 0.001, points.shape), np.append(patch, np.zeros(len(side), bool))


@pytest.mark.parametrize("viewpoint", [CAMERA, None])
def test_a_handle_on_a_door_gets_many_samples_and_the_rest_stays_covered(viewpoint):
    points, handle = front(0.035)
    sample, even = (sample_object(points, 512, scanned=each, viewpoint=viewpoint) for each in (True, False))
    assert handle[sample.rows].sum() >= 12 and handle[even.rows].sum() <= 3
    assert np.allclose(points[sample.rows], sample.points + sample.centre)
    assert sample.spacing == pytest.approx(even.spacing, rel=0.2)


@pytest.mark.parametrize("depth", [0, -0.035])
def test_neither_a_corner_nor_a_recess_takes_samples(depth):
    points, _ = front(depth)
    sample, even = (sample_object(points, 512, scanned=each, viewpoint=CAMERA) for each in (True, False))
    assert len(np.setdiff1d(sample.rows, even.rows)) < 30
