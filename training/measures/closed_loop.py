"""Clears tables through the real node, from a wrist camera: `python -m training.measures.closed_loop DATA`.

The camera looks, goes in for the pick, carries the object to a shelf out of view, stays there for twelve
seconds, and comes back to another place. Picks are tried in physics. The arm itself is not in the picture.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count
from math import hypot
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy.spatial.distance import cdist

from dcc_perception.arrays import Floats
from dcc_perception.geometry.poses import inverse, moved
from dcc_perception.inputs.pointcloud2 import Cloud
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.results import Grasp
from dcc_perception.ros.launch_inputs import DEMO_INPUTS
from dcc_perception.ros.played_camera import PlayedCamera
from dcc_perception.ros.session import NodeSession
from dcc_perception.ros.transport import message_class
from training import command
from training.physics.attempt import attempt
from training.physics.camera import INTRINSICS, render
from training.physics.meshes import read_meshes
from training.physics.scenes import Kind, pool_of, scene
from training.physics.table import Rig, Table
from training.shapes.mesh import Mesh
from training.shapes.shape import Shape
from training.worlds.sight import camera_pose

_PERIOD, _LOOKS, _AWAY_SECONDS = 0.1, 5, 12  # so a look lasts half a second
_SHELF, _PITCH, _REACH = np.array([0, 1.2, 0]), 0.22, 0.4
_PLACED, _EARLIER = 100, -2  # added to the number of an object on the shelf; and that of an earlier table's
_NEAR, _MOSTLY = 0.06, 0.5
_Aim = tuple[float, ...]  # the target's x and y, heading, elevation and distance
_AT_THE_SHELF = (0, _SHELF[1], 0, 55, 0.9)


class Wrist:
    """Shows the node what the camera sees, and keeps count of whose track is whose."""

    def __init__(self, session: NodeSession) -> None:
        self._session, self._camera = session, PlayedCamera(session.node)
        self._rng, self._time, self._aim = np.random.default_rng(0), 0.0, _Aim(_AT_THE_SHELF)
        self.owners: dict[int, int] = {}  # of each track, when it was last seen
        session.wait_for_node(self._camera.is_heard)

    def see_bare_table(self) -> None:
        for aim in (_AT_THE_SHELF, (0, 0, 90, 60, 0.8)):
            self.move({}, aim, 1)
            self.move({}, aim, _LOOKS)
        self.owners = dict.fromkeys(self.owners, _EARLIER)

    def move(self, shapes: Mapping[int, Shape], aim: _Aim, frames: int, seconds: float = 0) -> dict[int, int]:
        """Gives the track of each object that the last frame mostly shows as one segment."""
        for x, y, *angles in np.linspace(self._aim, aim, frames + 1)[1:]:
            self._time += seconds / frames or _PERIOD
            tracks = self._show(shapes, camera_pose((x, y, 0.04), *angles))
        self._aim = aim
        return tracks

    def scene(self) -> list[dict[str, Any]]:
        trigger = message_class("std_srvs/Trigger", "srv")
        return json.loads(self._session.call(trigger, "scene", trigger.Request()).message)

    def _show(self, shapes: Mapping[int, Shape], pose: Floats) -> dict[int, int]:
        frame = render([*shapes.values()], pose, self._rng)
        got, numbers = self._session.received, [-1, *shapes]
        got["parts"].clear()
        got["labels"].clear()
        self._camera.show(round(self._time * SECOND), frame.depth, frame.colour, INTRINSICS, pose)
        self._session.wait_until(lambda: got["parts"], "a frame's answer")
        cloud = Cloud(got["parts"][0])
        points, instances = moved(cloud.points(), inverse(pose)), cloud.ids("instance")
        self._session.wait_until(lambda: len(got["labels"]) >= len(np.unique(instances)), "its labels")
        x, y = np.rint(INTRINSICS[:2] @ points.T / points[:, 2]).astype(int)
        tracks = {}
        for answer in (json.loads(message.data) for message in got["labels"]):
            shares = np.bincount(frame.ids[y, x][instances == answer["instance"]], minlength=1)
            self.owners[answer["track"]] = numbers[row := int(shares.argmax())]
            if row and shares[row] > _MOSTLY * np.count_nonzero(frame.ids == row):
                tracks[numbers[row]] = answer["track"]
        return tracks


def clear(table: Table, wrist: Wrist, rng: np.random.Generator) -> Counter[str]:
    counts, shelf, known, failures = Counter[str](), dict[int, Shape](), dict[int, int](), 0

    def compare(tracks: Mapping[int, int]) -> None:
        again = [known[number] != track for number, track in tracks.items() if number in known]
        counts.update({"objects seen again": len(again), "under another track": sum(again)})
        known.update(tracks)

    wrist.see_bare_table()
    while True:
        shapes, view = table.shapes() | shelf, (0, 0, rng.uniform(60, 120), rng.uniform(40, 60), 0.6)
        wrist.move(shapes, view, 3, 1.5)
        compare(wrist.move(shapes, view, _LOOKS))
        tracks = wrist.scene()
        counts += _judged(tracks, wrist.owners, shapes)
        firsts = [Grasp(**grasp) for each in tracks for grasp in each["grasps"][:1]]
        firsts = [grasp for grasp in firsts if hypot(*grasp.position[:2]) < _REACH]
        if not firsts or failures > 1:
            return counts + Counter({"objects left": len(table.present)})
        best = max(firsts, key=lambda grasp: grasp.chance)
        wrist.move(shapes, (*best.position[:2], view[2], 80, 0.35), 3, 1.5)
        is_held = attempt(table, best) == "held"
        counts.update(picks=1, held=is_held)
        failures = 0 if is_held else failures + 1
        wrist.move(table.shapes() | shelf, _AT_THE_SHELF, 3, 1.5)
        for number in shapes.keys() - table.present - shelf.keys() if is_held else ():
            shelf[_PLACED + number] = _shelved(table, number, len(shelf))
        compare(wrist.move(table.shapes() | shelf, _AT_THE_SHELF, 4, _AWAY_SECONDS))


def _shelved(table: Table, number: int, place: int) -> Shape:
    mesh = table.meshes[number]
    x, y, z = (_SHELF + ((place - 2) * _PITCH, 0, 0)).tolist()
    return (
        Shape()
        .add("lump", Mesh(mesh.vertices, mesh.faces))
        .grounded()
        .mapped(partial(Mesh.at, x=x, y=y, z=z))
    )


def _judged(
    tracks: Sequence[Mapping[str, Any]], owners: Mapping[int, int], shapes: Mapping[int, Shape]
) -> Counter[str]:
    """A grasp is on something gone if its track was last seen on such a thing, or if nothing is near it."""
    surfaces = np.concatenate([np.full((1, 3), 9.0), *(shape.vertices for shape in shapes.values())])
    counts = Counter[str]()
    for track in tracks:
        is_gone = owners.get(track["track"], -1) not in (-1, *shapes)
        places = np.reshape([grasp["position"] for grasp in track["grasps"]], (-1, 3))
        stale = is_gone | (cdist(places, surfaces).min(axis=1) > _NEAR)
        counts.update({"grasps listed": len(places), "on something gone": int(stale.sum())})
        counts.update({"tracks listed": 1, "of something gone": is_gone})
    return counts


def measure(
    data: Path,
    /,
    split: Literal["test", "tune"] = "test",
    picks: int = 100,
    scenes: tuple[Kind, ...] = ("spaced", "packed", "pile"),
) -> Counter[str]:
    meshes, counts = read_meshes(data / "meshes", split), Counter[str]()
    parameters = DEMO_INPUTS | {"device": "cpu", "target_frame": "base_link"}
    with NodeSession(parameters, ["labels", "parts"]) as session:
        wrist = Wrist(session)
        for number in count():
            kind = scenes[number % len(scenes)]
            table = scene(kind, number, pool_of(kind, meshes), Rig())
            counts += clear(table, wrist, np.random.default_rng(number))
            if counts["picks"] >= picks:
                break
    names = ["picks", "held", "objects left", "grasps listed", "on something gone", "tracks listed"]
    names += ["of something gone", "objects seen again", "under another track"]
    print(command.markdown("A wrist camera", [["count", ""], *([name, str(counts[name])] for name in names)]))
    return counts


if __name__ == "__main__":
    command.run(measure, __doc__)
