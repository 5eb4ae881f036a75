import numpy as np
import pytest
import torch

from dcc_perception.recognition.preprocessing.sampling import sample_object
from dcc_perception.recognition.preprocessing.view import canonical_view
from training.batches import signed, view_axes


@pytest.mark.parametrize("up", [None, (0.1, 0.2, 1)])
@pytest.mark.parametrize("viewpoint", [None, (0, 0.1, 0.5)])
def test_training_poses_a_cloud_as_recognition_does(mug, up, viewpoint):
    sample = sample_object(mug, 512)
    view = canonical_view(sample, up and np.array(up), viewpoint and np.array(viewpoint))
    sight = np.array([viewpoint or [np.nan] * 3]) - sample.centre
    axes, unsigned, context = view_axes(sample.covariance[None], np.array([up or [np.nan] * 3]), sight)
    points = signed(torch.tensor(sample.points @ axes.swapaxes(1, 2)), torch.tensor(unsigned)) / view.scale
    assert np.allclose(points[0], view.points, atol=1e-5) and np.allclose(context[0], view.context, atol=1e-6)
