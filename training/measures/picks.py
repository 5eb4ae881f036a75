"""Clears tables of scanned objects in physics: `python -m training.measures.picks DATA`.

A round follows VGN's protocol: look, try the likeliest object's first grasp, and stop when the table is
clear, no grasp is offered, or two attempts in a row fail. Success is of attempts, cleared of objects.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from dcc_perception.evaluation.metrics import share
from dcc_perception.grasping.gripper import load_gripper
from dcc_perception.perception import Perception
from dcc_perception.results import DEFAULT_MIN_GRASP_CHANCE, Grasp, Recognition
from dcc_perception.scene import Scene
from training import command
from training.physics.attempt import Outcome, attempt
from training.physics.camera import INTRINSICS, NOISE, OVER_THE_TABLE, RenderedFrame, render
from training.physics.meshes import read_meshes
from training.physics.scenes import ALONE, Kind, pool_of, scene
from training.physics.table import Rig, Table

_HANDLES, _SIDE_TOLERANCE = ("handle", "ring"), 0.15


@dataclass
class Round:
    objects: list[str]
    attempts: list[tuple[Grasp, Outcome]] = field(default_factory=list)
    left: list[tuple[str, str]] = field(default_factory=list)  # each mesh that stayed, and why
    boxes: list[bool] = field(default_factory=list)  # in the first view: whether each whole box is right


def play(
    table: Table, perception: Perception, rng: np.random.Generator, noise: float, *, by_handle: bool
) -> Round:
    played, failures = Round([table.meshes[number].name for number in table.present]), 0
    while table.present and failures < min(len(table.meshes), 2):
        shapes = table.shapes()
        frame = render([*shapes.values()], OVER_THE_TABLE, rng, noise)
        seen = perception.step(frame.depth, INTRINSICS, colour=frame.colour, pose=frame.pose)
        results = dict(zip(shapes, _results(frame, seen, len(shapes)), strict=True))
        if not played.attempts:
            played.boxes = [_box_is_right(table, number, result) for number, result in results.items()]
        firsts = [grasp for result in seen.objects for grasp in _offered(result, by_handle)[:1]]
        if not firsts:
            break
        best = max(firsts, key=lambda grasp: grasp.chance)
        played.attempts.append((best, outcome := attempt(table, best)))
        failures = 0 if outcome == "held" else failures + 1
    for number in table.present:
        result = results[number]
        played.left.append(
            (table.meshes[number].name, result.no_grasp or "offered" if result else "not found")
        )
    return played


def _offered(result: Recognition, by_handle: bool) -> Sequence[Grasp]:
    if by_handle:
        return [grasp for part in result.parts if part.name in _HANDLES for grasp in part.grasps]
    return result.grasps


def _results(frame: RenderedFrame, seen: Scene, count: int) -> Iterator[Recognition | None]:
    """For each shape, that of the segment which holds most of it."""
    by_instance = {result.instance: result for result in seen.objects}
    for number in range(1, count + 1):
        yield by_instance.get(int(np.bincount(seen.ids[frame.ids == number], minlength=1).argmax()))


def _box_is_right(table: Table, number: int, result: Recognition | None) -> bool:
    """Against the truth's sides along the box's own axes."""
    if not (result and (box := result.whole_box)):
        return False
    return bool(
        (np.abs(box.size / np.ptp(table.vertices(number) @ box.axes.T, axis=0) - 1) <= _SIDE_TOLERANCE).all()
    )


def report(rounds: dict[Kind, list[Round]]) -> str:
    def listed(counts: Counter[str]) -> str:
        return ", ".join(f"{count} {what}" for what, count in counts.most_common())

    rows = [["scene", "success", "cleared", "whole box", "failed attempts", "objects left"]]
    for kind, own in rounds.items():
        outcomes = Counter[str](outcome for each in own for _, outcome in each.attempts)
        tries, held, objects = (
            outcomes.total(),
            outcomes.pop("held", 0),
            sum(len(each.objects) for each in own),
        )
        figures = [f"{100 * held / max(total, 1):.0f} ({held}/{total})" for total in (tries, objects)]
        boxes = f"{100 * np.mean([box for each in own for box in each.boxes]):.0f}"
        rows.append(
            [
                kind,
                *figures,
                boxes,
                listed(outcomes),
                listed(Counter(why for each in own for _, why in each.left)),
            ]
        )
    attempts = [pair for own in rounds.values() for each in own for pair in each.attempts]
    bands = [["chance", "held"]]
    for band in sorted({_band(grasp) for grasp, _ in attempts}):
        hits = [outcome == "held" for grasp, outcome in attempts if _band(grasp) == band]
        bands.append([f"{band / 10:.1f} to {band / 10 + 0.1:.1f}", str(share(hits))])
    return "\n".join(map(command.markdown, ("Picks, in percent", "Attempts by their chance"), (rows, bands)))


def _band(grasp: Grasp) -> int:
    return min(int(grasp.chance * 10), 9)


def measure(
    data: Path,
    /,
    split: Literal["test", "tune"] = "test",
    scenes: tuple[Kind, ...] = get_args(Kind),
    rounds: int = 30,
    gripper: str = "",
    min_grasp_chance: float = DEFAULT_MIN_GRASP_CHANCE,
    noise: float = NOISE,
    force: float = Rig.force,
    friction: float = Rig.friction,
) -> dict[Kind, list[Round]]:
    """
    Args:
        split: The test split's `handle` scenes take the tune meshes too, since so few have one.
        rounds: Of each scene of five objects. Those of one show every mesh at least once.
        noise: The depth's, in metres, at 0.6 m.
        force: Newtons on each finger.
    """
    perception = Perception(
        device="cpu", threads=1, tracking=False, gripper=gripper, min_grasp_chance=min_grasp_chance
    )
    rig, meshes = Rig(load_gripper(gripper), force, friction), read_meshes(data / "meshes", split)
    played: dict[Kind, list[Round]] = {}
    for kind in scenes:
        more = read_meshes(data / "meshes", "tune") if (kind, split) == ("handle", "test") else []
        if pool := pool_of(kind, meshes + more):
            count = -(-rounds // len(pool)) * len(pool) if kind in ALONE else rounds
            played[kind] = [
                play(
                    scene(kind, n, pool, rig),
                    perception,
                    np.random.default_rng(n),
                    noise,
                    by_handle=kind == "handle",
                )
                for n in range(count)
            ]
    print(report(played))
    return played


if __name__ == "__main__":
    command.run(measure, __doc__)
