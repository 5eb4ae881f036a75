import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from dcc_perception import DccError, Recognizer
from dcc_perception.recognition.prior import PartPrior
from test.messages import CAMERA_AT, UP


def part(result, name):
    return next(piece for piece in result.parts if piece.name == name)


def test_every_demo_object_is_named(recognizer, scene):
    assert [result.label for result in recognizer.recognize_many(scene.values(), UP)] == list(scene)


def test_a_mugs_handle_is_a_piece_to_grasp(recognizer, mug):
    result = recognizer.recognize(mug, UP, CAMERA_AT)
    handle = part(result, "handle")
    points = mug[result.part_ids == result.part_names.index("handle")]
    assert handle.affordances == ("grasp",) and handle.points == len(points) and not result.missing_parts
    assert np.allclose(handle.centroid, points.mean(axis=0), atol=1e-5)
    assert 0.04 < np.linalg.norm(np.subtract(handle.centroid, part(result, "container").centroid)) < 0.1
    inside = Rotation.from_quat(handle.box.quaternion).inv().apply(points - handle.box.center)
    assert np.allclose(np.abs(inside).max(axis=0) * 2, handle.box.size, atol=1e-5)


def test_a_hidden_handle_is_missing_not_invented(recognizer, mug):
    seen = recognizer.recognize(mug, UP, CAMERA_AT)
    bare = mug[seen.part_ids == seen.part_names.index("container")]
    no_cups = recognizer.changed(prior=recognizer.prior.only({*recognizer.prior.names} - {"cup"}))
    among_all, as_mug = (each.recognize(bare, UP, CAMERA_AT) for each in (recognizer, no_cups))
    assert among_all.label in ("cup", "mug")
    assert (as_mug.label, as_mug.missing_parts) == ("mug", ("handle",))
    assert seen.part_names.index("handle") not in {*among_all.part_ids, *as_mug.part_ids}


@pytest.mark.parametrize("gravity", [True, False])
def test_the_frame_does_not_matter(recognizer, mug, gravity):
    turn, shift = Rotation.random(random_state=1), np.array([5e5, -4e6, 30])
    here = recognizer.recognize(mug, UP if gravity else None, CAMERA_AT)
    there = recognizer.recognize(
        turn.apply(mug) + shift, turn.apply(UP) if gravity else None, turn.apply(CAMERA_AT) + shift
    )
    assert here.label == there.label == "mug" and here.upright == gravity
    assert (here.part_ids == there.part_ids).mean() > 0.97


def test_an_answer_does_not_depend_on_other_objects(recognizer, scene, mug):
    alone, among = recognizer.recognize(mug, UP), recognizer.recognize_many([scene["bowl"], [], mug], UP)[2]
    assert alone.to_json() == among.to_json() and np.array_equal(alone.part_ids, among.part_ids)


def test_invalid_rows_and_far_blobs_are_dropped_in_place(recognizer, mug):
    junk = np.array([(np.nan, 0, 0), (0, 0, 0), (np.inf, 1, 1), (3e38, 0, 0), *(mug[:100] + (0.6, 0, 0))])
    result = recognizer.recognize(np.concatenate([junk, mug]), UP)
    assert result.label == "mug" and result.points == len(mug) + 101
    assert (result.part_ids[: len(junk)] == -1).all() and (result.part_ids[len(junk) :] >= 0).mean() > 0.97


def test_a_million_points_give_the_same_answer(recognizer, mug):
    copies = 10**6 // len(mug)
    dense = np.tile(mug, (copies, 1)) + np.random.default_rng(0).normal(0, 1e-4, (copies * len(mug), 3))
    few, many = recognizer.recognize(mug, UP), recognizer.recognize(dense, UP)
    assert many.label == few.label and (many.part_ids == np.tile(few.part_ids, copies)).mean() > 0.96


