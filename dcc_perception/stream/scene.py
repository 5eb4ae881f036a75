"""Every live track, for those who ask."""

from collections.abc import Mapping
from typing import Any

from dcc_perception.outputs.frames import Frame
from dcc_perception.rigid import inverse
from dcc_perception.tracking.motion import Motion
from dcc_perception.tracking.tracker import MEMORY_SECONDS, Tracker


def describe_scene(tracker: Tracker, newest: Mapping[str, Frame], now: float) -> list[dict[str, Any]]:
    """Each one's last answer, placed in the newest frame of the camera that saw it, which may have moved."""
    scene = []
    for track in tracker.tracks.values():
        frame = newest.get(track.sighting.moment.camera)
        if not (track.shown and frame):
            continue
        unseen = tracker.unseen_for(track) + max(now - frame.latest, 0)
        if unseen > MEMORY_SECONDS:
            continue
        (sighting, result), placement = track.shown, frame.placement
        matrix = inverse(placement.to_fixed) @ sighting.to_fixed
        matrix = matrix if placement.to_target is None else placement.to_target @ matrix
        result = result.without_grasps() if placement.lost_target else result
        own = {"track": track.id, "unseen_for": round(unseen, 3)}
        scene.append(Motion(matrix).recognition(result).to_json() | frame.source | own)
    return scene
