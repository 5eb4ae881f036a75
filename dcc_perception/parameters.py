"""Perception's parameters, which the node and the commands take too. Values may arrive as any type."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from dcc_perception.errors import DccError, suggestion
from dcc_perception.results import DEFAULT_MIN_CONFIDENCE, DEFAULT_MIN_GRASP_CHANCE

NONE = "none"
_Self = TypeVar("_Self", bound="Parameters")
_TRUTH = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False)


def parameter(
    default: Any, description: str, limits: tuple[float, float] | None = None, *, live: bool = False
) -> Any:
    return field(default=default, metadata={"description": description, "limits": limits, "live": live})


class WorkspaceBox(NamedTuple):
    frame: str  # may be empty
    low: list[float]
    high: list[float]


@dataclass(frozen=True)
class Parameters:
    workspace: tuple[str, ...] = parameter(
        (), "Leave out what lies beyond this box: FRAME,XMIN,YMIN,ZMIN,XMAX,YMAX,ZMAX, in metres."
    )
    tracking: bool = parameter(True, "Follow objects from frame to frame, and add up their evidence.")
    gripper: str = parameter("", "robotiq_2f85, franka_hand or a file of measures. Empty is a slim one.")
    gripper_width: float = parameter(0.0, "Metres between the open fingers. 0 is the gripper's own.", (0, 1))
    min_grasp_chance: float = parameter(
        DEFAULT_MIN_GRASP_CHANCE, "A grasp that is less likely to hold is not offered.", (0, 1)
    )
    appearance: bool = parameter(
        False, "Add an image model's evidence, from the colour image or the cloud's."
    )
    appearance_model: str = parameter("", "The image model's folder or hub name. Empty is SigLIP base.")
    model: str = parameter("", "Weights file. Empty is the shipped one.")
    prior: str = parameter("", "Part prior file. Empty is the shipped one.", live=True)
    classes: tuple[str, ...] = parameter(
        (), "Classes to report; others are unknown. Empty is all.", live=True
    )
    min_confidence: float = parameter(
        DEFAULT_MIN_CONFIDENCE, "An object whose best class is less likely is unknown.", (0, 1), live=True
    )
    unknown_affordances: bool = parameter(
        False, "Give the parts of an unknown object affordances and grasps."
    )
    device: str = parameter("auto", "auto, cpu, cuda, or a GPU's number.")
    threads: int = parameter(2, "CPU threads that the objects of one cloud share.", (1, 64))
    background_ids: tuple[int, ...] = parameter((0,), "Ids that are no object; or none.")

    @cached_property
    def workspace_box(self) -> WorkspaceBox | None:
        words = " ".join(self.workspace).split()
        if not words:
            return None
        try:
            numbers = [float(word) for word in words[-6:]]
        except ValueError:
            numbers = []
        low, high = numbers[:3], numbers[3:]
        if len(words) > 7 or len(numbers) < 6 or not all(a < b for a, b in zip(low, high, strict=True)):
            raise DccError(
                "workspace is a frame, its box's least x, y and z, then its greatest, such as "
                f"base_link,0.2,-0.5,0,1,0.5,0.6; not {','.join(words)}"
            )
        return WorkspaceBox(words[0] if len(words) == 7 else "", low, high)

    def updated(self: _Self, values: Mapping[str, Any]) -> _Self:
        known = {entry.name: entry for entry in fields(self)}
        changes: dict[str, Any] = {}
        for name, value in values.items():
            if name not in known:
                raise DccError(f"there is no parameter {name!r}; {suggestion(name, known)}")
            try:
                convert = _CONVERTERS[known[name].type]
                changes[name] = tuple(as_list(value)) if name == "workspace" else convert(value)
            except (KeyError, OverflowError, TypeError, ValueError):
                raise DccError(f"{name} cannot be {value!r}. {known[name].metadata['description']}") from None
            limits = known[name].metadata["limits"]
            if limits and not limits[0] <= changes[name] <= limits[1]:
                raise DccError(f"{name} must be from {limits[0]:g} to {limits[1]:g}, not {value}")
        return replace(self, **changes)

    @property
    def of_recognizer(self) -> dict[str, Any]:
        names = "model", "prior", "device", "min_confidence", "threads", "unknown_affordances"
        appearance = self.appearance and (self.appearance_model or True)
        return {name: getattr(self, name) for name in names} | {"appearance": appearance}

    def __post_init__(self) -> None:
        _ = self.workspace_box


def as_list(value: Any) -> list[str]:
    """A list, or text such as `a,b` or `[a, b]`."""
    if value is None:
        return []
    items = re.split("[,;]", str(value).strip("[]() ")) if isinstance(value, str | int | float) else value
    return [text for item in items if (text := str(item).strip("'\" ")) not in ("", NONE)]


def as_bool(value: Any) -> bool:
    return _TRUTH[str(value).strip().lower()]


def _numbers(value: Any) -> list[float]:
    return [float(word) for item in as_list(value) for word in item.split()]


def _whole(value: Any) -> int:
    if not float(value).is_integer():
        raise ValueError
    return int(float(value))


_CONVERTERS: dict[Any, Any] = {
    str: lambda value: "" if value is None else str(value).strip(),
    int: _whole,
    float: float,
    bool: as_bool,
    tuple[str, ...]: lambda value: tuple(dict.fromkeys(as_list(value))),
    tuple[int, ...]: lambda value: tuple(map(_whole, _numbers(value))),
    tuple[float, ...]: lambda value: tuple(_numbers(value)),
}