@pytest.mark.parametrize("points", [[], np.ones((5, 3)), np.ones((500, 3)), np.full((500, 3), np.nan)])
def test_points_with_no_shape_are_unknown(recognizer, points):
    result = recognizer.recognize(points)
    assert result.label == "unknown" and result.warning and result.part_ids.tolist() == [-1] * len(points)


@pytest.mark.parametrize("flat", [(1, 0, 0), (1, 1, 0)])
def test_a_line_or_a_plane_gets_finite_scores(recognizer, flat):
    result = recognizer.recognize(
        np.random.default_rng(0).random((600, 3)) * flat * 0.2 + 1, UP, (1.1, 1.1, 2)
    )
    assert 0 <= sum(result.scores.values()) <= 1 + 1e-9


def test_a_sparse_cloud_is_recognised(recognizer, scene):
    sparse = [
        scene[name][np.random.default_rng(0).permutation(len(scene[name]))[:150]]
        for name in ("mug", "bowl", "bottle")
    ]
    assert [result.label for result in recognizer.recognize_many(sparse, UP)] == ["mug", "bowl", "bottle"]


@pytest.mark.parametrize("count", [100, 4000])
def test_noise_is_unknown(recognizer, count):
    rng = np.random.default_rng(0)
    noise = [rng.random((count, 3)), rng.normal(1, 0.03, (count, 3))]
    assert all(
        result.label == "unknown" and "noise" in result.warning
        for result in recognizer.recognize_many(noise, UP)
    )


def test_millimetres_are_refused_unless_size_is_ignored(recognizer, mug):
    result = recognizer.recognize(mug * 1000, UP)
    assert result.label == "unknown" and "implausible" in result.warning and "scale" in result.warning
    assert recognizer.recognize(mug * 1000, UP, metric=False).label == "mug"


def test_asking_for_mugs_never_turns_a_bowl_into_one(recognizer, scene):
    result = recognizer.recognize(scene["bowl"], UP, classes=["Mug"])
    assert result.label == "unknown" and list(result.scores) == ["mug"] and result.confidence > 0.8
    assert result.parts[0].name == "container"


def test_an_object_of_no_class_is_unknown_unless_the_threshold_is_zero(recognizer, scene):
    furniture = recognizer.changed(prior=recognizer.prior.only({"chair", "table"}))
    assert furniture.recognize(scene["mug"], UP).label == "unknown"
    assert furniture.changed(min_confidence=0).recognize(scene["mug"], UP).label in ("chair", "table")


def test_renaming_and_reordering_classes_changes_only_names(recognizer, mug):
    renamed = tuple(replace(entry, name=entry.name[::-1]) for entry in reversed(recognizer.prior.classes))
    before = recognizer.recognize(mug, UP)
    after = recognizer.changed(prior=PartPrior(renamed)).recognize(mug, UP)
    assert {name[::-1]: score for name, score in after.scores.items()} == pytest.approx(
        before.scores, abs=1e-5
    )
    assert np.array_equal(after.part_ids, before.part_ids)


def test_a_class_written_in_yaml_is_recognised(tmp_path, mug):
    (tmp_path / "prior.yaml").write_text(
        "extends: default\nclasses:\n  tankard:\n    parts: [container, handle]\n"
        "    size: {width: [0.25, 0.45], height: [0.18, 0.45]}\n"
    )
    recognizer = Recognizer(prior=tmp_path / "prior.yaml")
    assert [recognizer.recognize(mug * size, UP).label for size in (1, 3)] == ["mug", "tankard"]


def test_a_prior_of_parts_alone_is_enough(recognizer, scene, tmp_path):
    parts = {"mug": "container, handle", "bottle": "body, neck, cap", "laptop": "screen, keyboard"}
    (tmp_path / "prior.yaml").write_text(
        "classes:\n" + "".join(f"  {n}: {{parts: [{p}]}}\n" for n, p in parts.items())
    )
    results = recognizer.changed(prior=tmp_path / "prior.yaml").recognize_many(
        [scene[name] for name in parts], UP
    )
    assert [result.label for result in results] == list(parts)


