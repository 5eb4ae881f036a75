import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from dcc_perception.geometry.boxes import fit_box
from dcc_perception.recognition.labelling.pieces import Choice, piece_of_points, split_into_pieces
from dcc_perception.recognition.preprocessing.sampling import sample_object


def split(*arguments, **options):
    return split_into_pieces([Choice(*arguments, **options)])[0]


@given(st.integers(0, 10**6), st.booleans())
def test_a_box_recovers_a_turned_cuboid(seed, upright):
    turn, size = Rotation.random(random_state=seed), np.array([0.3, 0.2, 0.05])
    grid = (np.indices((6, 6, 6)).reshape(3, -1).T / 5 - 0.5) * size
    box = fit_box(turn.apply(grid).T, np.full(3, 7.0), turn.apply((0, 0, 2)) if upright else None)
    assert np.allclose(box.size, size, atol=0.01) and np.allclose(box.center, 7)
    assert np.allclose(
        np.abs((turn.inv() * Rotation.from_quat(box.quaternion)).as_matrix()), np.eye(3), atol=0.03
    )


def test_two_handles_are_two_pieces_and_a_speck_is_none():
    sample = sample_object(np.random.default_rng(0).random((2000, 3)) * (1, 0.3, 0), 512)
    x = sample.points[:, 0]
    parts = np.where(np.abs(x) > 0.4, 2, 1)
    parts[np.abs(x).argmin()] = 2
    arguments = sample, KDTree(sample.points), np.eye(3)[parts], [1, 2]
    pieces = split(*arguments, whole=[])
    assert pieces.parts.tolist() == [1, 2, 2] and pieces.of_sample[np.abs(x).argmin()] == 0
    assert split(*arguments, whole=[2]).parts.tolist() == [1, 2]


@given(st.integers(0, 10**6))
def test_points_take_their_nearest_samples_piece_and_strays_none(seed):
    points = np.random.default_rng(seed).random((5000, 3)) * (1, 0.5, 0.02)
    sample = sample_object(points, 512)
    tree, parts = KDTree(sample.points), 1 + (sample.points[:, 0] > 0.1) + (sample.points[:, 1] > 0)
    pieces = split(sample, tree, np.eye(4)[parts], [1, 2, 3], whole=[])
    offsets = np.concatenate([points, [(0.5, 0.2, 0.5), (-1e30, 0, 0)]]) - sample.centre
    expected = [*pieces.of_sample[tree.query(offsets[:-2])[1]], -1, -1]
    assert piece_of_points(offsets.T, tree, pieces).tolist() == expected


def test_a_small_piece_of_a_scan_must_be_surer_than_one_of_a_cad_shape():
    sample = sample_object(np.random.default_rng(0).random((2000, 3)) * (1, 0.3, 0), 512)
    is_spike = sample.points[:, :1] > np.quantile(sample.points[:, 0], 0.97)
    arguments = sample, KDTree(sample.points), np.where(is_spike, (0, 0.15, 0.85), (0, 1, 0)), [1, 2], []
    assert split(*arguments).parts.tolist() == [1]
    assert split(*arguments, scanned=False).parts.tolist() == [1, 2]
