from pathlib import Path

import numpy as np

from test.cli.test_teach import ring
from test.messages import UP


def test_a_taught_prior_of_release_0_3_opens_whole_and_names_its_class(recognizer):
    taught = recognizer.changed(prior=Path(__file__).with_name("taught") / "prior.yaml")
    bagel, apple = taught.prior.classes[-2:]
    (example,) = bagel.examples
    assert (bagel.part_sizes, apple.looks_like) == ({"lump": {"length": (0.1, 0.2)}}, ("an apple",))
    assert bagel.part_proportions == {"lump": {"width": (0.7, 1)}}
    assert np.allclose(example.points - example.viewpoint, ring(0)[:600] - (0, 0, 0.5), atol=1e-6)
    assert example.up.tolist() == [0, 0, 1] and (example.colours == (200, 150, 90)).all()
    assert taught.recognize(ring(1), UP, (0, 0, 0.5)).label == "bagel"
