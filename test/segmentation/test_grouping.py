import numpy as np

from dcc_perception.model.perceptron import chances
from dcc_perception.model.segmenter_maps import AGENT, BACKDROPS, CUES, VOTE_UNIT, Prediction
from dcc_perception.resources import JOINER
from dcc_perception.segmentation.features import features_of
from dcc_perception.segmentation.grouping import group
from dcc_perception.segmentation.joining import pairs_of
from dcc_perception.segmentation.pieces import cut

SIZE = (48, 64)
INTRINSICS = np.array([[300.0, 0, 32], [0, 300, 24], [0, 0, 1]])
FEATURES = features_of(np.ones(SIZE, np.float32), INTRINSICS)


def blocks(*spans):
    """Each is an id, a first column and a last."""
    truth = np.zeros(SIZE, int)
    for number, start, end in spans:
        truth[10:40, start:end] = number
    return truth


def prediction_of(truth, voting_as=None):
    """What a good network would say."""
    masks = np.full((2, *SIZE), -6, np.float32)
    masks[0, truth > 0] = 6
    for shift in (-1, 1):
        beside = np.roll(truth, shift, axis=1)
        masks[1, (beside != truth) & (beside > 0)] = 6
    voters = (truth if voting_as is None else voting_as)[::2, ::2]
    cues = np.zeros((CUES, *voters.shape), np.float32)
    for number in np.unique(voters):
        places = np.argwhere(voters == number)[:, ::-1].T * 2
        cues[:2, voters == number] = (places.mean(axis=1, keepdims=True) - places) / VOTE_UNIT
    return Prediction(masks, cues, np.zeros((BACKDROPS, SIZE[0] // 4, SIZE[1] // 4), np.float32))


def same_partition(ids, truth):
    pairs = set(zip(ids.ravel(), truth.ravel(), strict=True))
    return len(pairs) == len(np.unique(ids)) == len(np.unique(truth)) and ((ids > 0) == (truth > 0)).all()


def test_touching_objects_are_parted_and_keep_their_border_pixels():
    truth = blocks((1, 4, 20), (2, 20, 40))
    assert same_partition(group(prediction_of(truth), FEATURES).ids, truth)


def test_an_object_whose_middle_is_hidden_is_one():
    truth = blocks((1, 4, 16), (2, 16, 26), (1, 26, 60))
    assert same_partition(group(prediction_of(truth), FEATURES).ids, truth)


def test_the_clearer_a_border_the_less_likely_a_join_though_the_votes_agree():
    truth, odds = blocks((1, 4, 20), (2, 20, 40)), []
    for logit in (-2, 1, 6):
        prediction = prediction_of(truth, voting_as=truth > 0)
        np.minimum(prediction.masks[1], logit, out=prediction.masks[1])
        odds += chances(JOINER, pairs_of(cut(prediction, FEATURES)).features).tolist()
    assert odds[0] > odds[1] > odds[2] and odds[0] > odds[2] + 0.2


def test_a_faint_border_does_not_part_them():
    prediction = prediction_of(blocks((1, 4, 40)))
    prediction.masks[1, :, 20:22] = -1
    assert same_partition(group(prediction, FEATURES).ids, blocks((1, 4, 40)))


def test_a_thing_two_pixels_wide_is_kept():
    assert same_partition(group(prediction_of(blocks((1, 4, 6))), FEATURES).ids, blocks((1, 4, 6)))


def test_what_is_unsure_or_a_robot_or_has_no_depth_is_no_instance():
    prediction = prediction_of(blocks((1, 0, 8), (2, 16, 24), (3, 32, 40), (4, 48, 56)))
    prediction.masks[0, :, :8] = np.minimum(prediction.masks[0, :, :8], -0.3)
    prediction.backdrop[AGENT, :, 4:6] = 3
    depth = np.ones(SIZE, np.float32)
    depth[:, 32:40] = 0
    assert same_partition(group(prediction, features_of(depth, INTRINSICS)).ids, blocks((1, 48, 56)))


def test_an_empty_frame_has_no_instance():
    assert not group(prediction_of(blocks()), FEATURES).ids.any()


def test_a_segment_that_votes_for_a_centre_outside_itself_is_less_likely_whole():
    truth = blocks((1, 4, 16))
    (whole,) = group(prediction_of(truth), FEATURES).wholeness
    (scrap,) = group(prediction_of(truth, voting_as=blocks((1, 4, 60))), FEATURES).wholeness
    assert 1 - scrap > 3 * (1 - whole) and whole > 0.9
