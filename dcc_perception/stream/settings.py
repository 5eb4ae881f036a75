"""The node's parameters, which replay takes as options. Values may arrive as any type."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

from dcc_perception.errors import DccError
from dcc_perception.recognition.result import DEFAULT_MIN_CONFIDENCE

if TYPE_CHECKING:
    from dcc_perception.recognition.recognizer import Recognizer

NONE = "none"
RELIABILITIES = ("both", "reliable", "best_effort")
_TRUTH = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False)


def _setting(
    default: Any, description: str, limits: tuple[float, float] | None = None, *, live: bool = False
) -> Any:
    return field(default=default, metadata={"description": description, "limits": limits, "live": live})


@dataclass(frozen=True)
class Settings:
    topics: tuple[str, ...] = _setting(("objects",), "PointCloud2 topics to read.")
    model: str = _setting("", "Weights file. Empty is the shipped one.")
    prior: str = _setting("", "Part prior file. Empty is the shipped one.", live=True)
    classes: tuple[str, ...] = _setting((), "Classes to report; others are unknown. Empty is all.", live=True)
    min_confidence: float = _setting(
        DEFAULT_MIN_CONFIDENCE, "An object whose best class is less likely is unknown.", (0, 1), live=True
    )
    device: str = _setting("auto", "auto, cpu, cuda, or a GPU's number.")
    threads: int = _setting(2, "CPU threads that the objects of one cloud share.", (1, 64))
    scale: float = _setting(1.0, "Metres per unit of the input: 0.001 for millimetres.", (1e-6, 1e3))
    instance_field: str = _setting(
        "auto", "Field that splits a cloud. auto is instance, else label; or none."
    )
    background_ids: tuple[int, ...] = _setting((0,), "Ids that are no object; or none.")
    upright_frame: str = _setting("base_link", "TF frame whose z points up; none answers without gravity.")
    imu_topic: str = _setting("", "Take gravity from this Imu topic instead of TF.")
    up: tuple[float, ...] = _setting((), "Take this x, y, z in the cloud's frame as up instead of TF.")
    sensor_frame: str = _setting("", "TF frame at the camera. Empty is the cloud's own, if optical.")
    tf_timeout: float = _setting(0.2, "Seconds that a frame may wait for its transform.", (0, 5))
    frame_gap: float = _setting(0.05, "Seconds of silence that end a burst of objects.", (0, 1))
    max_latency: float = _setting(0.5, "Seconds that a frame may queue behind newer ones.", (0.01, 600))
    reliability: str = _setting("both", "Subscribe as both, reliable or best_effort.")
    autostart: bool = _setting(True, "Configure and activate at start-up.")

    @property
    def has_upright_frame(self) -> bool:
        return self.upright_frame.lower() not in ("", NONE)

    def updated(self, values: Mapping[str, Any]) -> "Settings":
        known = {entry.name: entry for entry in fields(self)}
        changes = {}
        for name, value in values.items():
            try:
                changes[name] = _CONVERTERS[known[name].type](value)
            except (KeyError, OverflowError, TypeError, ValueError):
                raise DccError(f"{name} cannot be {value!r}. {known[name].metadata['description']}") from None
            limits = known[name].metadata["limits"]
            if limits and not limits[0] <= changes[name] <= limits[1]:
                raise DccError(f"{name} must be from {limits[0]:g} to {limits[1]:g}, not {value}")
        return replace(self, **changes)

    def recognizer(self) -> "Recognizer":
        from dcc_perception.recognition.recognizer import Recognizer

        return Recognizer(
            self.model, self.prior, self.device, min_confidence=self.min_confidence, threads=self.threads
        )

    def __post_init__(self) -> None:
        if self.up and (len(self.up) != 3 or not 1e-5 < sum(map(abs, self.up)) < 1e12):
            raise DccError(f"up must be three numbers, not all zero, such as 0,-1,0; not {list(self.up)}")
        if self.up and self.imu_topic:
            raise DccError("gravity has one source: set up or imu_topic, not both")
        if self.reliability not in RELIABILITIES:
            raise DccError(f"reliability must be one of {', '.join(RELIABILITIES)}, not {self.reliability!r}")
        if not self.topics:
            raise DccError("topics is empty; name at least one")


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
