"""The Muon optimiser for convolutions. PyTorch's own takes only matrices, and in bfloat16."""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM, _DECAY = 0.9, 0.02


class Muon(torch.optim.Optimizer):
    """It steps along the nearest orthogonal matrix to each layer's Nesterov momentum."""

    def __init__(self, weights: Iterable[Tensor], lr: float) -> None:
        super().__init__(weights, {"lr": lr})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                mean = self.state[weight].setdefault("mean", torch.zeros_like(weight))
                mean.lerp_(weight.grad, 1 - _MOMENTUM)
                way = _orthogonal(weight.grad.lerp(mean, _MOMENTUM).flatten(1)).view(weight.shape)
                weight.mul_(1 - group["lr"] * _DECAY).sub_(way, alpha=group["lr"])


def _orthogonal(matrix: Tensor) -> Tensor:
    """By a Newton-Schulz iteration, whose coefficients are Keller Jordan's."""
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix
