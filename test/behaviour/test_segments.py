import numpy as np

from dcc_perception.segmentation.tabletop import segment_depth
from test.behaviour.things import block
from test.segmentation.desk import view


def test_an_open_laptop_is_one_object():
    rng, overlaps = np.random.default_rng(0), []
    for _ in range(8):
        thickness, gap = (
            rng.uniform(0.012, 0.02),
            rng.uniform(0.006, 0.01),
        )  # the hinge holds the halves apart
        screen = (
            block(0.008, 0.32, 0.21).turned("y", rng.uniform(5, 25)).at(0.11 + gap, 0, 0.6 * thickness + gap)
        )
        laptop = (block(0.22, 0.32, thickness) | screen).turned("z", rng.uniform(-30, 30)).at(0.7)
        seen = view(laptop, size=(240, 320))
        found = segment_depth(seen.depth, seen.intrinsics, 1.0, colour=seen.colour)
        overlaps += seen.overlaps(found.ids)
    assert np.mean(np.greater(overlaps, 0.8)) >= 0.75, overlaps
