"""What a driver would publish: for the demo, and for measuring the node."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats
from dcc_perception.geometry.poses import quaternion_of
from dcc_perception.inputs.message_types import Make, Message
from dcc_perception.outputs.geometry import xyz_of


def image_of(make: Make, header: Message, pixels: NDArray[Any]) -> Message:
    """Depth of 16 bits, RGB or a mask."""
    encoding = "rgb8" if pixels.ndim == 3 else {1: "mono8", 2: "16UC1", 4: "32SC1"}[pixels.itemsize]
    size = {"height": pixels.shape[0], "width": pixels.shape[1], "step": pixels[0].nbytes}
    data = pixels.ravel().view(np.uint8)
    return make("sensor_msgs/Image", header=header, encoding=encoding, data=data, **size)


def camera_info_of(make: Make, header: Message, intrinsics: Floats, shape: tuple[int, ...]) -> Message:
    return make(
        "sensor_msgs/CameraInfo", header=header, height=shape[0], width=shape[1], k=intrinsics.ravel()
    )


def link_of(make: Make, header: Message, child: str, pose: Floats) -> Message:
    """`pose` leads from the child into the header's frame."""
    rotation = make("geometry_msgs/Quaternion", **dict(zip("xyzw", quaternion_of(pose[:3, :3]), strict=True)))
    translation = xyz_of(make, "Vector3", pose[:3, 3].tolist())
    transform = make("geometry_msgs/Transform", translation=translation, rotation=rotation)
    return make("geometry_msgs/TransformStamped", header=header, child_frame_id=child, transform=transform)
