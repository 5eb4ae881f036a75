"""The executables. Each starts here, so that a signal is handled before the slow imports."""

import gc
import os
import signal
import sys
from importlib import import_module
from threading import Event
from typing import NoReturn

from dcc_perception.errors import DccError
from dcc_perception.ros.dds import profile_variables

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run(module: str, node_class: str) -> NoReturn:
    for number in _SIGNALS:
        signal.signal(number, lambda *_: os._exit(0))
    # Collecting garbage during the imports only slows the start.
    gc.disable()
    # numpy's thread pool would take every core of the robot, for matrices too small to gain.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        import rclpy
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.signals import SignalHandlerOptions

        build = getattr(import_module(f"dcc_perception.ros.{module}"), node_class)
    except ModuleNotFoundError as error:
        cure = f"run `{sys.executable} -m pip install -r requirements.txt`"
        if error.name == "rclpy" or str(error.name).endswith("_msgs"):
            cure = "source ROS 2, and run rosdep"
        sys.exit(f"{sys.executable} cannot import {error.name}: {cure}. docs/install.md has the steps.")

    os.environ.update(profile_variables(os.environ))
    # From here on the exit must be orderly, or Fast DDS leaves its shared memory behind.
    stopping, status, node = Event(), 0, None
    for number in _SIGNALS:
        signal.signal(number, lambda *_: stopping.set())
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = build()
        # A full collection would walk all of the libraries' objects, and stall a frame.
        gc.freeze()
        gc.enable()
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        while not stopping.is_set():
            executor.spin_once(timeout_sec=0.1)
    except DccError as error:
        rclpy.logging.get_logger("dcc_perception").fatal(str(error))
        status = 1
    if node:
        node.destroy_node()
    rclpy.try_shutdown()
    # Launch may send a second SIGINT while Python is shutting down.
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    sys.exit(status)


def dcc_node() -> None:
    run("node", "DccNode")


def tabletop_segmenter() -> None:
    run("tabletop_segmenter", "TabletopSegmenter")


def mask_adapter() -> None:
    run("mask_adapter", "MaskAdapter")


def bag_player() -> None:
    run("bag_player", "BagPlayer")


def demo_camera() -> None:
    run("demo_camera", "DemoCamera")
