"""A small U-Net, made only of layers that every supported OpenCV can run."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_WIDTHS = (16, 32, 64, 96)
"""The channels at a half, a quarter, an eighth and a sixteenth of the picture's size."""

_BLOCKS = (0, 1, 2, 2)


class UNet(nn.Module):
    """It takes BGR from -1 to 1, and gives the logits of face, of contact and of seam.

    They come at half size, with four channels for the four pixels of each.
    """

    def __init__(self) -> None:
        super().__init__()
        first, steps = _WIDTHS[0], list(zip(_WIDTHS, _WIDTHS[1:], _BLOCKS[1:], strict=False))
        self.stem = nn.Sequential(_layer(3, 2 * first, 4, 2), _layer(2 * first, first, 1))
        self.down = nn.ModuleList(
            nn.Sequential(_layer(fine, coarse, 3, 2), *(_Residual(coarse) for _ in range(blocks)))
            for fine, coarse, blocks in steps
        )
        self.narrow = nn.ModuleList(_layer(coarse, fine, 1) for fine, coarse, _ in steps)
        self.up = nn.ModuleList(_layer(fine, fine) for fine, _, _ in steps)
        self.head = nn.Sequential(_layer(first, first), nn.Conv2d(first, 12, 3, padding=1))

    def forward(self, pictures: Tensor) -> Tensor:
        levels = [self.stem(pictures)]
        for down in self.down:
            levels.append(down(levels[-1]))
        features = levels.pop()
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            features = up(levels.pop() + functional.interpolate(narrow(features), scale_factor=2.0))
        return self.head(features)


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.path = nn.Sequential(_layer(width, width), *_layer(width, width)[:2])

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.path(features))


def _layer(given: int, made: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(given, made, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(made), nn.ReLU(inplace=True))
