"""Times a still desk with appearance off and on: `python -m training.measures.appearance_rate DATA`.

Frames go through the segmenter and the node's pipeline with fresh depth noise, as fast as they are answered.
Run it on a quiet machine.
"""

from pathlib import Path
from time import perf_counter, thread_time

import numpy as np

from dcc_perception.benchmark.footage import OPTICAL
from dcc_perception.benchmark.workloads import Builder
from dcc_perception.inputs.bag_messages import make
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.outputs.camera_messages import camera_info_of, image_of
from dcc_perception.outputs.geometry import header_of
from dcc_perception.recognizer import Recognizer
from dcc_perception.stream.pipeline import Pipeline
from dcc_perception.stream.player import Player
from dcc_perception.stream.settings import Settings
from training import command
from training.datasets.desks import read_colour

_RATE, _SETTLING, _TIMED = 30, 450, 150


def seconds_a_frame(path: Path, recognizer: Recognizer) -> list[float]:
    """By the clock, and of the answering thread's own processor time."""
    frame, rng = np.load(path), np.random.default_rng(0)
    depth, colour = frame["depth"], read_colour(path)
    settings = Settings(depth_topic=("depth",), image_topic=("colour",), segment=True, up=tuple(frame["up"]))
    listener = Builder.of(recognizer, make, [])
    player = Player(settings, recognizer, listener)
    player.pipeline = Pipeline(settings, recognizer, listener, live=True)
    seconds = np.zeros((_SETTLING + _TIMED, 2))
    for number in range(len(seconds)):
        stamp = SECOND + number * SECOND // _RATE
        noisy = (depth + (depth > 0) * rng.integers(-1, 2, depth.shape)).astype(np.uint16)
        header = header_of(make, stamp, OPTICAL)
        messages = {
            "camera_info": camera_info_of(make, header, frame["K"], depth.shape),
            "colour": image_of(make, header, colour),
            "depth": image_of(make, header, noisy),
        }
        started = perf_counter(), thread_time()
        for topic, message in messages.items():
            player.show(topic, message, stamp / SECOND)
        seconds[number] = perf_counter() - started[0], thread_time() - started[1]
    return seconds[_SETTLING:].mean(axis=0).tolist()


def measure(data: Path, /, model: Path | None = None, desks: int = 3) -> None:
    recognizers = [Recognizer(model, device="cpu", appearance=on) for on in (False, True)]
    paths = sorted((data / "desks").glob("*.npz"))
    for path in paths[:: max(len(paths) // desks, 1)][:desks]:
        off, on = (1000 * np.array(seconds_a_frame(path, each)) for each in recognizers)
        for clock, without, with_it in zip(("by the clock", "of its thread"), off, on, strict=True):
            print(f"{path.stem}, ms a frame {clock}: {without:.1f} off, {with_it:.1f} on")


if __name__ == "__main__":
    command.run(measure, __doc__)
