import numpy as np
import pytest
from PIL import Image

from dcc_perception.errors import DccError
from training.measures.bare_camera import main, measure_bare_camera, read_frames, score_frame

VALID = np.ones((10, 100), bool)


def strips(*spans):
    """Ten pixels to each column of a span."""
    image = np.zeros(VALID.shape, int)
    for number, (start, end) in enumerate(spans, 1):
        image[:, start:end] = number
    return image


def test_a_segment_that_holds_half_of_another_object_is_not_whole():
    masks = strips((0, 40), (40, 50))
    assert score_frame(strips((0, 44)), masks, VALID).whole == {1: True, 2: False}
    assert score_frame(strips((0, 45)), masks, VALID).whole == {1: False, 2: False}


def test_whole_needs_an_iou_of_a_half_among_valid_pixels():
    masks = strips((0, 40))
    assert score_frame(strips((0, 20)), masks, VALID).whole == {1: True}
    assert score_frame(strips((0, 19)), masks, VALID).whole == {1: False}
    assert score_frame(strips((0, 19)), masks, strips((30, 40)) == 0).whole == {1: True}


def test_an_object_with_under_32_points_is_not_scored():
    assert score_frame(strips(), strips((0, 3), (10, 14)), VALID).whole == {2: False}


def test_other_segments_lie_over_four_fifths_on_no_mask():
    masks = strips((0, 10), (50, 60))
    assert score_frame(strips((8, 18), (59, 69), (80, 90)), masks, VALID).others == 2


def test_the_overlap_figures_on_a_case_worked_out_by_hand():
    score = score_frame(strips((0, 20), (20, 30), (30, 40), (90, 100)), strips((0, 20), (20, 40)), VALID)
    assert score.overlap_f == pytest.approx(2 * 30 / (40 + 50)) and score.good_share == 0.5
    assert score_frame(strips(), strips((0, 20)), VALID).overlap_f == 0


def test_any_function_is_measured_on_one_split_with_each_kind_of_frame_apart(tmp_path):
    masks = strips((0, 20), (30, 50))
    common = {"depth": VALID * 500, "depth_scale": 0.001, "K": np.eye(3), "instance_mask": masks}
    common |= {"instance_id": [1, 2], "instance": ["a", "b"], "split": "tune"}
    for name, own in {
        "clutter/a": {"source": "osd", "setting": "pile"},
        "clutter/b": {"source": "labs", "setting": "bin"},
        "clutter/c": {"source": "labs", "setting": "bin", "split": "test"},
        "desks/d": {},
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.savez(tmp_path / name, **common | own)
        Image.new("RGB", (100, 10)).save(tmp_path / f"{name}.jpg")

    def needs_colour(depth, intrinsics, colour):
        assert depth.max() == 0.5
        return strips((0, 20)) if colour is None else masks

    frames = list(read_frames(tmp_path, "tune"))
    for colour, expected in ((True, 1), (False, 0.5)):
        rows = measure_bare_camera(needs_colour, frames, colour=colour).values()
        assert [(row["whole"].value, row["whole"].count) for row in rows] == [
            (expected, n) for n in (4, 2, 2, 2)
        ]


def test_a_folder_without_frames_is_refused(tmp_path):
    with pytest.raises(DccError, match="no tune frames"):
        main(tmp_path)
