"""The score's `resemblance` term: does the object, as a whole, look like the things that are so described?

It reads a class's description and never its name, so every class is judged alike.
"""

import torch
from torch import Tensor, nn

from dcc_perception.model.consensus.tables import PriorTables
from dcc_perception.model.networks.layers import mlp
from dcc_perception.model.output import TERMS

_RANGES, _FREQUENCIES = 8, (1.0, 2.5)
_OTHER_TERMS, _MISSES = len(TERMS) - 2, 4  # all but this term, and the consensus, which is pooled after it
_FACTS = 11  # an object's extents and their errors, its context, and whether it has a size


class Resemblance(nn.Module):
    def __init__(self, parts: int, summary_width: int, width: int) -> None:
        super().__init__()
        self.listed = nn.Parameter(0.1 * torch.randn(4, parts, width))
        self.ranges = nn.Linear(_RANGES * (1 + 2 * len(_FREQUENCIES)) + 1, width)
        self.reader = mlp(width, width, width)
        self.found = nn.Parameter(0.1 * torch.randn(2, parts, width))
        self.summary = nn.Linear(summary_width + _FACTS, width)
        self.viewer = mlp(width, 2 * width, width)
        self.terms = nn.Linear(2 * (_OTHER_TERMS + _MISSES), width // 2)
        self.judge = mlp(width // 2, width // 4, 1)

    def forward(self, summary: Tensor, found: Tensor, described: Tensor, terms: Tensor) -> Tensor:
        """`found` is `[batch, 2, parts]`: shares and chances. `terms` are `[batch, classes, ...]`."""
        seen = self.summary(summary) + found.flatten(1) @ self.found.flatten(0, 1)
        seen, half = seen + self.viewer(seen.relu()), seen.shape[-1] // 2
        # At two scales, since a term may be a fraction of one or many times that.
        squashed = torch.cat([terms.tanh(), (terms / 5).tanh()], -1)
        together = (seen[:, None, half:] + described[:, half:] + self.terms(squashed)).relu()
        return seen[:, :half] @ described[:, :half].T * half**-0.5 + self.judge(together)[..., 0]

    def read(self, tables: PriorTables) -> Tensor:
        """What `forward` needs of each description."""
        ranges = tables.log_ranges.flatten(1)
        waves = torch.cat([ranges * frequency for frequency in _FREQUENCIES], -1)
        numbers = torch.cat([ranges / 2, waves.sin(), waves.cos(), tables.log_poses[:, 1:2] / 4], -1)
        several = (self.listed[3][tables.counted] * tables.wrong_counts[..., :1]).sum(1)
        read = tables.lists.flatten(1) @ self.listed[:3].flatten(0, 1) + several + self.ranges(numbers)
        return read + self.reader(read.relu())
