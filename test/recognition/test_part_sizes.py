import numpy as np
import pytest
from dcc_perception.recognition.terms.part_sizes import PartSizes

from dcc_perception import DccError
from dcc_perception.recognition.prior import load_prior
from test.recognition.stand_ins import judgement_of, model_of

NAMES = ("background", "container", "handle")
SCALE = 0.1


def prior_of(tmp_path, **classes):
    lines = (f"  {name}: {{parts: [container, handle], {keys}}}\n" for name, keys in classes.items())
    (tmp_path / "p.yaml").write_text("classes:\n" + "".join(lines))
    return load_prior(tmp_path / "p.yaml", NAMES)


def measured(container, handle, absent=0.0, metric=True):
    """An object 40 cm long, whose parts have these sides."""
    return judgement_of(
        None,
        metric=metric,
        scale=SCALE,
        count_probabilities=np.full((3, 5), absent),
        extents=np.array([0.4, 0.1, 0.1]),
        extent_error=np.full(3, 0.05),
        part_log_extents=np.log(np.array([(1, 1, 1), container, handle]) / SCALE),
        part_extent_error=np.full((3, 3), 0.05),
    )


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
    fit = PartSizes(prior_of(tmp_path, ladle=ladle, pan=pan, any="tipped: 0"), model_of(NAMES))
    assert np.sign(fit(measured(*LADLE))).tolist() == [1, -1, 0, 0]
    assert np.sign(fit(measured(*PAN))).tolist() == [-1, 1, 0, 0]
    assert fit(measured(*PAN, metric=False)).any() == without_size
    assert not fit(measured(*PAN, absent=1.0)).any()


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
