"""What a recognition returns. Positions are in the input's frame."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from dcc_perception.arrays import Ints
from dcc_perception.boxes import Box

DROPPED = -1
DEFAULT_MIN_CONFIDENCE = 0.35


@dataclass(frozen=True)
class Part:
    """One piece of a part: a pot's two handles are two of these."""

    name: str
    points: int
    score: float
    affordances: tuple[str, ...]
    centroid: tuple[float, ...]
    box: Box


@dataclass(frozen=True)
class Recognition:
    label: str
    confidence: float  # that `label` is right; for `unknown`, that no class in `scores` is
    scores: dict[str, float]  # best first; what they lack of 1 belongs to `unknown`
    part_ids: Ints  # one per input row, into `part_names`, or DROPPED
    part_names: tuple[str, ...]
    points: int  # valid input points
    upright: bool  # whether gravity was known
    parts: tuple[Part, ...] = ()
    missing_parts: tuple[str, ...] = ()
    box: Box | None = None
    warning: str | None = None  # why the input could not be judged

    def to_json(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "confidence": round(self.confidence, 4),
            "scores": {name: round(score, 4) for name, score in self.scores.items()},
            "points": self.points,
            "upright": self.upright,
            "parts": [_rounded(asdict(part)) for part in self.parts],
            "missing_parts": list(self.missing_parts),
        }


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_rounded(item) for item in value]
    return round(value, 5) if isinstance(value, float | np.floating) else value
