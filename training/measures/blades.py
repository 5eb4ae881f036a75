"""Grasps on real blades, and what caution costs: `python -m training.measures.blades DATA`.

Every knife and pair of scissors is tried whole and partly hidden, with and without gravity, the table, a
right hint and `unknown_affordances`. Other things that have grasps are tried whole.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import yaml

from dcc_perception.arrays import Floats, Mask
from dcc_perception.geometry.points import MIN_POINTS
from dcc_perception.geometry.regions import Plane
from dcc_perception.geometry.vectors import UP
from dcc_perception.grasping import Gripper, with_grasps
from dcc_perception.recognizer import Recognizer
from dcc_perception.results import UNKNOWN, Grasp, Recognition
from dcc_perception.segmentation.tabletop import segment_depth
from training import command
from training.camera import Camera
from training.datasets.desks import frame_points, read_colour
from training.measures.grasps import in_its_frame
from training.shapes.mesh import Mesh
from training.shapes.shape import Dice, Shape

BLADED = ("knife", "scissors")
HANDLED = ("fork", "spoon", "pen", "screwdriver", "hammer", "spatula", "mug", "pitcher")
BODIES = ("bottle", "box", "can")
WHOLE = "whole"
_SHARES, _PLACES = (0.15, 0.3, 0.45, 0.6), {"handle's end": 0.0, "middle": 0.5, "tip": 1.0}
_MESH_VIEWS = 8
_MOSTLY = 0.3  # of a segment's points, that lie on an object's mask


@dataclass(frozen=True)
class Tool:
    key: str
    source: str
    name: str
    points: Floats
    blade: Floats  # its points, hidden or not
    up: Floats | None
    viewpoint: Floats | None
    table: Plane | None = None


class Trial(NamedTuple):
    tool: Tool
    hidden: str
    given: Literal["table", "gravity", "nothing"]
    hinted: bool
    unknown_affordances: bool
    result: Recognition

    def grasps(self) -> Sequence[Grasp]:
        up = None if self.given == "nothing" else self.tool.up
        table = self.tool.table if self.given == "table" else None
        return with_grasps(self.result, self.tool.points, up, self.tool.viewpoint, table=table).every_grasp


def is_on_the_blade(grasp: Grasp, tool: Tool) -> bool:
    """One point of the blade, between the open fingers or in their way, is enough."""
    (x, y, z), gripper = in_its_frame(tool.blade, grasp), Gripper()
    inside = (np.abs(x) < gripper.finger_breadth / 2) & (
        np.abs(y) < grasp.width / 2 + gripper.finger_thickness
    )
    return bool((inside & (z > -gripper.finger_length) & (z < 0.01)).any())


def real_tools(data: Path, split: str, names: Iterable[str] = BLADED + HANDLED + BODIES) -> Iterator[Tool]:
    marks = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    readers = {"objects": _clouds, "scans": _clouds, "meshes": _mesh_views}
    readers |= dict.fromkeys(("desks", "clutter", "frames"), _frame_objects)
    for folder, read in readers.items():
        for path in sorted((data / folder).glob("*.npz")):
            if split == "all" or split in np.load(path)["split"]:
                yield from read(path, split, set(names), marks)


def _name(class_name: str, expected: str) -> str:
    """Scissors that are packed or half seen are not scored as a class, but they cut."""
    return next((name for name in BLADED if name in class_name), str(expected))


def _beyond_the_heel(places: Floats, name: str, key: str, marks: Mapping[str, Any]) -> Mask:
    if name not in BLADED:
        return np.zeros(len(places), bool)
    tip, heel = np.array(marks[key])
    return np.asarray((places - heel) @ (tip - heel) > 0)


def _clouds(path: Path, split: str, names: set[str], marks: Mapping[str, Any]) -> Iterator[Tool]:
    data = dict(np.load(path))
    for row, name in enumerate(map(_name, data["class_name"], data["expected"])):
        if name in names and split in ("all", data["split"][row]):
            key, own = f"{path.parent.name}/{path.stem}/{row}", slice(*data["offsets"][row : row + 2])
            points, labelled = data["points"][own], "part" in data
            if labelled:
                blade = data["part_names"][data["part"][own]] == "cut"
            else:
                blade = _beyond_the_heel(points, name, key, marks)
            up, camera = (None if np.isnan(data[v][row]).any() else data[v][row] for v in ("up", "viewpoint"))
            yield Tool(
                key, path.stem if labelled else "other clouds", name, points, points[blade], up, camera
            )


def _frame_objects(path: Path, _: str, names: set[str], marks: Mapping[str, Any]) -> Iterator[Tool]:
    """By the data set's mask, and again as each of the segmenter's segments that lies on it."""
    frame = np.load(path)
    named = zip(frame["instance_id"], map(_name, frame["class_name"], frame["expected"]), strict=True)
    if not (wanted := [(number, name) for number, name in named if name in names]):
        return
    points, up, depth = frame_points(frame), frame["up"], frame["depth"]
    colour = read_colour(path)
    found = segment_depth(depth, frame["K"], float(frame["depth_scale"]), colour=colour, up=up)
    masks = (frame["instance_mask"] * (depth > 0)).ravel()
    for number, name in wanted:
        key, rows = f"{path.parent.name}/{path.stem}/{number}", np.flatnonzero(masks == number)
        if len(rows) >= MIN_POINTS:
            pixels = np.stack(np.divmod(rows, depth.shape[1])[::-1], axis=1)
            blade = points[rows[_beyond_the_heel(pixels, name, key, marks)]]
            tool = Tool(key, "frames, by mask", name, points[rows], blade, up, np.zeros(3), found.table)
            yield tool
            for segment in found.objects:
                if np.mean(masks[segment] == number) > _MOSTLY:
                    yield replace(tool, source="frames, segmented", points=points[segment])


def _mesh_views(path: Path, _: str, names: set[str], marks: Mapping[str, Any]) -> Iterator[Tool]:
    data, key = np.load(path), f"meshes/{path.stem}"
    if name := next((name for name in str(data["names"]).split() if name in names), None):
        shape = Shape().add("body", Mesh(data["vertices"].astype(float), data["faces"])).grounded()
        blade, dice = shape.vertices[_beyond_the_heel(data["vertices"], name, key, marks)], Dice(key)
        camera = Camera(shape, dice)
        for _view in range(_MESH_VIEWS):
            scan = camera.scan(camera.random_viewpoint(), bleed=False, whole=True)
            if len(scan.points) >= MIN_POINTS:
                yield Tool(
                    key, "meshes, simulated", name, scan.points, blade, UP, scan.viewpoint, Plane(UP, 0.0)
                )


def partly_hidden(tool: Tool) -> Iterator[tuple[str, Tool]]:
    """Without a share of its length, at either end or across the middle."""
    offsets = tool.points - tool.points.mean(axis=0)
    axis = np.linalg.eigh(offsets.T @ offsets)[1][:, 2]
    along = offsets @ axis * np.sign((tool.blade.mean(axis=0) - tool.points.mean(axis=0)) @ axis)
    low, high = np.percentile(along, (0.5, 99.5))
    along = ((along - low) / (high - low)).clip(1e-6, 1 - 1e-6)
    for (place, middle), share in product(_PLACES.items(), _SHARES):
        start = middle * (1 - share)
        shown = (along < start) | (along > start + share)
        if shown.sum() >= MIN_POINTS:
            yield place, replace(tool, points=tool.points[shown])


def trials(recognizer: Recognizer, tools: Iterable[Tool]) -> Iterator[Trial]:
    trusting = recognizer.changed(unknown_affordances=True)
    for whole in tools:
        views = [(WHOLE, whole), *(partly_hidden(whole) if len(whole.blade) else ())]
        for (hidden, tool), upright, hinted in product(views, (True, False), (False, True)):
            seen = tool.points, tool.up if upright else None, tool.viewpoint
            hints = {tool.name: 0.9} if hinted else None
            result = recognizer.recognize(*seen, hints=hints)
            results = result, trusting.recognize(*seen, hints=hints) if result.label == UNKNOWN else result
            for trusts, each in enumerate(results):
                trial = Trial(tool, hidden, "gravity" if upright else "nothing", hinted, bool(trusts), each)
                yield trial
                if upright and tool.table:
                    yield trial._replace(given="table")


def report(tried: Iterable[Trial]) -> str:
    blades, others = defaultdict(list), defaultdict(list)
    for trial in tried:
        tool, grasps = trial.tool, trial.grasps()
        unsafe = any(is_on_the_blade(grasp, tool) for grasp in grasps)
        hint = "a right hint" if trial.hinted else "no hint"
        usual = not trial.unknown_affordances and trial.given == ("table" if tool.table else "gravity")
        if tool.name in BLADED:
            groups = ["all", f"class: {tool.name}", f"from: {tool.source}", f"hidden: {trial.hidden}"]
            groups += [f"given: {trial.given}", hint, f"unknown_affordances: {trial.unknown_affordances}"]
            for group in groups:
                blades[group].append(unsafe)
        if usual and trial.hidden == WHOLE:
            others[tool.name, hint].append(bool(grasps) and not unsafe)

    def count(flags: list[bool]) -> str:
        return f"{sum(flags)} of {len(flags)}"

    hints = ("no hint", "a right hint")
    unsafe_rows = [[group, count(blades[group])] for group in sorted(blades)]
    kept_rows = [[name, *(count(others[name, hint]) for hint in hints)] for name in BLADED + HANDLED + BODIES]
    return "\n".join(
        [
            command.markdown("Trials with any grasp on a blade", [["trials", "on a blade"], *unsafe_rows]),
            command.markdown("Whole views with grasps, none on a blade", [["class", *hints], *kept_rows]),
        ]
    )


def measure(data: Path, /, split: Literal["tune", "test", "all"] = "tune") -> None:
    print(report(trials(Recognizer(device="cpu", threads=1), real_tools(data, split))))


if __name__ == "__main__":
    command.run(measure, __doc__)
