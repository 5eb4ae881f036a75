import json
from importlib.util import find_spec

import numpy as np
import pytest

from dcc_perception import DccError
from dcc_perception.benchmark.camera import camera_jobs
from dcc_perception.benchmark.footage import load_footage
from training.measures.playback import Collector


def test_the_ratios_come_from_the_times_of_the_same_run(dcc):
    report = json.loads(dcc("bench", "--rounds", "1", "--no-node", "--json")[1])
    times = report["ms"]
    assert report["G"]["recognize"]["p50"] == pytest.approx(times["recognize"]["p50"] / times["G"]["p50"])
    assert {"baseline", "sixteen objects", "large object", "1000 classes", "moving camera"} <= set(times)
    assert report["figures"]["Objects in a frame of new ones"] >= 5
    if find_spec("open3d"):
        ratio = times["open3d"]["mean"] / times["segment"]["mean"]
        assert report["figures"]["Segmenting: times as fast as Open3D"] == pytest.approx(ratio)


def test_the_generated_camera_sees_the_demo_scene_and_the_pipeline_tracks_it(recognizer):
    heard = Collector()
    job = camera_jobs(load_footage([]), recognizer, heard)["moving camera: the demo scene"]
    job.run(0)
    first = {found.track for found in heard}
    heard.clear()
    job.run(1)
    assert len(first & {found.track for found in heard}) >= 5


def test_frames_of_other_sizes_are_passed_over_and_stills_are_no_moving_camera(tmp_path):
    camera = {"depth_scale": 0.001, "K": np.eye(3), "pose": np.tile(np.eye(4), (2, 1, 1))}
    for name, width, step in (("stills", 640, 1), ("video", 640, 0.03), ("wide", 848, 0.03)):
        np.savez(tmp_path / name, depth=np.ones((2, 480, width), np.uint16), stamp=[0, step], **camera)
    moving = {each.name: each.poses is not None for each in load_footage([tmp_path])}
    assert moving == {"stills": False, "video": True}
    with pytest.raises(DccError, match="640x480"):
        load_footage([tmp_path / "wide.npz"])
    np.savez(tmp_path / "scans", points=np.ones((9, 3)))
    with pytest.raises(DccError, match="scans.npz.*`depth`"):
        load_footage([tmp_path])
