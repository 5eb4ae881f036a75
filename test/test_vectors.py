import numpy as np
import pytest

from dcc_perception.geometry.vectors import UP, standing


@pytest.mark.parametrize("up", [(0, 0, 2), (0, 0, -1), (0, -1, 0), (0.3, -9, -4)])
def test_standing_turns_up_to_z_and_mirrors_nothing(up):
    up = np.array(up, float)
    assert np.allclose(standing(up[None], up), UP * np.linalg.norm(up))
    assert np.linalg.det(standing(np.eye(3), up)) == pytest.approx(1)
