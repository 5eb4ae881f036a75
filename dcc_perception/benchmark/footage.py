"""Depth frames to time: real ones from files, or the demo scene as a camera that moves past it sees it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError
from dcc_perception.inputs.message_types import Make, Message
from dcc_perception.outputs.camera_messages import camera_info_of, image_of, link_of
from dcc_perception.outputs.geometry import header_of
from dcc_perception.resources import demo_objects

SIZE = (480, 640)
OPTICAL, WORLD = "camera_optical_frame", "world"
_LONGEST_STEP = 0.2  # seconds; frames further apart are stills, not a moving camera's
_TENFOLD = 10**0.5
_GENERATED_FRAMES, _SPLAT = 20, 3


class Footage(NamedTuple):
    name: str
    depth: Ints  # [frames, height, width]
    scale: float  # metres a unit
    intrinsics: Floats
    poses: Floats | None  # [frames, 4, 4], from the camera to an upright world; None for stills
    colour: Ints | None  # of the first frame

    def points(self) -> Floats:
        """The first frame's, `[height, width, 3]`, with zeros where there is no reading."""
        rays = _rays(self.intrinsics, self.depth.shape[1:])
        return (rays * self.depth[0, ..., None] * self.scale).astype(np.float32)

    def enlarged(self) -> "Footage":
        """The first frame as a 1280x720 camera with the same horizontal field would give it."""
        depth = self.depth[:1].repeat(2, axis=1).repeat(2, axis=2)[:, 120:-120].copy()
        intrinsics = np.array([[2, 0, 0.5], [0, 2, 0.5 - 120], [0, 0, 1]]) @ self.intrinsics
        return Footage(self.name, depth, self.scale, intrinsics, None, None)

    def tenfold(self) -> "Footage":
        """The first frame with about ten times the pixels."""
        height, width = (round(side * _TENFOLD) for side in SIZE)
        rows, columns = np.ix_(np.arange(height) * SIZE[0] // height, np.arange(width) * SIZE[1] // width)
        intrinsics = np.diag([_TENFOLD, _TENFOLD, 1]) @ self.intrinsics
        colour = None if self.colour is None else self.colour[rows, columns]
        return Footage(self.name, self.depth[0][rows, columns][None], self.scale, intrinsics, None, colour)

    def camera_info(self, make: Make) -> Message:
        return camera_info_of(make, header_of(make, 0, ""), self.intrinsics, self.depth.shape[1:])

    def image(self, make: Make, frame: int, stamp: int) -> Message:
        return image_of(make, header_of(make, stamp, OPTICAL), self.depth[frame])


def link_message(make: Make, pose: Floats, stamp: int) -> Message:
    """The camera's pose in the world, for TF."""
    return make(
        "tf2_msgs/TFMessage", transforms=[link_of(make, header_of(make, stamp, WORLD), OPTICAL, pose)]
    )


def load_footage(places: Sequence[Path]) -> list[Footage]:
    """The 640x480 frames in these `.npz` files and folders of them. With none, a generated recording."""
    footage = [each for place in places for each in _read(place)]
    if places and not footage:
        raise DccError(f"{', '.join(map(str, places))}: no .npz file with a 640x480 `depth` of 16 bits")
    return footage or [_generated()]


def _read(place: Path) -> Iterator[Footage]:
    for path in sorted(place.glob("*.npz")) if place.is_dir() else [place]:
        try:
            data = dict(np.load(path))
            depth, scale, intrinsics = data["depth"], float(data["depth_scale"]), data["K"].reshape(3, 3)
        except (BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise DccError(f"{path}: not an .npz file with `depth`, `depth_scale` and `K`") from error
        if depth.shape[-2:] != SIZE or depth.dtype != np.uint16:
            continue
        steps = np.diff(data.get("stamp", []))
        poses = data.get("pose") if len(steps) and np.median(steps) < _LONGEST_STEP else None
        picture = path.with_suffix(".jpg")
        colour = np.asarray(Image.open(picture).convert("RGB")) if picture.is_file() else None
        yield Footage(path.stem, depth.reshape(-1, *SIZE), scale, intrinsics, poses, colour)


def _rays(intrinsics: Floats, shape: tuple[int, ...]) -> Floats:
    rows, columns = np.indices(shape)
    return np.stack([columns, rows, np.ones_like(rows)], axis=-1) @ np.linalg.inv(intrinsics).T


def _generated() -> Footage:
    intrinsics = np.array([[525.0, 0, 319.5], [0, 525, 239.5], [0, 0, 1]])
    poses = np.tile(np.eye(4), (_GENERATED_FRAMES, 1, 1))
    poses[:, :3, :3] = Rotation.from_euler("ZX", [-90, -120], degrees=True).as_matrix()
    poses[:, :3, 3] = np.linspace((-0.1, -0.05, 0.55), (-0.1, 0.05, 0.55), _GENERATED_FRAMES)
    points, rays = np.concatenate(list(demo_objects().values())), _rays(intrinsics, SIZE)
    rng, frames = np.random.default_rng(0), []
    for pose in poses:
        table = -pose[2, 3] / (rays @ pose[2, :3]) + rng.normal(0, 0.001, SIZE)
        frames.append(_drawn((points - pose[:3, 3]) @ pose[:3, :3], intrinsics, table))
    depth = (1000 * np.array(frames)).round().astype(np.uint16)
    colour = np.full((*SIZE, 3), 128, np.uint8)
    return Footage("the demo scene", depth, 0.001, intrinsics, poses, colour)


def _drawn(points: Floats, intrinsics: Floats, depth: Floats) -> Floats:
    """The points as small squares, over the depth. The nearest are drawn last."""
    points = points[np.argsort(-points[:, 2])]
    corners = (points / points[:, 2:] @ intrinsics[:2].T).astype(int) - _SPLAT // 2
    pixels = (corners[:, None] + np.indices((_SPLAT, _SPLAT)).reshape(2, -1).T).reshape(-1, 2)
    inside = ((pixels >= 0) & (pixels < SIZE[::-1])).all(axis=1)
    depth[pixels[inside, 1], pixels[inside, 0]] = points[:, 2].repeat(_SPLAT**2)[inside]
    return depth
