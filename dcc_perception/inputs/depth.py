"""Turns a depth image and an instance mask into points."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcc_perception.arrays import Floats, Ints
from dcc_perception.errors import DccError

_PIXELS = {
    "mono8": "u1",
    "8UC1": "u1",
    "mono16": "u2",
    "16UC1": "u2",
    "16SC1": "i2",
    "32SC1": "i4",
    "32FC1": "f4",
}
# REP 118: integer depth is millimetres, and float depth is metres.
_METRES = {"16UC1": 0.001, "mono16": 0.001, "32FC1": 1.0}


def decode_image(message: Any) -> NDArray[Any]:
    """A one-channel sensor_msgs/Image as `[height, width]`."""
    if message.encoding not in _PIXELS:
        raise DccError(f"image encoding {message.encoding!r} is not one of {', '.join(_PIXELS)}")
    dtype = np.dtype(_PIXELS[message.encoding]).newbyteorder(">" if message.is_bigendian else "<")
    packed = message.width * dtype.itemsize
    step = packed if len(message.data) == packed * message.height else max(message.step, packed)
    if len(message.data) < step * message.height or not packed * message.height:
        raise DccError(f"the image has {len(message.data)} bytes, but its size needs {step * message.height}")
    return np.ndarray((message.height, message.width), dtype, message.data, 0, (step, dtype.itemsize))


def masked_points(depth_image: Any, camera_info: Any, mask_image: Any) -> tuple[Floats, Ints]:
    """The points under a non-zero mask, in metres in the optical frame, and their instance ids."""
    if depth_image.encoding not in _METRES:
        raise DccError(f"depth encoding {depth_image.encoding!r} is not 16UC1 or 32FC1")
    depth, mask = decode_image(depth_image), decode_image(mask_image)
    sizes = {"depth": depth.shape, "mask": mask.shape, "camera_info": (camera_info.height, camera_info.width)}
    if len(set(sizes.values())) > 1:
        listed = ", ".join(f"{name} {width}x{height}" for name, (height, width) in sizes.items())
        raise DccError(f"sizes differ ({listed}); use the depth that is aligned to the colour image")
    # P describes the rectified image, and K the raw one. Some simulators fill in K alone.
    matrix = np.reshape(camera_info.p if camera_info.p[0] else camera_info.k, (3, -1))
    (fx, _, cx), (_, fy, cy) = matrix[:2, :3]
    if not (fx > 0 and fy > 0):
        raise DccError("camera_info has no focal length; calibrate the camera")
    rows, columns = np.nonzero((mask > 0) & (depth > 0) & np.isfinite(depth))
    x, y = (columns - cx) / fx, (rows - cy) / fy
    z = depth[rows, columns] * _METRES[depth_image.encoding]
    return np.stack([x * z, y * z, z], axis=1).astype(np.float32), mask[rows, columns].astype(np.uint32)
