"""The recognition node: a lifecycle shell round the pipeline."""

import gc
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import SetParametersResult
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from dcc_perception.errors import DccError
from dcc_perception.inputs.drivers import describe
from dcc_perception.inputs.pairing import CameraTopics
from dcc_perception.recognition.prior import PartPrior, load_prior
from dcc_perception.recognizer import resolve_classes
from dcc_perception.ros import parameters
from dcc_perception.ros.camera_finder import CameraFinder
from dcc_perception.ros.inputs import PoseInputs, resolve, subscribe_to_sensors
from dcc_perception.ros.log import Throttled
from dcc_perception.ros.moveit import MoveItBridge
from dcc_perception.ros.publishers import Publishers
from dcc_perception.ros.subscriber import Subscriber
from dcc_perception.ros.transport import message_class, wall_clock
from dcc_perception.ros.viewer import Viewer
from dcc_perception.stream.locator import Locator
from dcc_perception.stream.pipeline import Pipeline
from dcc_perception.stream.settings import Settings
from dcc_perception.stream.statistics import LOSSES, Statistics
from dcc_perception.stream.worker import Worker


class DccNode(LifecycleNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("dcc", **options)
        self._settings = parameters.declare_settings(self)
        self._log = Throttled(self.get_logger())
        self._statistics = Statistics()
        self._viewer = Viewer(self, self._log)
        self._viewer.open(self._settings.view_frame)
        self._results = Publishers(self, self._log, self._statistics, self._viewer)
        self._moveit: MoveItBridge | None = None
        if message_class("moveit_msgs/CollisionObject"):
            self._moveit = MoveItBridge(self, self._results.newest, self._log.warning)
        self._pipeline: Pipeline | None = None
        self._worker: Worker | None = None
        self._pose_inputs: PoseInputs | None = None
        self._finder: CameraFinder | None = None
        self._loader = ThreadPoolExecutor(1, "dcc prior")
        self._sensor_inputs: list[Subscriber] = []
        self._losses, self._refusal = 0, ""
        self._refuse_impossible_transitions()
        self.add_on_set_parameters_callback(self._on_parameters)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._offer_scene()
        self.create_timer(1.0, self._report, clock=wall_clock())
        if self._settings.autostart:
            for transition in (self.trigger_configure, self.trigger_activate):
                if transition() != TransitionCallbackReturn.SUCCESS:
                    raise DccError(self._refusal)

    def on_configure(self, _: Any) -> Any:
        return self._transition(self._load)

    def on_activate(self, _: Any) -> Any:
        return self._transition(self._listen)

    def on_deactivate(self, _: Any) -> Any:
        return self._transition(self._stop_listening)

    def on_cleanup(self, _: Any) -> Any:
        return self._transition(self._unload)

    on_shutdown = on_cleanup

    def destroy_node(self) -> None:
        self._stop_listening()
        self._loader.shutdown(cancel_futures=True)
        if self._moveit:
            self._moveit.destroy()
        super().destroy_node()

    def _offer_scene(self) -> None:
        if trigger := message_class("std_srvs/Trigger", "srv"):
            self.create_service(trigger, "~/scene", self._on_scene)

    def _on_scene(self, _: Any, response: Any) -> Any:
        try:
            if self._pipeline is None:
                raise DccError("the node is not configured")
            response.success, response.message = True, json.dumps(self._pipeline.scene(monotonic()))
        except DccError as error:
            response.success, response.message = False, str(error)
        return response

    def _refuse_impossible_transitions(self) -> None:
        """rclpy raises at one, such as `configure` while active, and that would end the process."""
        service = self._service_change_state
        change_state = service.callback

        def guarded(request: Any, response: Any) -> Any:
            try:
                return change_state(request, response)
            except RuntimeError:
                asked = request.transition.label or request.transition.id
                self._log.warning(
                    f"transition {asked} is not possible while {self._state_machine.current_state[1]}"
                )
                response.success = False
                return response

        service.callback = guarded

    def _transition(self, step: Callable[[], None]) -> Any:
        try:
            step()
        except Exception as error:  # rclpy would swallow it without a word.
            self._refusal = str(error) if isinstance(error, DccError) else f"{type(error).__name__}: {error}"
            if not self._settings.autostart or self.executor:
                self.get_logger().error(self._refusal)
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _load(self) -> None:
        self._viewer.open(self._settings.view_frame)
        self._viewer.say("loading the model...")
        self._settings.check_inputs()
        settings = self._settings.with_camera(None).with_full_names(partial(resolve, self))
        recognizer = settings.recognizer()
        recognizer.warm_up()
        pipeline = Pipeline(settings, recognizer, self._results, live=True)
        if settings.segment:
            pipeline.perception.load_segmenter()
        if not settings.camera:
            self._hear_poses(settings)
        if self._moveit:
            self._moveit.configure(settings)
        self._results.announce(recognizer.prior.names, recognizer.part_names, settings.min_confidence)
        self._pipeline, self._prior = pipeline, recognizer.prior
        classes = len(recognizer.prior.names)
        self.get_logger().info(f"{classes} classes on {recognizer.device}; gravity: {settings.gravity}")
        if not message_class("vision_msgs/LabelInfo"):
            self.get_logger().info("vision_msgs is not installed, so no detections are published")

    def _hear_poses(self, settings: Settings) -> None:
        if self._pose_inputs:
            self._pose_inputs.destroy()
        self._locator = Locator(settings)
        self._pose_inputs = PoseInputs(self, settings, self._locator)

    def _listen(self) -> None:
        if self._settings.camera:
            self._finder = CameraFinder(self, self._settings.camera, self._on_camera, self._log.warning)
        else:
            self._subscribe(self._settings)

    def _on_camera(self, found: CameraTopics) -> None:
        settings = self._settings.with_camera(found)
        self._unsubscribe()
        self._hear_poses(settings.with_full_names(partial(resolve, self)))
        self.get_logger().info(describe(settings.cameras[0]))
        self._subscribe(settings)

    def _subscribe(self, given: Settings) -> None:
        assert self._pipeline
        settings, warn = given.with_full_names(partial(resolve, self)), self._log.warning
        self._worker = Worker(settings, self._pipeline, self._locator, self._statistics, warn)
        self._sensor_inputs = subscribe_to_sensors(
            self, given, self._worker.receive, self._statistics.counts, warn
        )
        self.get_logger().info(f"listening on {', '.join(settings.sources)}")

    def _unsubscribe(self) -> None:
        while self._sensor_inputs:
            self._sensor_inputs.pop().destroy()
        if self._worker:
            self._worker.stop()
            self._worker = None
        self._results.troubles.clear()

    def _stop_listening(self) -> None:
        if self._finder:
            self._finder.destroy()
            self._finder = None
        self._unsubscribe()

    def _unload(self) -> None:
        self._stop_listening()
        self._loader.submit(int).result()  # waits for a prior that is still being read
        if self._pose_inputs:
            self._pose_inputs.destroy()
        self._pipeline = self._pose_inputs = None
        self._results.newest.clear()
        if self._moveit:
            self._moveit.forget()
        # The model is held in cycles, which would otherwise pile up over many clean-ups.
        # The executable froze the first one, along with the libraries' own objects.
        gc.unfreeze()
        gc.collect()
        gc.freeze()

    def _on_parameters(self, changed: list[Any]) -> Any:
        try:
            self._apply({item.name: item.value for item in changed if item.name in parameters.NAMES})
        except DccError as error:
            self.get_logger().warning(f"kept the old settings: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply(self, values: dict[str, Any]) -> None:
        settings = self._settings.updated(values)
        if self._pipeline and values:
            for name in values.keys() - parameters.LIVE:
                if getattr(settings, name) != getattr(self._settings, name):
                    raise DccError(f"{name} is read at configure; deactivate and clean up the node first")
            recognizer, prior = self._pipeline.recognizer, self._prior
            if "prior" in values:
                prior = load_prior(
                    Path(settings.prior).expanduser() if settings.prior else None, recognizer.part_names
                )
            resolve_classes(prior, settings.classes)
            # New words take the image model seconds, and no frame would be heard meanwhile.
            if recognizer.appearance.looks and prior is not recognizer.prior:
                self._loader.submit(self._adopt_in_time, self._pipeline, settings, prior)
            else:
                self._adopt(self._pipeline, settings, prior)
            self._prior = prior
        self._settings = settings

    def _adopt(self, pipeline: Pipeline, settings: Settings, prior: PartPrior) -> None:
        new = None if prior is pipeline.recognizer.prior else prior
        recognizer = pipeline.recognizer.changed(prior=new, min_confidence=settings.min_confidence)
        self._results.announce(recognizer.prior.names, recognizer.part_names, settings.min_confidence)
        pipeline.perception.configure(recognizer, settings.classes)
        self.get_logger().info(f"now answering with {len(settings.classes or prior.names)} classes")

    def _adopt_in_time(self, pipeline: Pipeline, settings: Settings, prior: PartPrior) -> None:
        try:
            self._adopt(pipeline, settings, prior)
        except Exception as error:  # Nobody waits for this thread's result.
            self.get_logger().error(f"kept the old prior: {error}")

    def _explain(self) -> None:
        if self._worker or self._finder:
            troubles = [self._finder.trouble] if self._finder else []
            troubles += [each.explanation for each in self._sensor_inputs]
            topics = self._settings.sources or [self._settings.camera]
            self._viewer.explain(topics, next(filter(None, troubles), ""))
        else:
            self._viewer.say("the node is inactive" if self._pipeline else "the node is not configured")

    def _report(self) -> None:
        if self._worker and self._worker.fatal:
            raise DccError(self._worker.fatal)
        self._explain()
        if self._pose_inputs:
            self._pose_inputs.find_namespaced_tf()
        counts = self._statistics.counts
        losses = sum(counts[name] for name in LOSSES)
        trouble = next(
            filter(None, [self._finder and self._finder.trouble, *self._results.troubles.values()]), ""
        )
        trouble = "losing messages" if losses > self._losses else trouble
        self._losses = losses
        if not self._diagnostics.get_subscription_count():
            return
        device = self._pipeline.recognizer.device if self._pipeline else ""
        values = {"device": device, "gravity": self._settings.gravity if self._pipeline else ""}
        values |= {name: str(count) for name, count in counts.items()} | self._statistics.timings(monotonic())
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if trouble else DiagnosticStatus.OK,
            name=f"{self.get_namespace().rstrip('/')}/{self.get_name()}: recognition",
            message=trouble or ("active" if self._worker else "inactive"),
            hardware_id=device,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(report)
