"""Where a capture stands in the world, as far as TF, an IMU and the settings tell."""

from dataclasses import dataclass, field, replace

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.segmentation.segments import Workspace


@dataclass(frozen=True, eq=False)
class Placement:
    """Vectors are in the capture's frame, and matrices take points out of it. None is not known."""

    up: Floats | None = None
    up_is_a_guess: bool = False  # it only calls the camera level
    lack_of_gravity: str = ""  # why there is no `up`, though one was wanted
    viewpoint: Floats | None = None
    camera: Floats | None = None  # the best guess at the viewpoint, for segmenting, which needs one
    fixed_frame: str = ""  # the stillest frame that is known; captures that share it share tracks
    to_fixed: Floats = field(default_factory=lambda: np.eye(4))
    target_frame: str = ""  # the frame of the results, if it is not the capture's
    to_target: Floats | None = None
    lost_target: str = ""  # the frame that the results should be in, if TF lacks it
    workspace: Workspace | None = None
    trusts_optical_axes: bool = False  # whether any of this relies on the frame's z looking forward
    may_be_link: bool = False  # whether it relies on a frame whose name does not say which way it looks
    problems: tuple[str, ...] = ()
    refusal: str = ""  # why the capture cannot be answered at all
    may_improve: bool = False  # a transform that it lacks could still arrive

    @property
    def warnings(self) -> tuple[str, ...]:
        lack = self.lack_of_gravity and f"answering without gravity: {self.lack_of_gravity}"
        return (*self.problems, lack) if lack else self.problems

    def turned(self, turn: Floats, frame_id: str) -> "Placement":
        """For a capture whose points need this `[3, 3]` turn to lie in the frame that it names."""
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
