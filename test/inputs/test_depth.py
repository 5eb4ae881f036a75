from types import SimpleNamespace as Message

import numpy as np
import pytest

from dcc_perception import DccError
from dcc_perception.inputs.depth import masked_points

CAMERA = Message(width=3, height=2, k=[2, 0, 1, 0, 4, 0, 0, 0, 1], p=[0] * 12)


def image(pixels, dtype, encoding, padding=0):
    rows = [row.tobytes() + b"\xff" * padding for row in np.array(pixels, dtype)]
    sizes = {"height": len(rows), "width": len(pixels[0]), "step": len(rows[0])}
    return Message(**sizes, encoding=encoding, is_bigendian=dtype.startswith(">"), data=b"".join(rows))


@pytest.mark.parametrize(
    "depth",
    [
        image([[1000, 0, 9], [9, 9, 2000]], "<u2", "16UC1"),
        image([[1000, 0, 9], [9, 9, 2000]], ">u2", "16UC1", padding=2),
        image([[1, np.nan, 9], [9, 9, 2]], "<f4", "32FC1"),
    ],
)
def test_masked_pixels_become_points_in_metres(depth):
    points, ids = masked_points(depth, CAMERA, image([[7, 7, 0], [0, 0, 300]], "<u2", "mono16"))
    assert points.tolist() == [[-0.5, 0, 1], [1, 0.5, 2]] and ids.tolist() == [7, 300]


def test_a_mask_of_another_size_is_refused():
    with pytest.raises(DccError, match="depth 3x2, mask 1x1.*aligned"):
        masked_points(image([[1] * 3] * 2, "<u2", "16UC1"), CAMERA, image([[1]], "u1", "mono8"))


def test_a_rectified_image_is_unprojected_by_p():
    camera = Message(width=1, height=1, k=CAMERA.k, p=[4, 0, 1, 0, 0, 8, 2, 0, 0, 0, 1, 0])
    points, _ = masked_points(image([[1000]], "<u2", "16UC1"), camera, image([[1]], "u1", "mono8"))
    assert points.tolist() == [[-0.25, -0.25, 1]]
