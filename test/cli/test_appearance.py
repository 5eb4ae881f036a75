import json

import numpy as np

from dcc_perception.inputs.cloud_files import write_cloud
from test.messages import camera_info, detections, image, photographed, tf, write_bag

TWINS = """
classes:
  red: {parts: [body, seal], looks_like: a red can}
  blue: {parts: [body, seal], looks_like: a blue can}
"""
BLUE = (20, 60, 220)
OPTIONS = ("--prior", "twins.yaml", "--min-confidence", 0, "--json")


def record_a_blue_can(folder, scene):
    (folder / "twins.yaml").write_text(TWINS)
    depth, mask = photographed(scene["can"] - scene["can"].mean(axis=0) * (1, 1, 0) + (0.65, 0, 0))
    y, x = np.nonzero(mask)
    colour = np.where(mask[..., None] > 0, BLUE, 200).astype(np.uint8)
    records = [("/tf_static", 1, tf()), ("/camera_info", 1, camera_info())]
    for seconds in (1.1, 1.2):
        images = (("/depth", depth, "16UC1"), ("/colour", colour, "rgb8"), ("/mask", mask, "mono8"))
        records += [(topic, seconds, image(pixels, encoding, seconds)) for topic, pixels, encoding in images]
        found = [("blue", 0.9, (x.min(), y.min(), x.max(), y.max()), "")]
        records.append(("/hints", seconds + 0.05, detections(found, seconds)))
    return write_bag(folder / "bag", records)


def labels(out):
    return [json.loads(line)["label"] for line in out.splitlines()]


def test_replay_reads_hints_that_were_recorded_after_their_frame(dcc, tmp_path, scene):
    bag = record_a_blue_can(tmp_path, scene)
    assert labels(dcc("replay", bag, *OPTIONS)[1]) == ["red", "red"]
    assert labels(dcc("replay", bag, "--hints-topic", "hints", *OPTIONS)[1]) == ["blue", "blue"]
    assert "no Detection2DArray topic /gone" in dcc("replay", bag, "--hints-topic", "gone", *OPTIONS)[2]


def test_replay_with_appearance_answers_from_the_first_frame_and_alike_every_time(
    dcc, tmp_path, scene, image_model_folder
):
    bag, model = record_a_blue_can(tmp_path, scene), ("--appearance-model", image_model_folder)
    first, second = (dcc("replay", bag, "--appearance", *model, *OPTIONS)[1] for _ in range(2))
    assert labels(first) == ["blue", "blue"] and first == second


def test_predict_reads_a_files_colours_and_says_once_when_it_has_none(
    dcc, tmp_path, scene, image_model_folder
):
    (tmp_path / "twins.yaml").write_text(TWINS)
    write_cloud(tmp_path / "blue.ply", scene["can"], np.tile(np.uint8(BLUE), (len(scene["can"]), 1)))
    np.save("bare.npy", scene["can"])
    files, model = ("blue.ply", "bare.npy", "bare.npy"), ("--appearance-model", image_model_folder)
    _, out, errors = dcc("predict", *files, "--up", "0,0,1", "--appearance", "--explain", *model, *OPTIONS)
    assert labels(out) == ["blue", "red", "red"] and errors.count("no colour") == 1
    assert "appearance" in json.loads(out.splitlines()[0])["explanations"][0]["terms"]