def test_an_explanation_adds_up_to_the_probabilities(recognizer, mug):
    best, second, asked = recognizer.explain(mug, UP, best=2, classes=["bed"])
    assert (best.label, best.missing_parts, asked.label) == ("mug", (), "bed")
    odds = sum(best.terms.values()) - sum(second.terms.values())
    assert np.log(best.probability / second.probability) == pytest.approx(odds, abs=1e-3)
    assert "container" in asked.foreign_parts and not asked.measures[0].fits and best.measures[0].fits


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"points": np.ones((9, 4))}, r"\[N, 3\]"),
        ({"points": [["a", "b", "c"]]}, "numbers"),
        ({"up": (0, 0, 0)}, "up cannot be"),
        ({"viewpoint": (1, 2)}, "three numbers"),
        ({"classes": ["mugs"]}, "did you mean 'mug'"),
    ],
)
def test_bad_arguments_are_explained(recognizer, mug, arguments, message):
    with pytest.raises(DccError, match=message):
        recognizer.recognize(**{"points": mug} | arguments)


def test_the_core_imports_neither_ros_nor_open3d():
    code = "import sys, dcc_perception.stream.replay; print({'rclpy', 'open3d'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_other_evidence_joins_between_judging_and_labelling(recognizer, scene):
    (judgement,) = recognizer.judge_many([scene["bowl"]], UP)
    scores = np.zeros(len(judgement.scores))
    scores[recognizer.prior.names.index("hat")] = 100
    swayed = judgement.with_evidence("rumour", scores)
    assert [recognizer.label(each).label for each in (judgement, swayed)] == ["bowl", "hat"]
    assert recognizer.explain_judgement(swayed)[0].terms["rumour"] == 100


def test_a_part_keeps_its_rows_of_the_input(recognizer, mug):
    result = recognizer.recognize(np.concatenate([np.zeros((5, 3)), mug]), UP)
    handle = np.flatnonzero(result.part_ids == result.part_names.index("handle"))
    assert np.array_equal(part(result, "handle").rows, handle)


def test_an_unknown_objects_parts_carry_no_affordance_unless_asked(recognizer, mug):
    doubting = recognizer.changed(min_confidence=1)
    assert not any(piece.affordances for piece in doubting.recognize(mug, UP).parts)
    asked = doubting.changed(unknown_affordances=True).recognize(mug, UP)
    assert asked.label == "unknown" and part(asked, "handle").affordances == ("grasp",)


def test_a_class_of_a_word_alone_is_named_only_by_other_evidence(recognizer, mug, tmp_path):
    (tmp_path / "p.yaml").write_text("classes:\n  apple:\n    looks_like: a red, round apple\n")
    worded = recognizer.changed(prior=tmp_path / "p.yaml")
    (judgement,) = worded.judge_many([mug], UP)
    assert worded.prior.classes[0].looks_like == ("a red, round apple",)
    assert worded.label(judgement).label == "unknown"
    result = worded.label(judgement.with_evidence("appearance", np.array([9.0, 0])))
    assert result.label == "apple" and result.parts and not result.missing_parts
    (reason,) = worded.explain(mug, UP)
    assert sum(reason.terms.values()) == pytest.approx(judgement.scores[0], abs=1e-3)


@pytest.mark.parametrize(("chance", "part"), [(0.45, "lump"), (0.65, "handle")])
def test_an_unknown_object_has_a_handle_only_where_that_is_likely(recognizer, mug, chance, part):
    (judged,) = recognizer.judge_many([mug], UP)
    beliefs = {"handle": chance, "lump": 0.6 * (1 - chance), "body": 0.4 * (1 - chance)}
    row = [beliefs.get(name, 0) for name in recognizer.part_names]
    output = judged.output._replace(part_probabilities=np.tile(row, (512, 1)))
    result = recognizer.label(replace(judged, output=output), wanted=())
    assert (result.label, {each.name for each in result.parts}) == ("unknown", {part})
