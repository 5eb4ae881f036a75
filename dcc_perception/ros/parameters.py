"""Declares the settings as ROS parameters."""

from dataclasses import fields
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.parameter import Parameter

from dcc_perception.errors import DccError
from dcc_perception.stream.settings import Settings

NAMES = tuple(entry.name for entry in fields(Settings))
LIVE = tuple(entry.name for entry in fields(Settings) if entry.metadata["live"])


def declare(
    node: Any, name: str, default: Any, description: str, limits: tuple[float, float] | None = None
) -> Any:
    """Any type is accepted: `device:=0` arrives as an integer, and `min_confidence:=1` too."""
    descriptor = ParameterDescriptor(description=description, dynamic_typing=True)
    if limits and isinstance(default, int):
        descriptor.integer_range = [IntegerRange(from_value=int(limits[0]), to_value=int(limits[1]))]
    elif limits:
        descriptor.floating_point_range = [
            FloatingPointRange(from_value=float(limits[0]), to_value=float(limits[1]))
        ]
    # ROS cannot give an empty list a type.
    value = (list(default) or "") if isinstance(default, tuple) else default
    try:
        return node.declare_parameter(name, value, descriptor).value
    except ParameterException as error:
        raise DccError(str(error)) from error


def declare_settings(node: Any, names: tuple[str, ...] = NAMES) -> Settings:
    values = {
        entry.name: declare(
            node, entry.name, entry.default, entry.metadata["description"], entry.metadata["limits"]
        )
        for entry in fields(Settings)
        if entry.name in names
    }
    settings = Settings().updated(values)
    # So that `ros2 param get` shows what each value was taken to mean.
    meant = {name: getattr(settings, name) for name in values}
    node.set_parameters(
        [Parameter(name, value=value) for name, value in meant.items() if not isinstance(value, tuple)]
    )
    return settings
