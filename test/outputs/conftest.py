import numpy as np
import pytest

from dcc_perception import Perception
from test.behaviour.things import LENS, aimed, around, photographed


@pytest.fixture
def look(recognizer):
    """Gives the scene of each next frame. `lift` is the table's height in the world; None is no pose."""
    perception, rng, stamps = Perception(recognizer=recognizer), np.random.default_rng(0), iter(range(1, 999))

    def scene(*things, degrees=180, target=(0, 0, 0.05), lift=0.0, table=np.inf, colour=None):
        camera = around(degrees, 0.5)
        turn = aimed(camera, target)
        depth, ids = photographed(things, camera, turn, rng, table=table)
        pose = None if lift is None else np.r_[np.c_[turn.as_matrix(), camera + (0, 0, lift)], [[0, 0, 0, 1]]]
        return perception.step(depth, LENS, mask=ids, colour=colour, pose=pose, stamp=next(stamps) / 10)

    return scene
