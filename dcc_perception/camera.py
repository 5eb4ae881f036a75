"""What a depth camera gives, and where it stands."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats, Ints
from dcc_perception.geometry.regions import Workspace


@dataclass(frozen=True, eq=False)
class DepthImage:
    depth: NDArray[Any]  # [height, width]; a missing reading is 0, NaN or infinite
    intrinsics: Floats  # [3, 3]
    scale: float  # metres a unit
    rays: Floats | None = None  # [2, pixels], where the lens distorts; they take the place of the intrinsics

    @property
    def shape(self) -> tuple[int, ...]:
        return self.depth.shape

    def with_reading(self, rows: Ints) -> Ints:
        """Those of the rows, of the flattened image, that hold a point."""
        depth = self.depth.take(rows)
        return rows[(depth > 0) & np.isfinite(depth)]

    def points(self, rows: Ints) -> Floats:
        """`[rows, 3]` metres, in the optical frame."""
        if self.rays is None:
            (fx, _, cx), (_, fy, cy) = self.intrinsics[:2].tolist()
            down = rows // self.shape[1]
            x, y = (rows - down * self.shape[1] - cx) / fx, (down - cy) / fy
        else:
            x, y = self.rays.take(rows, axis=1)
        z = np.multiply(self.depth.take(rows), self.scale, dtype=float)
        points = np.empty((len(rows), 3), np.float32)
        points[:, 0], points[:, 1], points[:, 2] = x * z, y * z, z
        return points

    def median(self) -> float:
        """The distance of a typical pixel in metres, or 0 if none has a reading."""
        rows = self.with_reading(np.arange(0, self.depth.size, 1 + self.depth.size // 499))
        return float(np.sort(self.depth.take(rows))[len(rows) // 2]) * self.scale if len(rows) else 0.0


@dataclass(frozen=True, eq=False)
class CameraPose:
    """As far as it is known. Vectors are in the input's frame, and matrices take points out of it."""

    up: Floats | None = None
    gravity_source: str = ""  # the parameter that gives `up`; empty if none is wanted
    up_is_a_guess: bool = False  # it only calls the camera level
    lack_of_gravity: str = ""  # why there is no `up`, though one was wanted
    viewpoint: Floats | None = None
    camera: Floats | None = None  # the viewpoint, or else the best guess at it, which segmenting needs
    fixed_frame: str = ""  # the stillest frame that is known; cameras that share it share tracks
    anchor: str = ""  # its name in TF, if it is more than the camera's own
    to_fixed: Floats = field(default_factory=lambda: np.eye(4))
    target_frame: str = ""  # the frame of the results, if it is not the input's
    to_target: Floats | None = None
    lost_target: str = ""  # the frame that the results should be in, if TF lacks it
    workspace: Workspace | None = None
    trusts_optical_axes: bool = False  # whether any of this relies on the frame's z looking forward
    may_be_link: bool = False  # whether it relies on a frame whose name does not say which way it looks
    problems: tuple[str, ...] = ()
    refusal: str = ""  # why the input cannot be answered at all
    may_improve: bool = False  # a transform that it lacks could still arrive

    @property
    def warnings(self) -> tuple[str, ...]:
        lack = self.lack_of_gravity and f"answering without gravity: {self.lack_of_gravity}"
        return (*self.problems, lack) if lack else self.problems

    def turned(self, turn: Floats, frame_id: str) -> "CameraPose":
        """For an input whose points need this `[3, 3]` turn to lie in the frame that it names."""
        matrix, box = np.eye(4), self.workspace
        matrix[:3, :3] = turn
        up, viewpoint, camera = (
            None if v is None else v @ turn for v in (self.up, self.viewpoint, self.camera)
        )
        return replace(
            self,
            up=up,
            viewpoint=viewpoint if viewpoint is not None else camera,
            camera=camera,
            to_fixed=self.to_fixed @ matrix,
            target_frame=self.target_frame or frame_id,
            to_target=matrix if self.to_target is None else self.to_target @ matrix,
            workspace=box and box._replace(to_box=box.to_box @ matrix),
            may_be_link=False,
        )
