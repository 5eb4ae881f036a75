"""Every live track, for those who ask."""

from collections.abc import Mapping
from typing import Any

from dcc_perception.motion import Motion
from dcc_perception.scene import Scene
from dcc_perception.tracking.presence import Remembered
from dcc_perception.tracking.tracker import MEMORY_SECONDS

SILENT_SECONDS = 5.0  # after which a camera is no longer taken to see anything


def live_tracks(newest: Mapping[str, Scene], now: float) -> list[tuple[Remembered, Scene]]:
    """Each comes with the newest scene of the camera that saw it. `now` is on the clock of the arrivals."""
    scenes = dict(newest)  # Another thread may add to it.
    last, tracks = max(scenes.values(), key=lambda scene: scene.latest, default=None), []
    for each in last.remembered if last else ():
        if scene := scenes.get(each.topic):
            silence = max(now - scene.latest, 0)
            is_visible, unseen_for = each.is_visible and silence < SILENT_SECONDS, each.unseen_for + silence
            if each.is_held or unseen_for <= MEMORY_SECONDS:
                tracks.append((each._replace(is_visible=is_visible, unseen_for=unseen_for), scene))
    return tracks


def track_json(track: Remembered, scene: Scene) -> dict[str, Any]:
    """In the frame of the results, which may have moved."""
    state = "visible" if track.is_visible else "hidden"
    own = {"track": track.track, "state": state, "unseen_for": round(track.unseen_for, 3)}
    return Motion(scene.from_fixed).recognition(track.offered(scene.pose)).to_json() | scene.source | own
