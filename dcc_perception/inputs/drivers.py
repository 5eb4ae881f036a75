"""What camera drivers call their topics."""

from collections.abc import Mapping

from dcc_perception.errors import DccError
from dcc_perception.inputs.pairing import CameraTopics, camera_info_beside, raw_topic

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
_USUAL_NAMESPACE = "/camera"
_REALSENSE, _ORBBEC = "align_depth.enable:=true", "depth_registration:=true"
# Each depth topic, best first, with the driver's option that aligns the colour with it.
_DEPTHS = {
    "aligned_depth_to_color/image_raw": "",  # realsense-ros
    "depth_to_rgb/image_raw": "",  # Azure Kinect
    "depth/depth_registered": "",  # zed-ros2-wrapper
    "depth_registered/image_rect": "",  # depth_image_proc
    "depth_registered/image_raw": "",  # OpenNI
    "depth/image_rect_raw": _REALSENSE,
    "depth/image_rect": "",
    "depth/image_raw": _ORBBEC,
    "stereo/image_raw": "stereo.i_align_depth:=true",  # depthai-ros
    "depth/image": "",
    "depth_image": "",  # Gazebo
}
_RECTIFIED_COLOURS = (
    "rgb/color/rect/image",
    "rgb/image_rect_color",
    "rgb/image_rect",
    "color/image_rect_raw",
)
_COLOURS = (*_RECTIFIED_COLOURS, "color/image_raw", "rgb/image_raw", "image_raw", "image")


def find_cameras(types: Mapping[str, str]) -> dict[str, CameraTopics]:
    """Each camera, by its namespace. `types` has each topic's message type, by its full name."""
    images = [topic for topic, kind in types.items() if kind in IMAGES]
    # The raw topic sorts first, and is written last. Lossy `compressed` is no way to carry depth.
    carried = {raw_topic(topic): topic for topic in sorted(images, reverse=True)}
    lossless = [topic for topic in sorted(images, reverse=True) if not topic.endswith("/compressed")]
    depths = carried | {raw_topic(topic): topic for topic in lossless}
    cameras: dict[str, CameraTopics] = {}
    for ending in _DEPTHS:
        for name, topic in depths.items():
            space = name.removesuffix(f"/{ending}")
            if space != name and space not in cameras and types.get(camera_info_beside(topic)) == CAMERA_INFO:
                colours = (carried[each] for colour in _COLOURS if (each := f"{space}/{colour}") in carried)
                cameras[space] = CameraTopics(topic, camera_info_beside(topic), colour=next(colours, ""))
    return cameras


def camera_under(namespace: str, cameras: dict[str, CameraTopics], *, or_only: bool = True) -> CameraTopics:
    """With `or_only`, `/camera` also stands for the only camera, whatever its driver calls it."""
    namespace = namespace.rstrip("/")
    own = (
        [namespace]
        if namespace in cameras
        else [each for each in cameras if each.startswith(f"{namespace}/")]
    )
    if or_only and namespace == _USUAL_NAMESPACE and len(cameras) == 1:
        own = list(cameras)
    if len(own) > 1:
        raise DccError(f"several cameras are under {namespace or '/'}; set camera to one of {', '.join(own)}")
    if not own:
        others = (
            f"set camera to one of {', '.join(cameras)}"
            if cameras
            else "start the driver, or set depth_topic"
        )
        raise DccError(f"no depth image with a CameraInfo beside it is under {namespace or '/'}; {others}")
    return cameras[own[0]]


def describe(camera: CameraTopics) -> str:
    colour = f"colour on {camera.colour}" if camera.colour else "no colour, so flat things will be missed"
    return f"found depth on {camera.depth}, CameraInfo on {camera.camera_info} and {colour}"


def how_to_align(depth_topic: str) -> str:
    name = raw_topic(depth_topic)
    option = next((option for ending, option in _DEPTHS.items() if name.endswith(f"/{ending}")), "")
    cure = "use the depth that is aligned to the colour image"
    if option in ("", _ORBBEC):  # Orbbec's name is many a driver's.
        return f"{cure}: {_ORBBEC} on an Orbbec, {_REALSENSE} on a RealSense"
    return f"{cure}: start the driver with {option}"
