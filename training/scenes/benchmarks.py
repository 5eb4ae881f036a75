"""The three data sets' classes and published settings, and lighter settings for a CPU."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Settings:
    backbone: Literal["convpoint", "fkaconv", "kpconv"]
    width: int  # features a point
    grid: float  # metres: a scene keeps one point a cell
    radius: float  # half a column's side, or a sphere's radius outdoors
    points: int  # a block
    colour: bool
    outdoors: bool
    batch_size: int
    backbone_steps: int
    cached_blocks: int  # whose features the generator and the classifier learn from
    batches: int  # of those blocks
    temperature: float
    adam: bool  # for the classifier; else SGD
    rate: float = 0.007  # the classifier's


@dataclass(frozen=True)
class Benchmark:
    name: str
    classes: tuple[str, ...]
    unseen: tuple[str, ...]
    held_out: tuple[str, ...]  # seen classes that stand in for unseen ones while epsilon and beta are chosen
    settings: Settings
    scores_unlabelled: bool = False  # whether an answer for an unlabelled point is a false positive

    def rows(self, names: tuple[str, ...]) -> list[int]:
        return [self.classes.index(name) for name in names]


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.replace("_", " ") for name in text.split())


S3DIS = Benchmark(
    "S3DIS",
    _names("clutter ceiling floor wall beam column door window table chair sofa bookcase board"),
    _names("beam column window sofa"),
    _names("door board"),
    Settings("convpoint", 128, 0.02, 1.0, 8192, True, False, 4, 50_000, 2000, 20_000, 1.0, False),
)
SCANNET = Benchmark(
    "ScanNet",
    _names(
        "wall floor chair table desk bed bookshelf sofa sink bathtub toilet curtain counter door window "
        "shower_curtain refrigerator picture cabinet otherfurniture"
    ),
    _names("desk bookshelf sofa toilet"),
    _names("bed bathtub counter"),
    Settings("fkaconv", 64, 0.02, 1.0, 8192, False, False, 4, 50_000, 2000, 6000, 0.5, True),
    scores_unlabelled=True,
)
SEMANTIC_KITTI = Benchmark(
    "SemanticKITTI",
    _names(
        "car bicycle motorcycle truck other-vehicle person bicyclist motorcyclist road parking sidewalk "
        "other-ground building fence vegetation trunk terrain pole traffic-sign"
    ),
    _names("motorcycle truck bicyclist traffic-sign"),
    _names("other-vehicle person trunk"),
    Settings("kpconv", 128, 0.06, 4.0, 8192, False, True, 8, 50_000, 2000, 20_000, 0.5, False),
)


def on_a_cpu(settings: Settings) -> Settings:
    light = replace(settings, width=64, grid=max(settings.grid, 0.05), points=1024, batch_size=4, adam=True)
    return replace(light, backbone_steps=1500, cached_blocks=400, batches=200, rate=0.03)


def toy(settings: Settings) -> Settings:
    return replace(on_a_cpu(settings), width=16, points=128, backbone_steps=2, cached_blocks=4, batches=2)
