import pytest

from dcc_perception import DccError
from dcc_perception.grasping.gripper import PRESETS, Gripper, load_gripper

MEASURES = """opening: 0.14
finger_breadth: 0.027
finger_thickness: 0.03
finger_length: 0.065
tip: 0
palm_breadth: 0.075
palm_span: 0.2
palm_length: 0.1
"""
WIDE = Gripper(0.14, 0.027, 0.03, 0.065, 0, 0.075, 0.2, 0.1)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (MEASURES, "utf-8"),
        ("My gripper\n\n" + MEASURES.replace("\n", "\r\n"), "utf-8-sig"),
        (MEASURES.replace("_", " ").title(), "utf-16"),
        (MEASURES.replace("0.14", "140 mm").replace("0.2", "20cm"), "utf-8"),
        (MEASURES.replace(".", ","), "utf-8"),
    ],
)
def test_a_file_reads_as_people_write_it(tmp_path, text, encoding):
    (tmp_path / "wide.yaml").write_bytes(text.encode(encoding))
    assert load_gripper(tmp_path / "wide.yaml") == WIDE


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (MEASURES.replace("0.14", "140"), "wide.yaml:1: opening: .* in metres.* mm"),
        (MEASURES.replace("tip: 0\n", ""), "lacks tip"),
        (MEASURES.replace("palm_span", "palm_spam"), "palm_span"),
        (MEASURES.replace("0.14", "0 - 0.14"), "one length"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "wide.yaml").write_text(text)
    with pytest.raises(DccError, match=cause):
        load_gripper(tmp_path / "wide.yaml")


def test_a_preset_goes_by_its_name_as_it_is_printed_and_a_width_takes_its_openings_place():
    assert load_gripper("Robotiq 2F-85") == PRESETS["robotiq_2f85"]
    assert load_gripper("franka_hand", 0.06).opening == 0.06 and load_gripper("franka_hand").opening == 0.08
    with pytest.raises(DccError, match="franka_hand"):
        load_gripper("franka")
