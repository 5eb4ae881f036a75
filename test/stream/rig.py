"""Bags of a depth camera above a generated desk, and their replay."""

from itertools import count

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from test.messages import OPTICAL, camera_info, image, tf, write_bag
from test.segmentation.desk import Solid
from test.stream.test_images import replayed

DEPTH, INFO = "/cam/depth/image_raw", "/cam/depth/camera_info"


def can(x=0.6, y=0.0):
    return Solid((x, y, 0), (0.064, 0.064, 0.12), round=True)


def pose_of(seen, child=OPTICAL, parent="base_link", turn=None):
    matrix = seen.to_world[:3, :3] @ (np.eye(3) if turn is None else turn)
    return "/tf_static", 1, tf(1, parent, child, seen.to_world[:3, 3], Rotation.from_matrix(matrix))


def shot(seen, seconds=1.0, *, mask=None, depth=None, frame=OPTICAL, mask_frame=None):
    depth = (seen.depth * 1000).round().astype(np.uint16) if depth is None else depth
    encoding = "16UC1" if depth.dtype == np.uint16 else "32FC1"
    records = [
        (INFO, seconds, camera_info(seen.intrinsics, depth.shape[::-1])),
        (DEPTH, seconds, image(depth, encoding, seconds, frame)),
    ]
    if mask is not None:
        records.append(
            ("/mask", seconds, image(mask.astype(np.uint8), "mono8", seconds, mask_frame or frame))
        )
    return records


@pytest.fixture
def play(tmp_path, recognizer):
    numbers = count()

    def run(*records, **values):
        heard = replayed(write_bag(tmp_path / f"bag{next(numbers)}", records), recognizer, **values)
        heard.labels = [answer["label"] for answer in heard.answers]
        heard.said = "\n".join(heard.warnings)
        return heard

    return run


def grasps_of(answer):
    return answer["grasps"]
