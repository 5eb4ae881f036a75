"""What a description is taken to mean. A model learns it from descriptions that are as sloppy as people's."""

import torch
from torch import Tensor, nn

# How likely an object is to have a part that its class lists as expected, optional or rare, or does not list.
_PRESENCE = (0.98, 0.6, 0.2, 0.01)
# A range's edges are logistic curves, this wide (in logs) and wider by this share of the measure's error.
_SOFTNESS, _PER_ERROR = 0.025, 0.7
_WORST_MISS = 8.0  # no single range may veto a class: scans and priors both have errors
_RANGES = 5  # the four of `ObjectClass.ranges`, and then any part's
_NO_STAND_IN, _HARDLY_A_STAND_IN = -30.0, -4.5
_PACE = 6.0  # these few numbers have far to go, so they are kept in larger units than other weights


class Beliefs(nn.Module):
    presence_logits: Tensor
    stand_in_logits: Tensor
    log_edges: Tensor

    def __init__(self, parts: int, *, learnt: bool) -> None:
        super().__init__()
        starts = {
            "presence_logits": torch.tensor(_PRESENCE).logit(),
            "stand_in_logits": torch.full((parts, parts), _HARDLY_A_STAND_IN if learnt else _NO_STAND_IN),
            "log_edges": torch.tensor([_SOFTNESS, _PER_ERROR, _WORST_MISS]).log()[:, None].repeat(1, _RANGES),
        }
        for name, value in starts.items():
            start = value / _PACE
            if learnt:
                self.register_parameter(name, nn.Parameter(start))
            else:
                self.register_buffer(name, start, persistent=False)

    @property
    def presence(self) -> Tensor:
        return (_PACE * self.presence_logits).sigmoid()

    @property
    def stand_ins(self) -> Tensor:
        """`[listed, seen]`: one part will do for another with the chance 1 - exp(-rate)."""
        rates = nn.functional.softplus(_PACE * self.stand_in_logits)
        return rates * (1 - torch.eye(len(rates), device=rates.device))

    @property
    def edges(self) -> Tensor:
        """`[3, ranges]`: the softness, what an error adds to it, and the most that a miss costs."""
        return (_PACE * self.log_edges).exp()
