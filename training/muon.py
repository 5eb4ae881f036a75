"""The Muon optimiser (Jordan et al. 2024), with its steps scaled to the size of AdamW's.

torch's own always computes in bfloat16, which takes most of a training step on an AVX2 CPU.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_ROUNDS = 5
_LINEAR, _CUBIC, _QUINTIC = 3.4445, -4.775, 2.0315
_ADAMW_RMS = 0.2


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with every singular value brought near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ROUNDS):
        square = matrix @ matrix.T
        matrix = _LINEAR * matrix + (_CUBIC * square + _QUINTIC * (square @ square)) @ matrix
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(
        self, matrices: Iterable[Tensor], *, weight_decay: float, dtype: torch.dtype = torch.float32
    ) -> None:
        self._dtype = dtype
        super().__init__(matrices, {"lr": 1e-3, "momentum": 0.95, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        [group] = self.param_groups
        rate, momentum = group["lr"], group["momentum"]
        for matrix in group["params"]:
            if matrix.grad is None:
                continue
            average = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            average.lerp_(matrix.grad, 1 - momentum)
            # A convolution's kernel counts as a matrix with one row an output.
            direction = orthogonalised(matrix.grad.lerp(average, momentum).flatten(1).to(self._dtype)).float()
            matrix *= 1 - rate * group["weight_decay"]
            matrix -= rate * _ADAMW_RMS * max(direction.shape) ** 0.5 * direction.reshape(matrix.shape)
