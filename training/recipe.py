"""Everything that decides what a training run produces."""

from dataclasses import dataclass

# The paper's split. Its 24 classes are ours without box and can.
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
    clouds: int = 160_000
    chimeras: float = 0.17
    """The share of objects that are chimeras."""
    clutter: float = 0.09
    """The share of objects that belong to no class."""
    seed: int = 0


@dataclass(frozen=True)
class LossWeights:
    segmentation: float = 1.0
    """L_Seg."""
    part: float = 0.3
    """L_Part."""
    decomposition: float = 0.3
    """L_DeComp."""
    counts: float = 0.15
    extents: float = 0.3


@dataclass(frozen=True)
class Recipe:
    data: DataRecipe = DataRecipe()
    losses: LossWeights = LossWeights()
    steps: int = 19_000
    batch_size: int = 48
    learning_rate: float = 3e-3
    seed: int = 0
