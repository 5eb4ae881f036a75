import pytest

from dcc_perception.evaluation.metrics import auroc, class_mean, harmonic_mean, part_ious


def test_classes_weigh_the_same_and_objects_are_resampled_whole():
    figure = class_mean([1, 1, 0, 0], ["a", "a", "a", "b"], ["x", "x", "x", "y"])
    assert (figure.value, figure.count, figure.objects) == (pytest.approx(1 / 3), 4, 2)
    assert figure.interval == pytest.approx((1 / 3, 1 / 3))


def test_part_iou_covers_both_masks_and_skips_ignored_points():
    ious = part_ious(list("aabc-c"), list("aaaab-"), ignored=["-"])
    assert ious == {"a": 0.5, "b": 0, "c": 0}


def test_harmonic_mean_and_auroc():
    assert harmonic_mean(0.732, 0.452) == pytest.approx(0.559, abs=1e-3) and harmonic_mean(0, 0) == 0
    assert auroc([3, 1], [1, 0]) == 0.875
