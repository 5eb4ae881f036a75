"""Where a capture stands in the world, as far as TF, an IMU and the settings tell."""

from dataclasses import dataclass, field

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.segmentation.segments import Workspace


@dataclass(frozen=True, eq=False)
class Placement:
    """Vectors are in the capture's frame, and matrices take points out of it. None is not known."""

    up: Floats | None = None
    viewpoint: Floats | None = None
    camera: Floats | None = None  # the best guess at the viewpoint, for segmenting, which needs one
    fixed_frame: str = ""  # the stillest frame that is known; captures that share it share tracks
    to_fixed: Floats = field(default_factory=lambda: np.eye(4))
    target_frame: str = ""  # the frame of the results, if it is not the capture's
    to_target: Floats | None = None
    workspace: Workspace | None = None
    trusts_optical_axes: bool = False  # whether any of this relies on the frame's z looking forward
    problems: tuple[str, ...] = ()
    refusal: str = ""  # why the capture cannot be answered at all
    may_improve: bool = False  # a transform that it lacks could still arrive
