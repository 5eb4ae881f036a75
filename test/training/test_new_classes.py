import numpy as np
import pytest

from training.datasets.real import Example
from training.measures.new_classes import draw


@pytest.mark.parametrize(("objects", "count", "used"), [("aabbcc", 2, 2), ("aabb", 2, 1), ("aabb", 1, 1)])
def test_teaching_always_leaves_another_object_to_name(objects, count, used):
    scans = [Example(str(row), "mouse", owner, np.empty((0, 3)), None) for row, owner in enumerate(objects)]
    shown = draw(scans, count, np.random.default_rng(0))
    assert len({scan.key for scan in shown}) == count and len({scan.object for scan in shown}) == used
