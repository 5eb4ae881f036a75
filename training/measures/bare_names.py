"""Names from a bare camera: real depth and colour go in, with no masks and no gravity.

python -m training.measures.bare_names DATA [--appearance]
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from dcc_perception.evaluation.metrics import Figure, share
from dcc_perception.perception import Perception
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN
from training import command
from training.datasets.desks import Frame
from training.measures.answers import is_right
from training.measures.bare_camera import OFF_THE_MASKS, read_frames, score_frame
from training.measures.open_world import SURE


class Outcome(NamedTuple):
    figure: str
    hit: bool
    owner: str


def outcomes(perception: Perception, frame: Frame) -> Iterator[Outcome]:
    """A sure name counts unless its segment lies off the masks, or is whole and of an unscored thing."""
    scene = perception.step(frame["depth"], frame["K"], depth_scale=1, colour=frame["colour"])
    masks, valid = frame["instance_mask"], frame["depth"] > 0
    whole = score_frame(scene.ids, masks, valid).segment_of
    expected, owners = (
        dict(zip(frame["instance_id"].tolist(), frame[key].tolist(), strict=True))
        for key in ("expected", "instance")
    )
    results = {found.instance: found.reported for found in scene.found}
    for number, segment in whole.items():
        if expected[number] not in ("", UNKNOWN):
            is_named = bool(segment) and is_right(expected[number], results[segment].label)
            yield Outcome("whole and named", is_named, owners[number])
    for segment, result in results.items():
        shown = np.bincount(masks[(scene.ids == segment) & valid], minlength=2)
        if result.label == UNKNOWN or result.confidence < SURE or shown[0] > OFF_THE_MASKS * shown.sum():
            continue
        number = next((number for number, own in whole.items() if own == segment), 0)
        if not number or expected[number]:
            owner = owners[number or int(shown[1:].argmax()) + 1]
            yield Outcome("sure", bool(number) and is_right(expected[number], result.label), owner)


def measure_bare_names(recognizer: Recognizer, frames: Iterable[Frame]) -> dict[str, dict[str, Figure]]:
    perception = Perception(recognizer=recognizer, tracking=False, warn=lambda _: None)
    found = [(frame["set"], outcome) for frame in frames for outcome in outcomes(perception, frame)]

    def figure(name: str, sets: tuple[str, ...]) -> Figure:
        own = [outcome for where, outcome in found if where in sets and outcome.figure == name]
        return share([each.hit for each in own], [each.owner for each in own])

    rows = {"both": ("clutter", "desks"), "clutter": ("clutter",), "desks": ("desks",)}
    return {
        row: {name: figure(name, sets) for name in ("whole and named", "sure")} for row, sets in rows.items()
    }


def main(
    data: Path,
    /,
    model: Path | None = None,
    split: Literal["test", "tune"] = "test",
    appearance: bool = False,
) -> None:
    figures = measure_bare_names(
        Recognizer(model, device="cpu", appearance=appearance), read_frames(data, split)
    )
    rows = [[row, *map(str, own.values())] for row, own in figures.items()]
    print(command.markdown(f"Names from a bare camera: {split}", [["frames", *figures["both"]], *rows]))


if __name__ == "__main__":
    command.run(main, __doc__)
