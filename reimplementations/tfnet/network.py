"""TFNet: four convolutional blocks, each with a spectral and a temporal gate. Maps are `(batch, width, time, mel)`."""

import torch
from torch import Tensor, nn

from reimplementations.compilation import apply_block

WIDTHS = (64, 128, 256, 512)
SLOPE = 0.2
TIME, FREQUENCY = 2, 3


def _build_convolution(input_channels: int, output_channels: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(input_channels, output_channels, kernel, padding=kernel // 2, bias=False),
        nn.LeakyReLU(SLOPE, inplace=True),
        nn.BatchNorm2d(output_channels),
    )


class Gate(nn.Module):
    """Weights each frequency, or each frame, by a score that is averaged over the other axis."""

    def __init__(self, width: int, mean_axis: int) -> None:
        super().__init__()
        self.score = _build_convolution(width, 1, 1)
        self.norm = nn.BatchNorm2d(width)
        self.mean_axis = mean_axis

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(x * self.score(x).mean(dim=self.mean_axis, keepdim=True).sigmoid())


class Block(nn.Module):
    """Two convolutions, then a learned mixture of their output and its two gated versions, then pooling."""

    def __init__(self, input_channels: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            _build_convolution(input_channels, width, 3), _build_convolution(width, width, 3)
        )
        self.spectral, self.temporal = Gate(width, mean_axis=TIME), Gate(width, mean_axis=FREQUENCY)
        # The logits of the mixture weights. Saved weights hold them under this name.
        self.shares = nn.Parameter(torch.full((3,), 0.1))

    def forward(self, x: Tensor) -> Tensor:
        x = self.convolutions(x)
        spectral, temporal, identity = self.shares.softmax(dim=0)
        mixed = spectral * self.spectral(x) + temporal * self.temporal(x) + identity * x
        return nn.functional.avg_pool2d(nn.functional.leaky_relu_(mixed, SLOPE), 2)


class TFNet(nn.Module):
    """`(batch, mel, frame)` to `(batch, class)` log-probabilities."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*map(Block, (1, *WIDTHS[:-1]), WIDTHS, strict=True))
        self.classifier = nn.Linear(WIDTHS[-1], classes)

    def forward(self, log_mel: Tensor) -> Tensor:
        x = log_mel.transpose(1, 2)[:, None].contiguous()
        for block in self.blocks:
            x = apply_block(block, x)
        return self.classifier(x.mean(dim=FREQUENCY).amax(dim=TIME)).log_softmax(dim=1)
