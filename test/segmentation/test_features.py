import numpy as np
import pytest

from dcc_perception.segmentation.features import features_of
from dcc_perception.segmentation.range_image import cell_size, from_depth

INTRINSICS = np.array([[300.0, 0, 24], [0, 300, 16], [0, 0, 1]])


def flat(depth=1.0):
    return np.full((32, 48), depth, np.float32)


@pytest.mark.parametrize(
    ("shape", "step"), [((120, 160), 1), ((240, 424), 1), ((480, 640), 2), ((1080, 1920), 5)]
)
def test_any_camera_is_brought_near_the_working_size(shape, step):
    assert cell_size(np.prod(shape)) == step


def test_shrinking_fills_a_missing_pixel_and_makes_up_no_depth():
    depth = np.ones((480, 640), np.float32)
    depth[:, 21:], depth[4, 4] = 2, 0
    small = from_depth(depth, INTRINSICS, 1, np.full((480, 640, 3), 255, np.uint8))
    assert set(np.unique(small.depth)) == {1, 2} and (small.colour == 255).all()
    np.testing.assert_allclose(small.intrinsics, [[150, 0, 12], [0, 150, 8], [0, 0, 1]])


@pytest.mark.parametrize("axis", [0, 1])
def test_a_jump_shows_on_the_far_side_of_a_hole_and_nowhere_else(axis):
    depth = flat()
    lines = depth.swapaxes(0, axis)
    lines[:2], lines[10:14], lines[14:], lines[30:] = 0, 0, 1.2, 0
    pixels = features_of(depth, INTRINSICS).pixels
    assert set(np.nonzero(pixels[axis])[axis]) == {14} and pixels[axis].max() > 3
    assert not pixels[1 - axis].any()


def test_slopes_do_not_depend_on_distance():
    depth = flat() + np.arange(48, dtype=np.float32) * 0.003
    near, far = (features_of(depth * scale, INTRINSICS).pixels for scale in (0.3, 2))
    assert near[1, :, 1:].min() > 0.5
    np.testing.assert_allclose(near, far, atol=1e-3)


def test_a_thin_stripe_stands_out_in_the_colour_channels():
    colour = np.full((32, 48, 3), 200, np.uint8)
    colour[:, 21:23] = 20
    edges, contrast = features_of(flat(), INTRINSICS, colour).pixels[6:]
    assert set(np.nonzero(edges)[1]) == {21, 23} and set(np.nonzero(contrast > 2)[1]) == {21, 22}
    assert not features_of(flat(), INTRINSICS).pixels[3:].any()
