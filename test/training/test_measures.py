import json
import mmap

import numpy as np
import pytest
from PIL import Image

from dcc_perception import DccError
from dcc_perception.resources import demo_frame
from training.evaluate import evaluate
from training.measures import picks, tracks


def test_the_test_split_holds_no_tune_frame(tmp_path):
    demo, folder = demo_frame(), tmp_path / "frames"
    folder.mkdir()
    frame = {key: demo[key] for key in ("depth", "depth_scale", "K")}
    frame |= {"up": demo["pose"][2, :3], "instance_mask": demo["generated"], "instance_id": [1]}
    for split, expected in (("test", "mug"), ("tune", "bowl")):
        np.savez(folder / split, split=split, expected=[expected], **frame)
        Image.fromarray(demo["colour"]).save(folder / f"{split}.jpg")
    evaluate(tmp_path, device="cpu", sets=("frames",), out=tmp_path / "report.json")
    report = json.loads((tmp_path / "report.json").read_text())
    assert report["frames"]["confusions"]["their own masks"] == {"mug": {"mug": 1}}


def test_a_leak_shows_though_more_memory_was_once_in_use(recognizer, monkeypatch, capsys):
    np.ones(300_000_000, np.uint8)
    leaked = []

    def leak(*_):
        # Fresh pages: malloc would reuse what earlier tests freed.
        leaked.append(mmap.mmap(-1, 5_000_000))
        leaked[-1].write(bytes(5_000_000))

    monkeypatch.setattr(tracks.Collector, "on_scene", leak)
    tracks.measure_memory(recognizer, 20)
    megabytes = json.loads(capsys.readouterr().out.rpartition(":")[2])
    assert megabytes[-1] - megabytes[0] > 40


def test_a_folder_without_meshes_is_refused(tmp_path):
    with pytest.raises(DccError, match="found no mesh"):
        picks.measure(tmp_path)


def test_scans_that_lack_the_split_give_no_data(tmp_path, capsys):
    (tmp_path / "scans").mkdir()
    np.savez(tmp_path / "scans" / "own", split=["test"], expected=["mug"])
    evaluate(tmp_path, device="cpu", split="tune", sets=("scans",))
    assert "no data" in capsys.readouterr().out
