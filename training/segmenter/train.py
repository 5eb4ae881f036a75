"""Trains the segmenter on generated scenes: `python -m training.segmenter.train --out runs/segmenter`.

Run the same command again to resume.
"""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass
from math import ceil
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from dcc_perception.model.networks.segmenter import SegmenterNetwork, load_segmenter
from dcc_perception.model.weights import read_provenance
from training import command, processes
from training.command import Flat
from training.export import exporting
from training.loop import Machine, Schedule, Task, fit
from training.muon import Muon
from training.segmenter.batches import Example, draw_batch
from training.segmenter.losses import WEIGHTS, mask_losses, vote_losses
from training.segmenter.store import SIZE, ViewRecipe, stored_views
from training.segmenter.weights import export_segmenter, save_segmenter

MODEL = "segmenter.safetensors"
# In turn: the share of the batch size, rows and columns, and the step between pixels. Crops are cheapest,
# and whole views teach it to use what lies far off.
_CROPS, _WHOLE, _COARSE = (1, (144, 176), 1), (0.5, SIZE, 1), (1, (112, 160), 2)
_CYCLE = (*[_CROPS, _CROPS, _WHOLE] * 3, _COARSE)


@dataclass(frozen=True)
class SegmenterRecipe:
    data: ViewRecipe = ViewRecipe()
    steps: int = 20_000
    batch_size: int = 8
    """Crops. A step on whole views takes half as many."""
    learning_rate: float = 4e-3
    seed: int = 0


class SegmenterTask(Task):
    def __init__(
        self,
        network: SegmenterNetwork,
        records: Sequence[np.void],
        recipe: SegmenterRecipe,
        provenance: dict[str, object],
    ) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._records, self._batch_size, self._provenance = records, recipe.batch_size, provenance
        self._seed, self._cutter = recipe.seed, ThreadPoolExecutor(1)
        self._batches: dict[int, Future[Example]] = {}

    def draw(self, rng: np.random.Generator) -> Sequence[Tensor]:
        """Cutting a batch takes a third of a step, so another thread cuts the next meanwhile."""
        for step in (self.step, self.step + 1):
            if step not in self._batches:
                self._batches[step] = self._cutter.submit(self._cut, step)
        return [torch.from_numpy(item) for item in self._batches.pop(self.step).result()]

    def _cut(self, step: int) -> Example:
        share, size, stride = _CYCLE[step % len(_CYCLE)]
        rng = np.random.default_rng([self._seed, step])
        return draw_batch(self._records, ceil(share * self._batch_size), size, rng, stride)

    def forward(
        self, pixels: Tensor, context: Tensor, kind: Tensor, border: Tensor, weight: Tensor, *voters: Tensor
    ) -> dict[str, Tensor]:
        maps = self.network(pixels.contiguous(memory_format=torch.channels_last), context)
        masks, cues, backdrop = (each.float() for each in maps)
        with torch.autocast(pixels.device.type, enabled=False):
            losses = mask_losses(masks, backdrop, kind, border, weight) | vote_losses(cues, *voters)
        return {"loss": torch.stack([WEIGHTS[name] * loss for name, loss in losses.items()]).sum(), **losses}

    def optimisers(self) -> list[torch.optim.Optimizer]:
        """Muon for the hidden kernels, and AdamW for the rest."""
        named = dict(self.network.named_parameters())
        hidden = [
            name
            for name, value in named.items()
            if value.ndim == 4 and name.startswith(("down", "up", "narrow"))
        ]
        kernels = [named.pop(name) for name in hidden]
        muon = Muon(kernels, weight_decay=0.05, dtype=torch.bfloat16 if self.mixed else torch.float32)
        return [muon, torch.optim.AdamW(named.values(), weight_decay=0)]

    def export(self, folder: Path, step: int) -> None:
        save_segmenter(self.network, folder / MODEL, self._provenance | {"step": step})


def train(
    out: Path,
    recipe: Annotated[SegmenterRecipe, Flat] = SegmenterRecipe(),
    machine: Annotated[Machine, Flat] = Machine(),
    cache: Path = Path("runs/cache"),
    start: Path | None = None,
) -> None:
    """
    Args:
        out: The run's folder: checkpoint, curves and segmenter.safetensors.
        cache: Where generated views are kept. Empty it after changing the generator.
        start: Begin with these weights in place of random ones.
    """
    processes.join(machine.device)
    torch.manual_seed(recipe.seed)
    network, earlier = (
        (load_segmenter(start), read_provenance(start)) if start else (SegmenterNetwork(), None)
    )
    with processes.first_goes_first():
        records = stored_views(recipe.data, cache)
    provenance: dict[str, object] = {"recipe": asdict(recipe), "started_from": earlier}
    task = SegmenterTask(network, records, recipe, provenance)
    fit(task, Schedule(recipe.steps, recipe.learning_rate), out, provenance, recipe.seed, machine)


if __name__ == "__main__":
    command.run(exporting(train, export_segmenter, MODEL), __doc__)
