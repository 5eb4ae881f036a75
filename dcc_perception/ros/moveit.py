"""`~/collision_objects` and `~/find_objects`, where MoveIt's messages are installed."""

from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any, NamedTuple

from rclpy.action import ActionServer, CancelResponse

from dcc_perception.grasping.gripper import load_gripper
from dcc_perception.grasping.mount import Mount
from dcc_perception.inputs.transforms import SECOND
from dcc_perception.outputs.moveit import collision_object, graspable_object, support_surface
from dcc_perception.outputs.planning_scene import Operation, PlanningScene, Solid
from dcc_perception.outputs.supports import Supports
from dcc_perception.ros.transport import make, message_class, wall_clock
from dcc_perception.scene import Scene
from dcc_perception.stream.live_tracks import SILENT_SECONDS, live_tracks
from dcc_perception.stream.settings import Settings

PATIENCE_SECONDS = 10.0  # for a frame
_TICK_SECONDS, _SUPPORT_SECONDS = 0.1, 0.5
_A_TICK = 8  # changes; MoveIt's queue holds ten
_ANOTHER_CLOCK = 5.0  # seconds between a stamp and the node's time, beyond which the two cannot be compared
_NEEDS_TRACKS = "MoveIt's objects are tracks; set tracking:=true"


class _Request(NamedTuple):
    goal: Any
    time: float  # on the clock of the arrivals
    stamp: int

    def precedes(self, scene: Scene) -> bool:
        waited = scene.opened - self.time
        age = (self.stamp - scene.stamp) / SECOND + waited
        return waited > 0 and (scene.stamp > self.stamp or age > _ANOTHER_CLOCK)


class MoveItBridge:
    """It works on the executor's thread, from each camera's `newest` scene, and only if somebody listens."""

    def __init__(self, node: Any, newest: Mapping[str, Scene], warn: Callable[[str], None]) -> None:
        self._node, self._newest, self._warn = node, newest, warn
        self._mount: Mount | None = None
        self._tracking = True
        self._planning_scene, self._supports = PlanningScene(), Supports()
        self._slabs: list[Solid] = []
        self._searched: dict[str, float] = {}  # when each camera's frame arrived that supports were found in
        self._listeners, self._requests = 0, list[_Request]()
        self._answers: dict[bytes, Any] = {}  # by goal
        kind = message_class("moveit_msgs/CollisionObject")
        self._publisher = node.create_publisher(kind, "~/collision_objects", 100)
        attached = message_class("moveit_msgs/AttachedCollisionObject")
        node.create_subscription(attached, "attached_collision_object", self._on_attached, 100)
        self._action = message_class("grasping_msgs/FindGraspableObjects", "action")
        self._server = self._action and ActionServer(
            node,
            self._action,
            "~/find_objects",
            self._conclude,
            handle_accepted_callback=self._on_goal,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            result_timeout=60,
        )
        node.create_timer(_TICK_SECONDS, self._tick, clock=wall_clock())

    def configure(self, settings: Settings) -> None:
        # A preset's travel spans its own opening, and the user's spans theirs.
        width = settings.gripper_width if settings.gripper_travel else 0
        gripper, self._tracking = load_gripper(settings.gripper, width or None), settings.tracking
        given = settings.gripper_joints, settings.gripper_travel, settings.gripper_tcp
        self._mount = Mount.of(settings.gripper, gripper, *given)

    def forget(self) -> None:
        self._supports.known, self._slabs, self._mount = [], [], None

    def destroy(self) -> None:
        if self._server:
            self._server.destroy()

    def _on_attached(self, message: Any) -> None:
        is_detached = message.object.operation == bytes([Operation.REMOVE])
        change = self._planning_scene.detach if is_detached else self._planning_scene.attach
        change(message.object.id, message.link_name)

    def _on_goal(self, goal: Any) -> None:
        self._requests.append(_Request(goal, monotonic(), self._node.get_clock().now().nanoseconds))

    def _tick(self) -> None:
        now, scenes, listeners = monotonic(), dict(self._newest), self._publisher.get_subscription_count()
        if listeners > self._listeners:
            self._planning_scene.repeat()
        self._listeners = listeners
        if listeners and not self._tracking:
            self._warn(_NEEDS_TRACKS)
        elif listeners:
            self._find_supports(scenes, _SUPPORT_SECONDS)
            solids = [*self._slabs, *(Solid.of_track(*each) for each in live_tracks(scenes, now))]
            for change in self._planning_scene.changes(solids, _A_TICK):
                self._publisher.publish(collision_object(make, *change))
        self._requests = [request for request in self._requests if not self._settle(request, scenes, now)]

    def _find_supports(self, scenes: Mapping[str, Scene], period: float) -> None:
        for topic, scene in scenes.items():
            if scene.latest > self._searched.get(topic, 0) + period:
                self._searched[topic] = scene.latest
                try:
                    self._supports.see(scene)
                except Exception as error:  # One frame must never take the node down.
                    self._warn(f"found no supports on {topic}, after {type(error).__name__}: {error}")
                self._slabs = [Solid.of_support(each, scenes[each.topic]) for each in self._supports.known]

    def _settle(self, request: _Request, scenes: Mapping[str, Scene], now: float) -> bool:
        """Whether it is over. Every camera that is running must have had a new frame."""
        running = [scene for scene in scenes.values() if now - scene.latest < SILENT_SECONDS]
        if not (self._tracking and self._mount):
            self._warn(f"find_objects: {_NEEDS_TRACKS if self._mount else 'the node is not configured'}")
        elif running and all(map(request.precedes, running)):
            self._answers[bytes(request.goal.goal_id.uuid)] = self._result(request.goal.request, scenes, now)
        elif now - request.time > PATIENCE_SECONDS:
            self._warn(f"find_objects: no new frame was answered within {PATIENCE_SECONDS:g} s")
        elif not request.goal.is_cancel_requested:
            return False
        request.goal.execute()
        return True

    def _result(self, asked: Any, scenes: Mapping[str, Scene], now: float) -> Any:
        self._find_supports(scenes, 0)
        mount = self._mount if asked.plan_grasps else None
        seen = [(track, scene) for track, scene in live_tracks(scenes, now) if track.is_visible]
        objects = [graspable_object(make, track, scene, self._slabs, mount) for track, scene in seen]
        objects.sort(key=lambda each: -each.grasps[0].grasp_quality if each.grasps else 0)
        surfaces = [support_surface(make, slab) for slab in self._slabs]
        return self._action.Result(objects=objects, support_surfaces=surfaces)

    def _conclude(self, goal: Any) -> Any:
        result = self._answers.pop(bytes(goal.goal_id.uuid), None)
        (goal.canceled if goal.is_cancel_requested else goal.abort if result is None else goal.succeed)()
        return result or self._action.Result()
