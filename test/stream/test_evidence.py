"""A detector's labels and the colour image, on their way through the pipeline."""

from dataclasses import replace
from threading import Event, current_thread
from time import monotonic, sleep

import numpy as np
import pytest

from dcc_perception.recognition.appearance.looks import Looks
from dcc_perception.recognition.prior import PartPrior
from dcc_perception.stream.pipeline import Pipeline
from dcc_perception.stream.player import Player
from dcc_perception.stream.settings import Settings
from test.messages import camera_info, cloud, detections, image, merged, photographed, tf

IMAGES = {"depth_topic": "depth", "mask_topic": "mask", "image_topic": "colour"}
RED, BLUE = (220, 20, 30), (20, 60, 220)


class Stream:
    def __init__(self, recognizer, live=False, **values):
        self.labels, self.warnings = [], []
        self.on_scene = lambda _: None
        settings = Settings().updated(values)
        self.player = Player(settings, recognizer, self)
        if live:
            self.player.pipeline = Pipeline(settings, recognizer, self, live=True)
        self.player.locator.add_transforms(tf(), static=True)
        self.player.show("camera_info", camera_info(), 0)
        self.seconds = 1.0

    def on_warning(self, text):
        self.warnings += [text] * ("only the objects' points" not in text)

    def on_object(self, frame, found):
        self.labels.append(found.recognition.label)

    def film(self, depth, mask, colour=(0, 0, 0)):
        """The labels of one more frame."""
        self.labels.clear()
        self.seconds += 0.1
        pixels = np.where(mask[..., None] > 0, colour, (200, 200, 200) if any(colour) else 0).astype(np.uint8)
        for topic, values, encoding in (
            ("colour", pixels, "rgb8"),
            ("depth", depth, "16UC1"),
            ("mask", mask, "mono8"),
        ):
            self.player.show(topic, image(values, encoding, self.seconds), self.seconds)
        return self.labels


def two_of_one_shape(recognizer):
    can = next(entry for entry in recognizer.prior.classes if entry.name == "can")
    twins = (replace(can, name=colour, looks_like=(f"a {colour} can",)) for colour in ("red", "blue"))
    return recognizer.changed(prior=PartPrior(tuple(twins)), min_confidence=0)


@pytest.fixture(scope="module")
def can(scene):
    """Moved to the middle of the picture."""
    return scene["can"] - scene["can"].mean(axis=0) * (1, 1, 0) + (0.65, -0.1, 0)


@pytest.fixture(scope="module")
def twins(recognizer):
    return two_of_one_shape(recognizer)


@pytest.fixture(scope="module")
def seeing_twins(seeing):
    return two_of_one_shape(seeing)


@pytest.fixture
def looked(monkeypatch):
    """The thread of each run of the image model."""
    threads, see = [], Looks.see
    monkeypatch.setattr(Looks, "see", lambda *given: threads.append(current_thread()) or see(*given))
    return threads


def box_of(mask):
    y, x = np.nonzero(mask)
    return x.min(), y.min(), x.max(), y.max()


def test_each_object_takes_the_detection_that_lies_on_it_and_keeps_it_through_a_miss(twins, can):
    depth, mask = photographed(can, can + (0, 0.15, 0))
    stream = Stream(twins, hints_topic="hints", **IMAGES)
    found = [
        ("red", 0.9, box_of(mask == 2), ""),
        ("blue", 0.9, box_of(mask == 1), ""),
        ("zebra", 0.9, (0, 0, 9, 9), ""),
    ]
    stream.player.show("hints", detections(found, 1.1), 1.1)
    assert stream.film(depth, mask) == ["blue", "red"]
    stream.player.show("hints", detections([], 1.2), 1.2)
    assert stream.film(depth, mask) == ["blue", "red"] and not stream.warnings


def test_a_cloud_with_no_pixels_takes_detections_by_id_and_never_stale_ones(twins, can):
    points, ids = merged(can, can + (0, 0.15, 0))
    stream = Stream(twins, hints_topic="hints", tracking=False)
    stream.player.show(
        "hints", detections([("blue", 0.9, (0, 0, 0, 0), "2"), ("41", 0.9, (0, 0, 0, 0), "1")], 1), 1
    )
    for seconds in (1, 5):
        stream.player.show("objects", cloud(points, seconds, instance=ids), seconds)
    assert stream.labels == ["red", "blue", "red", "red"]
    assert len(stream.warnings) == 1 and "'41' is no class" in stream.warnings[0]


def test_a_track_is_looked_at_once_and_again_when_its_colour_changes(seeing_twins, can, looked):
    stream, view = Stream(seeing_twins, **IMAGES), photographed(can)
    assert [stream.film(*view, BLUE)[0] for _ in range(12)] == ["blue"] * 12 and len(looked) == 1
    assert [stream.film(*view, RED)[0] for _ in range(12)][-1] == "red" and len(looked) == 2


def test_a_track_is_looked_at_again_when_more_of_it_shows(seeing_twins, can, looked):
    stream, (depth, mask) = Stream(seeing_twins, **IMAGES), photographed(can)
    rows = np.nonzero(mask)[0]
    for share in (0.55, 0.6, 0.7, 0.8, 0.9, 1, 1):
        stream.film(depth, mask * (np.arange(240) <= np.quantile(rows, share))[:, None], BLUE)
    assert len(looked) == 2


def test_live_answers_never_wait_for_the_image_model(seeing_twins, can, looked, monkeypatch):
    released, see = Event(), Looks.see
    monkeypatch.setattr(Looks, "see", lambda *given: released.wait(60) and see(*given))
    stream, view = Stream(seeing_twins, live=True, **IMAGES), photographed(can)
    assert [stream.film(*view, BLUE)[0] for _ in range(3)] == ["red"] * 3
    released.set()
    deadline = monotonic() + 60
    while stream.film(*view, BLUE) != ["blue"]:
        assert monotonic() < deadline, "the label never followed"
        sleep(0.05)
    assert len(looked) == 1 and looked[0] is not current_thread()


def test_with_no_colour_it_says_so_once(seeing_twins, can, looked):
    stream = Stream(seeing_twins, **IMAGES)
    assert all(stream.film(*photographed(can)) for _ in range(3))
    assert len(stream.warnings) == 1 and "no colour" in stream.warnings[0] and not looked


def test_an_object_that_is_all_white_in_a_colour_image_is_looked_at(seeing_twins, can, looked):
    stream = Stream(seeing_twins, **IMAGES)
    assert stream.film(*photographed(can), (255, 255, 255))
    assert len(looked) == 1 and not stream.warnings
