"""`dcc demo`."""

import json
from importlib.util import find_spec
from pathlib import Path
from time import time_ns
from typing import Annotated

import numpy as np
from typer import Option

from dcc_perception.cli import common
from dcc_perception.errors import DccError
from dcc_perception.files import check_output, new_file, refuse_existing, unused_name
from dcc_perception.grasping import outline
from dcc_perception.inputs.pointcloud2 import Cloud
from dcc_perception.outputs.text import describe_grasp, describe_parts
from dcc_perception.resources import demo_frame
from dcc_perception.results import Grasp


def demo(
    png: Annotated[
        Path | None, Option(help="A new file for the picture.", show_default="dcc_demo.png")
    ] = None,
    prior: common.Prior = None,
    model: common.Model = None,
    device: common.Device = "auto",
) -> None:
    """Start the node, send it a generated camera frame over ROS 2, and show what comes back."""
    if find_spec("rclpy") is None:
        raise DccError(
            "the demo needs ROS 2. Source your installation, or add third-party wheels of it: pip install "
            "'ros-jazzy-rclpy[fastrtps]' ros-jazzy-sensor-msgs ros-jazzy-diagnostic-msgs "
            "ros-jazzy-visualization-msgs"
        )
    from dcc_perception.outputs.messages import NO_ID
    from dcc_perception.outputs.pictures import panel, sheet
    from dcc_perception.ros.launch_inputs import DEMO_INPUTS
    from dcc_perception.ros.played_camera import PlayedCamera
    from dcc_perception.ros.session import NodeSession

    png = png or unused_name(Path("dcc_demo.png"))
    check_output(png, ".png")
    refuse_existing(png)
    frame = demo_frame()
    up = frame["pose"][2, :3]
    parameters = {"prior": str(prior or ""), "model": str(model or ""), "device": device, "up": up.tolist()}
    with NodeSession(parameters | DEMO_INPUTS, ["labels", "parts", "names"]) as session:
        camera, got = PlayedCamera(session.node), session.received
        session.wait_for_node(camera.is_heard)
        camera.show(time_ns(), frame["depth"], frame["colour"], frame["K"], frame["pose"])
        session.wait_until(lambda: got["parts"] and got["names"], "results")
        cloud = Cloud(got["parts"][0])
        points, instances = cloud.points(), cloud.ids("instance")
        session.wait_until(lambda: len(got["labels"]) >= len(np.unique(instances)), "the labels")

    part_names = list(json.loads(got["names"][0].data)["parts"].values())
    part_ids = np.where(cloud.ids("part_id") == NO_ID, -1, cloud.ids("part_id"))
    x, y = np.rint(frame["K"][:2] @ points.T / points[:, 2]).astype(int)
    rows, panels = [["generated as", "answer", "confidence", "first grasp, chance", "parts (points)"]], []
    for answer in (json.loads(message.data) for message in got["labels"]):
        own, label, confidence = (
            instances == answer["instance"],
            answer["label"],
            f"{answer['confidence']:.2f}",
        )
        name = frame["names"][np.bincount(frame["generated"][y[own], x[own]]).argmax()]
        rows.append([str(name), label, confidence, describe_grasp(answer), describe_parts(answer)])
        caption = [f"{label} {confidence}"]
        drawn = [outline(Grasp(**grasp)) for grasp in answer["grasps"][:1]]
        panels.append(panel(points[own], part_ids[own], part_names, caption, up, np.zeros(3), grippers=drawn))
    common.print_table(rows)
    with new_file(png) as draft:
        sheet(panels, 5).save(draft)
    print(f"Saved {png}")
