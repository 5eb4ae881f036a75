from collections import Counter
from time import monotonic, sleep

import pytest
import torch

from dcc_perception.camera import CameraPose
from dcc_perception.inputs.envelope import Messages, enclose
from dcc_perception.stream.backlog import Backlog
from dcc_perception.stream.bursts import Assembler
from dcc_perception.stream.intake import Arrival
from dcc_perception.stream.locator import Locator
from dcc_perception.stream.pipeline import Pipeline
from dcc_perception.stream.settings import Settings
from dcc_perception.stream.statistics import Statistics
from dcc_perception.stream.worker import MAX_DEVICE_FAULTS, Worker
from test.messages import cloud
from test.stream.test_pipeline import Heard


class Queue:
    def __init__(self, **limits):
        self.counts, self.assembler = Counter(), Assembler(0.05, whole_frames=False)
        self.backlog = Backlog(0.5, self.counts, **limits)

    def put(self, stamp, time, topic="a"):
        shot = Messages(enclose(topic, cloud([(1, 1, 1)], stamp), time), time)
        self.backlog.put(Arrival(shot, self.assembler.place(shot), CameraPose()))

    def drain(self, now):
        taken = iter(lambda: self.backlog.take(now, 0), None)
        return [(each.burst.topic, each.burst.stamp // 10**9) for each in taken]


def test_overload_drops_the_oldest_whole_frames_but_not_one_that_was_begun():
    queue = Queue()
    for stamp, topic in ((1, "a"), (1, "a"), (2, "a"), (2, "b"), (2, "a"), (3, "a"), (3, "a")):
        queue.put(stamp, stamp / 10, topic)
    queue.backlog.take(0.3, 0)
    assert queue.drain(now=9) == [("a", 1), ("b", 2), ("a", 3), ("a", 3)]
    assert queue.counts == {"dropped frames": 1, "dropped messages": 2}


def test_the_queue_is_bounded_by_bytes_even_if_the_stamp_never_changes():
    queue = Queue(max_bytes=2 * 2**20)
    for _ in range(5000):
        queue.put(0, 0)
    kept = len(queue.drain(now=0))
    assert 0 < kept < 600 and kept + queue.counts["dropped messages"] == 5000


def test_under_overload_two_cameras_get_equal_shares_of_fresh_frames():
    queue, served = Queue(), []
    for tick in range(300):
        for topic in "ab":
            queue.put(tick, tick / 30, topic)
        if tick % 3 == 0:
            burst = queue.backlog.take(tick / 30, 0).burst
            served.append((burst.topic, tick / 30 - burst.opened))
    assert Counter(topic for topic, _ in served) == {"a": 50, "b": 50}
    assert max(age for _, age in served[10:]) == 0


@pytest.mark.parametrize("faults", [1, MAX_DEVICE_FAULTS])
def test_one_gpu_fault_drops_a_message_and_a_lasting_one_is_fatal(recognizer, mug, monkeypatch, faults):
    real, left = recognizer.judge_many, iter(range(faults))

    def failing(*arguments, **options):
        if next(left, None) is not None:
            raise torch.cuda.OutOfMemoryError("CUDA out of memory")
        return real(*arguments, **options)

    monkeypatch.setattr(recognizer, "judge_many", failing)
    heard, settings, statistics = Heard(), Settings(max_latency=60), Statistics()
    worker = Worker(
        settings, Pipeline(settings, recognizer, heard), Locator(settings), statistics, heard.on_warning
    )
    for stamp in range(faults + 1):
        worker.receive(enclose("objects", cloud(mug, stamp), monotonic()))
    deadline = monotonic() + 30
    while not (heard.objects or worker.fatal) and monotonic() < deadline:
        sleep(0.01)
    worker.stop()
    assert statistics.counts["failed"] == faults and all(frame.found for frame in heard.frames)
    assert (bool(worker.fatal), heard.objects) == ((False, [(0, "mug")]) if faults == 1 else (True, []))
