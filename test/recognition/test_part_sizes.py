from types import SimpleNamespace

import numpy as np
import pytest
import torch

from dcc_perception import DccError
from dcc_perception.model.consensus.beliefs import Beliefs
from dcc_perception.model.consensus.score import measure_parts
from dcc_perception.model.consensus.size_terms import part_sizes
from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.recognition.prior import load_prior
from dcc_perception.recognition.prior.tables import tabulate

NAMES = ("background", "container", "handle")


def prior_of(tmp_path, **classes):
    lines = (f"  {name}: {{parts: [container, handle], {keys}}}\n" for name, keys in classes.items())
    (tmp_path / "p.yaml").write_text("classes:\n" + "".join(lines))
    return load_prior(tmp_path / "p.yaml", NAMES)


def fit(prior, container, handle, present=1.0, metric=1.0):
    """Of an object 40 cm long, whose parts have these sides."""
    evidence = SimpleNamespace(
        log_extents=torch.tensor([[0.4, 0.1, 0.1]]).log(),
        extent_error=torch.full((1, 3), 0.05),
        part_log_extents=torch.tensor([[(1, 1, 1), container, handle]]).log(),
        part_extent_error=torch.full((1, 3, 3), 0.05),
    )
    tables, edges = PriorTables.of(tabulate(prior.classes, NAMES)), Beliefs(3, learnt=False).edges
    measures = measure_parts(evidence, torch.zeros(1))
    return part_sizes(*measures, torch.full((1, 3), present), torch.tensor([metric]), tables, edges)[
        0
    ].numpy()


LADLE = ((0.08, 0.08, 0.04), (0.32, 0.02, 0.005))
PAN = ((0.24, 0.24, 0.05), (0.16, 0.03, 0.02))


@pytest.mark.parametrize(
    ("ladle", "pan", "without_size"),
    [
        ("part_sizes: {container: {length: 6-11 cm}}", "part_sizes: {container: {width: 18-30 cm}}", False),
        (
            "part_proportions: {handle: {length: 0.7-0.9}}",
            "part_proportions: {handle: {width: 0.12-0.3}}",
            True,
        ),
    ],
)
def test_the_same_parts_are_told_apart_by_their_own_sizes(tmp_path, ladle, pan, without_size):
    prior = prior_of(tmp_path, ladle=ladle, pan=pan, any="tipped: 0")
    assert np.sign(fit(prior, *LADLE)).tolist() == [1, -1, 0]
    assert np.sign(fit(prior, *PAN)).tolist() == [-1, 1, 0]
    assert fit(prior, *PAN, metric=0.0).any() == without_size
    assert not fit(prior, *PAN, present=0.0).any()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("part_sizes: {lid: {length: 0.1}}", "unknown part 'lid'"),
        ("part_sizes: {handle: {height: 0.1}}", "unknown key 'height'"),
        ("part_sizes: {handle: {length: 2 cm, width: 20 cm}}", "swap length and width"),
        ("part_proportions: {handle: {width: 4}}", "at most 1"),
    ],
)
def test_a_mistake_in_a_parts_size_is_explained(tmp_path, keys, message):
    with pytest.raises(DccError, match=message):
        prior_of(tmp_path, ladle=keys)
