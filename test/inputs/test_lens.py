import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dcc_perception import DccError
from dcc_perception.inputs.lens import pixel_rays

SHAPE, K = (24, 32), (25.0, 0, 15.5, 0, 26.0, 11.5, 0, 0, 1)
PIXELS = np.indices(SHAPE)[::-1].reshape(2, -1)


def pixels_of(x, y):
    return np.array([x * K[0] + K[2], y * K[4] + K[5]])


@given(
    st.sampled_from([(0.1, -0.05, 0, 0, 0, 0), (4.72, 3.21, 0.171, 5.06, 4.78, 0.886)]),
    *[st.floats(-0.003, 0.003)] * 2,
)
def test_a_pinholes_rays_come_back_to_their_pixels(radial, p1, p2):
    k1, k2, k3, k4, k5, k6 = radial
    x, y = pixel_rays(K, "rational_polynomial", (k1, k2, p1, p2, k3, k4, k5, k6), SHAPE)
    r = x * x + y * y
    gain = (1 + k1 * r + k2 * r**2 + k3 * r**3) / (1 + k4 * r + k5 * r**2 + k6 * r**3)
    bent = x * gain + 2 * p1 * x * y + p2 * (r + 2 * x * x), y * gain + p1 * (r + 2 * y * y) + 2 * p2 * x * y
    assert np.abs(pixels_of(*bent) - PIXELS).max() < 0.01


def test_a_fisheyes_rays_come_back_to_their_pixels():
    rays = pixel_rays(K, "equidistant", (0.02, -0.01, 0.003, 0), SHAPE)
    angles = np.arctan(np.hypot(*rays))
    bent = angles * (1 + 0.02 * angles**2 - 0.01 * angles**4 + 0.003 * angles**6)
    assert np.abs(pixels_of(*rays * bent / np.hypot(*rays)) - PIXELS).max() < 0.01


def test_pixels_beyond_the_calibration_have_no_ray_and_an_unknown_model_is_refused():
    rays = pixel_rays(K, "plumb_bob", (-0.5, 0, 0, 0, 0), SHAPE)[0].reshape(SHAPE)
    assert np.isnan(rays[0, 0]) and np.isfinite(rays[6:18, 8:24]).all()
    with pytest.raises(DccError, match="'double_sphere'.*rectified"):
        pixel_rays(K, "double_sphere", (0.1, 0.5), SHAPE)
