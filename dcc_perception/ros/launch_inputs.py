"""What the launch plan needs to know from the user's parameter file and bag."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import yaml

from dcc_perception.errors import DccError
from dcc_perception.inputs.bags import Bag
from dcc_perception.inputs.pairing import is_compressed

DEMO_INPUTS = {
    "depth_topic": "demo/depth/image",
    "camera_info_topic": "demo/depth/camera_info",
    "image_topic": "demo/color/image",
    "segment": "true",
}
_MISTAKEN_NAMES = ("dcc_node", "dcc_perception")


def node_parameters(path: Path, namespace: str) -> dict[str, Any]:
    """What a parameter file gives the node `dcc` in that namespace."""
    try:
        sections = list(_sections(yaml.safe_load(path.read_bytes()), ""))
    except OSError as error:
        raise DccError(f"params_file {path}: {error.strerror}") from error
    except yaml.YAMLError as error:
        raise DccError(f"params_file {path} is not YAML: {' '.join(str(error).split())}") from error
    node = f"{namespace.rstrip('/')}/dcc"
    own = [values for name, values in sections if fnmatchcase(node, name.replace("/**/", "*/"))]
    if not own and (not sections or any(name.endswith(_MISTAKEN_NAMES) for name, _ in sections)):
        raise DccError(f"params_file {path}: put the parameters under `{node}:` and `ros__parameters:`")
    return {key: value for values in own for key, value in values.items()}


def _sections(tree: Any, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in tree.items() if isinstance(tree, dict) else ():
        if key == "ros__parameters":
            yield name, value if isinstance(value, dict) else {}
        else:
            yield from _sections(value, f"{name}/{str(key).strip('/')}")


def live_name(bag: Bag, topic: str) -> str:
    """Where to play a topic. The live node tells a compressed image from a raw one by its topic's name."""
    compressed = bag.types[topic] == "sensor_msgs/msg/CompressedImage"
    if "Image" not in bag.types[topic] or compressed == is_compressed(topic):
        return topic
    return f"{topic}/{'compressed' if compressed else 'raw'}"
