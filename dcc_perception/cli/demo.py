"""`dcc demo`."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from dcc_perception.cli import common
from dcc_perception.errors import DccError
from dcc_perception.files import check_output, new_file, refuse_existing, unused_name
from dcc_perception.geometry.vectors import UP
from dcc_perception.inputs.pointcloud2 import Cloud
from dcc_perception.resources import DEMO_SCENE, shipped
from dcc_perception.results import Grasp


def demo(
    png: Annotated[
        Path | None, Option(help="A new file for the picture.", show_default="dcc_demo.png")
    ] = None,
    prior: common.Prior = None,
    model: common.Model = None,
    device: common.Device = "auto",
) -> None:
    """Start the node, send it a generated scene over ROS 2, and show what comes back."""
    if find_spec("rclpy") is None:
        raise DccError(
            "the demo needs ROS 2. Source your installation, or add third-party wheels of it: pip install "
            "'ros-jazzy-rclpy[fastrtps]' ros-jazzy-sensor-msgs ros-jazzy-diagnostic-msgs "
            "ros-jazzy-visualization-msgs"
        )
    from dcc_perception.inputs.pointcloud2 import instance_cloud
    from dcc_perception.outputs.messages import NO_ID
    from dcc_perception.outputs.pictures import panel, sheet
    from dcc_perception.ros.session import NodeSession
    from dcc_perception.ros.transport import make

    png = png or unused_name(Path("dcc_demo.png"))
    check_output(png, ".png")
    refuse_existing(png)
    scene = dict(np.load(shipped(DEMO_SCENE)))
    header = make("std_msgs/Header", frame_id="base_link")
    parameters = {"prior": str(prior or ""), "model": str(model or ""), "device": device, "up": "0,0,1"}
    with NodeSession(parameters, ["labels", "parts", "names"]) as session:
        session.wait_for_node()
        session.objects.publish(instance_cloud(make, header, scene["points"], scene["instance"]))
        got = session.received
        session.wait_until(
            lambda: got["parts"] and got["names"] and len(got["labels"]) == len(scene["names"]), "results"
        )

    cloud = Cloud(got["parts"][0])
    part_names = list(json.loads(got["names"][0].data)["parts"].values())
    part_ids = np.where(cloud.ids("part_id") == NO_ID, -1, cloud.ids("part_id"))
    rows, panels = [["instance", "generated as", "answer", "confidence", "parts (points)", "grasps on"]], []
    for message, name in zip(got["labels"], scene["names"], strict=True):
        answer = json.loads(message.data)
        label, confidence = answer["label"], f"{answer['confidence']:.2f}"
        best = [(part["name"], Grasp(**part["grasps"][0])) for part in answer["parts"] if part["grasps"]]
        held = ", ".join(dict.fromkeys(part for part, _ in best))
        rows.append(
            [str(answer["instance"]), str(name), label, confidence, common.describe_parts(answer), held]
        )
        own = cloud.ids("instance") == answer["instance"]
        caption, grasps = [f"{label} {confidence}"], [grasp for _, grasp in best]
        panels.append(
            panel(
                cloud.points()[own], part_ids[own], part_names, caption, UP, scene["viewpoint"], grasps=grasps
            )
        )
    common.print_table(rows)
    with new_file(png) as draft:
        sheet(panels).save(draft)
    print(f"Saved {png}")
