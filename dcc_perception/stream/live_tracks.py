"""Every live track, for those who ask."""

from collections.abc import Mapping
from typing import Any

from dcc_perception.geometry.poses import inverse
from dcc_perception.motion import Motion
from dcc_perception.scene import Scene, as_reported
from dcc_perception.tracking.tracker import MEMORY_SECONDS, Tracker


def live_tracks(tracker: Tracker, newest: Mapping[str, Scene], now: float) -> list[dict[str, Any]]:
    """Each one's last answer, placed in the newest frame of the camera that saw it, which may have moved."""
    entries = []
    for track in tracker.tracks.values():
        scene = newest.get(track.segment.topic)
        if not (track.shown and scene):
            continue
        unseen = tracker.unseen_for(track) + max(now - scene.latest, 0)
        if unseen > MEMORY_SECONDS:
            continue
        segment, result = track.shown
        result = Motion(inverse(scene.pose.to_fixed) @ segment.to_fixed).recognition(result)
        own = {"track": track.id, "unseen_for": round(unseen, 3)}
        entries.append(as_reported(result, scene.pose).to_json() | scene.source | own)
    return entries
