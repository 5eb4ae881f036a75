from collections import Counter
from time import monotonic, sleep

import pytest
import torch

from dcc_perception.stream.backlog import Arrival, Backlog
from dcc_perception.stream.pipeline import Pipeline
from dcc_perception.stream.poses import Pose, PoseSource
from dcc_perception.stream.settings import Settings
from dcc_perception.stream.statistics import Statistics
from dcc_perception.stream.worker import MAX_DEVICE_FAULTS, Worker
from test.messages import cloud
from test.stream.test_pipeline import Heard


def arrival(stamp, time, topic="a", points=((1, 1, 1),)):
    return Arrival(topic, cloud(points, stamp), time, Pose(None, None))


def drain(backlog, now):
    return [(each.topic, each.message.header.stamp.sec) for each in iter(lambda: backlog.take(now, 0), None)]


def test_overload_drops_the_oldest_whole_frames_but_not_one_that_was_begun():
    counts = Counter()
    backlog = Backlog(0.5, counts)
    for stamp, topic in ((1, "a"), (1, "a"), (2, "a"), (2, "b"), (2, "a"), (3, "a"), (3, "a")):
        backlog.put(arrival(stamp, stamp / 10, topic))
    backlog.take(0.3, 0)
    assert drain(backlog, now=9) == [("a", 1), ("b", 2), ("a", 3), ("a", 3)]
    assert counts == {"dropped frames": 1, "dropped messages": 2}


def test_the_queue_is_bounded_by_bytes_even_if_the_stamp_never_changes():
    counts = Counter()
    backlog = Backlog(0.5, counts, max_bytes=20_000)
    for _ in range(100):
        backlog.put(arrival(0, 0))
    kept = len(drain(backlog, now=0))
    assert 0 < kept < 10 and kept + counts["dropped messages"] == 100


@pytest.mark.parametrize("faults", [1, MAX_DEVICE_FAULTS])
def test_one_gpu_fault_drops_a_message_and_a_lasting_one_is_fatal(recognizer, mug, monkeypatch, faults):
    real, left = recognizer.recognize_many, iter(range(faults))

    def failing(*arguments, **options):
        if next(left, None) is not None:
            raise torch.cuda.OutOfMemoryError("CUDA out of memory")
        return real(*arguments, **options)

    monkeypatch.setattr(recognizer, "recognize_many", failing)
    heard, settings, statistics = Heard(), Settings(max_latency=60), Statistics()
    worker = Worker(
        settings, Pipeline(settings, recognizer, heard), PoseSource(settings), statistics, heard.on_warning
    )
    for stamp in range(faults + 1):
        worker.backlog.put(arrival(stamp, monotonic(), points=mug))
    deadline = monotonic() + 30
    while not (heard.objects or worker.fatal) and monotonic() < deadline:
        sleep(0.01)
    worker.stop()
    assert statistics.counts["failed"] == faults and all(frame.objects for frame in heard.frames)
    assert (bool(worker.fatal), heard.objects) == ((False, [(0, "mug")]) if faults == 1 else (True, []))
