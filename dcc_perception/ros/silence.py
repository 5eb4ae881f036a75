"""Works out why nothing arrives on a topic."""

from typing import Any

from rclpy.qos import ReliabilityPolicy

from dcc_perception.ros.dds import has_large_udp_buffers

_LISTED = 12


def explain_silence(node: Any, kind: Any, topic: str, reliability: str) -> str | None:
    """None when the publisher may simply have nothing to say yet. `topic` is the resolved name."""

    def has_the_type(publisher: Any) -> bool:
        return bool(publisher.topic_type.endswith(f"/{kind.__name__}"))

    def could_be_meant(name: str) -> bool:
        publishers = node.get_publishers_info_by_topic(name)
        return any(
            has_the_type(each) and each.node_name not in (node.get_name(), "dcc") for each in publishers
        )

    publishers = node.get_publishers_info_by_topic(topic)
    if not publishers:
        others = [name for name, _ in node.get_topic_names_and_types() if could_be_meant(name)]
        choices = ", ".join(others[:_LISTED]) or "none"
        return f"nothing publishes {topic} yet; the {kind.__name__} topics here are: {choices}"
    if not any(map(has_the_type, publishers)):
        return f"{topic} carries {publishers[0].topic_type}, not {kind.__name__}; choose another topic"
    if all(each.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for each in publishers):
        if reliability == "reliable":
            return f"{topic} is published best-effort, which reliability:=reliable cannot hear"
        if not has_large_udp_buffers():
            cure = "publish them reliably, or run `sudo sysctl net.core.rmem_max=33554432` and launch again"
            return f"nothing has arrived on {topic}; if its best-effort messages are large, {cure}"
    return None
