"""A node that plays a bag's inputs and TF with its clock, once the recognition node is active."""

from collections.abc import Iterator
from pathlib import Path
from time import monotonic
from typing import Any

from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from dcc_perception.inputs import bags
from dcc_perception.inputs.bag_messages import typestore
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.ros.launch_inputs import live_name
from dcc_perception.ros.parameters import declare, declare_settings
from dcc_perception.ros.transport import STATIC_TF, message_class, wall_clock
from dcc_perception.segmentation.instances import MAX_OBJECTS
from dcc_perception.stream.bag_inputs import choose_inputs, input_topics

_ANSWER_SECONDS = 0.5
# RViz and recorders must find the node too, or they miss the first results.
_DISCOVERY_SECONDS = 3.0
_TRANSFORMS = "tf2_msgs/msg/TFMessage"


class BagPlayer(Node):
    def __init__(self) -> None:
        super().__init__("bag_player")
        self._bag = bags.Bag(Path(declare(self, "bag", "", "The bag to play.")).expanduser())
        for warning in self._bag.warnings:
            self.get_logger().warning(warning)
        settings = choose_inputs(self._bag, declare_settings(self), launch=True)
        self._triggers = settings.triggers
        moving, self._static = self._bag.tf_topics(settings.sources)
        self._outputs: dict[str, tuple[Any, str]] = {}
        # One robot's TF goes where RViz listens too. Several robots' frames may share names.
        shared = len({topic.rpartition("/")[0] for topic in moving + self._static} - {""}) < 2
        for topic in input_topics(self._bag, settings):
            # Not the bag's own type: old ROS 1 bags have tf/tfMessage, with the same fields.
            if topic in self._static:
                self._advertise(topic, bags.STATIC_TF if shared else topic, _TRANSFORMS, STATIC_TF)
            elif topic in moving:
                self._advertise(topic, bags.TF if shared else topic, _TRANSFORMS, MAX_OBJECTS)
            else:
                self._advertise(topic, live_name(self._bag, topic), self._bag.types[topic], MAX_OBJECTS)
        self._clock_output = self.create_publisher(Clock, "/clock", 10)
        self._state = self.create_client(GetState, "dcc/get_state")
        self._steps = self._play()
        self._timer = self.create_timer(0.005, self._step, clock=wall_clock())

    def _advertise(self, topic: str, name: str, kind: str, qos: Any) -> None:
        if message := message_class(kind.replace("/msg/", "/")):
            self._outputs[topic] = self.create_publisher(message, name, qos), kind
        else:
            self.get_logger().warning(f"not playing {topic}: {kind} is not installed")

    def _step(self) -> None:
        if not next(self._steps, False):
            self.get_logger().info("the bag has ended")
            self._timer.cancel()

    def _play(self) -> Iterator[bool]:
        """Yields whenever it has to wait."""
        for record in reversed(list(self._bag.read(self._static))):
            self._publish(record)
        yield from self._until_heard()
        self.get_logger().info(f"playing {', '.join(self._outputs)}")
        offset = None
        for record in self._bag.read(self._outputs):
            offset = record.time - _wall_time() if offset is None else offset
            while True:
                now = min(_wall_time() + offset, record.time)
                self._clock_output.publish(Clock(clock=Time(nanoseconds=now).to_msg()))
                if now == record.time:
                    break
                yield True
            self._publish(record)
            if _wall_time() + offset > record.time + SECOND // 10:
                yield True

    def _until_heard(self) -> Iterator[bool]:
        while True:
            yield from _pause(0.2)
            if self._state.service_is_ready():
                answer = self._state.call_async(GetState.Request())
                yield from _pause(_ANSWER_SECONDS)
                active = answer.done() and answer.result().current_state.id == State.PRIMARY_STATE_ACTIVE
                if active and all(
                    self._outputs[topic][0].get_subscription_count() for topic in self._triggers
                ):
                    yield from _pause(_DISCOVERY_SECONDS)
                    return

    def _publish(self, record: bags.Record) -> None:
        if record.message and record.topic in self._outputs:
            publisher, kind = self._outputs[record.topic]
            # Serialising again turns a ROS 1 message into a ROS 2 one.
            publisher.publish(bytes(typestore().serialize_cdr(record.message, kind)))


def _wall_time() -> int:
    return int(monotonic() * SECOND)


def _pause(seconds: float) -> Iterator[bool]:
    end = monotonic() + seconds
    while monotonic() < end:
        yield True
