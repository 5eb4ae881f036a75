import pytest

from dcc_perception.inputs.envelope import Envelope
from dcc_perception.inputs.pairing import CameraTopics, ImagePairing, camera_info_beside


def paired(*arrivals, colour=""):
    """Each shot's depth, mask and colour by order of arrival, and the complaints. Stamps are milliseconds."""
    dropped, shots = [], []
    pairing = ImagePairing(CameraTopics("depth", "info", "mask", colour), dropped.append)
    for number, (topic, stamp) in enumerate(arrivals):
        pairing.add(Envelope(topic, stamp * 10**6, "", number / 1000, 0, lambda number=number: number))
        shots += pairing.ready(number / 1000)
    shots += pairing.ready(99)
    return [tuple(each.open() for each in (s.lead, s.mask, s.colour) if each) for s in shots], dropped


def test_a_mask_finds_its_own_depth_whether_it_comes_early_or_late():
    arrivals = (
        ("depth", 10),
        ("mask", 21),
        ("depth", 21),
        ("depth", 32),
        ("depth", 43),
        ("mask", 32),
        ("info", 0),
    )
    assert paired(*arrivals) == ([(2, 1), (3, 5)], [])


def test_unstamped_masks_take_the_newest_depth():
    assert paired(("info", 0), *[("depth", 0), ("mask", 0)] * 2)[0] == [(1, 2), (3, 4)]


def test_a_shot_waits_for_its_colour_but_goes_without_if_none_comes():
    arrivals = ("info", 0), ("depth", 10), ("mask", 10), ("rgb", 14), ("depth", 500), ("mask", 500)
    assert paired(*arrivals, colour="rgb")[0] == [(1, 2, 3), (4, 5)]


@pytest.mark.parametrize(
    ("other", "lack"), [(("depth", 10), "CameraInfo"), (("info", 0), "no image on depth")]
)
def test_a_mask_that_cannot_be_paired_is_dropped_with_the_reason(other, lack):
    shots, [complaint] = paired(other, ("mask", 10))
    assert not shots and lack in complaint


def test_camera_info_is_beside_the_image_and_not_its_transport():
    assert camera_info_beside("/cam/depth/image/compressedDepth") == "/cam/depth/camera_info"
    assert camera_info_beside("depth") == "camera_info"
