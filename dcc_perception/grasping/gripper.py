"""A parallel gripper's shape, in metres: z approaches, and the fingers close along y."""

from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path

import numpy as np

from dcc_perception.arrays import Floats
from dcc_perception.errors import DccError, suggestion
from dcc_perception.geometry.poses import matrix_of, moved
from dcc_perception.recognition.prior.fields import Field, identifier
from dcc_perception.results import Grasp

_LEAST, _MOST, _WIDEST, _MOST_BYTES = 0.002, 0.5, 1.0, 100_000
_MAY_BE_ZERO = ("tip", "palm_span")


@dataclass(frozen=True)
class Gripper:
    opening: float = 0.085
    finger_breadth: float = 0.02  # along x
    finger_thickness: float = 0.01  # along y
    finger_length: float = 0.05  # from the grasp's position back to the palm
    tip: float = 0.002  # how far the fingers reach past the position
    palm_breadth: float = 0.04
    palm_span: float = 0.0  # along y; it is never less than the open fingers' own
    palm_length: float = 0.05

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least, most = _LEAST * (name not in _MAY_BE_ZERO), _WIDEST if name == "opening" else _MOST
            if not least <= value <= most:
                raise DccError(f"a gripper's {name} is in metres, from {least:g} to {most:g}, not {value:g}")

    @property
    def reach(self) -> float:
        """From the palm to the tips."""
        return self.finger_length + self.tip

    @property
    def span(self) -> float:
        return max(self.palm_span, self.opening + 2 * self.finger_thickness)

    def blocks(self, widths: Floats, margin: float = 0.0, way_in: float = 0.0) -> Floats:
        """The palm with its way in, each finger, and the gap between them: `[widths, 4, 2 corners, 3]`."""
        finger, palm = self.finger_breadth / 2 + margin, self.palm_breadth / 2 + margin
        thick, span = self.finger_thickness + margin, self.span / 2 + margin
        root, tip = margin - self.finger_length, self.tip + margin
        closed = [
            ((-palm, -span, root - self.palm_length - way_in), (palm, span, root)),
            ((-finger, -thick, root), (finger, 0, tip)),
            ((-finger, 0, root), (finger, thick, tip)),
            ((-finger, 0, root), (finger, 0, tip)),
        ]
        sides = np.array([(0, 0), (-1, -1), (1, 1), (-1, 1)])[..., None] * (0, 0.5, 0)
        return closed + sides * np.asarray(widths)[:, None, None, None]


# Each block bounds its links, open or closed. The 2F-85's tips go 14 mm forward as it closes.
PRESETS = {
    "default": Gripper(),
    "franka_hand": Gripper(0.08, 0.022, 0.026, 0.0374, 0.0095, 0.063, 0.204, 0.066),
    "robotiq_2f85": Gripper(0.085, 0.027, 0.032, 0.04, 0.018, 0.075, 0.152, 0.115),
}
GripperSource = Gripper | str | PathLike[str]


def load_gripper(source: GripperSource = "", width: float | None = None) -> Gripper:
    """A preset, or a file of measures. `width` takes the place of its opening."""
    if not isinstance(source, Gripper):
        source = PRESETS.get(preset_name(str(source))) or _read(Path(source).expanduser())
    return source if width is None else replace(source, opening=width)


def preset_name(typed: str) -> str:
    return identifier(typed or "default").replace("2f_85", "2f85")


def _read(path: Path) -> Gripper:
    if not path.exists():
        raise DccError(f"gripper {str(path)!r} is no file and no preset; {suggestion(str(path), PRESETS)}")
    names, document = [each.name for each in fields(Gripper)], Field.from_file(path, _MOST_BYTES)
    given = document.keyed(names, "measure")
    # A default for a measure that was forgotten would clear a gripper that is not the user's.
    if missing := [name for name in names if name not in given]:
        raise document.error(f"lacks {', '.join(missing)}")
    gripper = Gripper()
    for name, field in given.items():
        value, *more = field.numbers(lengths=True)
        if more:
            raise field.error("give one length, the greatest")
        try:
            gripper = replace(gripper, **{name: value})
        except DccError as error:
            raise field.error(f"{error}, unless you add mm or cm") from None
    return gripper


def outline(grasp: Grasp, gripper: Gripper = PRESETS["default"]) -> Floats:
    """The ends of four lines, `[8, 3]`: two open fingers, the palm and the wrist."""
    half, palm = grasp.width / 2, -gripper.finger_length
    fingers = [(0, side * half, z) for side in (-1, 1) for z in (gripper.tip, palm)]
    ends = [*fingers, fingers[1], fingers[3], (0, 0, palm), (0, 0, palm - gripper.palm_length / 2)]
    return moved(np.array(ends), matrix_of(grasp.position, grasp.quaternion))
