"""Everything that decides what a training run produces."""

from dataclasses import dataclass
from typing import Literal

from dcc_perception.model.networks import convpoint, dgcnn, gdanet, pointnet
from dcc_perception.model.weights import Architecture

Backbone = Literal["moment_transformer", "pointnet", "dgcnn", "convpoint", "gdanet"]
_OTHERS = {"pointnet": pointnet, "dgcnn": dgcnn, "convpoint": convpoint, "gdanet": gdanet}
_OURS = {"moment_transformer": Architecture(()).widths}
NARROW = {name: module.NARROW for name, module in _OTHERS.items()} | _OURS
PUBLISHED = {name: module.PUBLISHED for name, module in _OTHERS.items()} | _OURS

# The paper's split. Its 24 classes are among ours.
UNSEEN = ("bowl", "dishwasher", "door", "laptop", "mug", "refrigerator", "scissors", "trash_can")
VALIDATION = ("bowl", "dishwasher")
SEEN = (
    *("bag", "bed", "bottle", "chair", "clock", "display", "earphone", "faucet", "hat"),
    *("keyboard", "knife", "lamp", "microwave", "storage_furniture", "table", "vase"),
)


@dataclass(frozen=True)
class DataRecipe:
    seen_only: bool = False
    """Generate the paper's 16 seen classes only, and no unseen class's combination of parts."""
    clouds: int = 600_000
    scenes: float = 0.25
    """The share of clouds that are cut out of whole scenes."""
    fronts: float = 0.04
    """The share that are close views of doors and drawers. The rest show any object by itself."""
    chimeras: float = 0.38
    """The share of that rest whose classes are invented."""
    clutter: float = 0.07
    """The share of that rest that are bare surfaces, scraps, cables and people."""
    seed: int = 0


@dataclass(frozen=True)
class LossWeights:
    segmentation: float = 1.0
    """L_Seg."""
    part: float = 0.3
    """L_Part."""
    decomposition: float = 0.7
    """L_DeComp."""
    counts: float = 0.12
    extents: float = 0.7
    part_extents: float = 0.1
    likeness: float = 0.2


@dataclass(frozen=True)
class Recipe:
    data: DataRecipe = DataRecipe()
    losses: LossWeights = LossWeights()
    steps: int = 60_000
    batch_size: int = 64
    learning_rate: float = 2.5e-3
    seed: int = 0
    backbone: Backbone = "moment_transformer"
    published_widths: bool = False
    """Give another backbone its paper's widths, in place of narrow ones that suit a CPU."""
