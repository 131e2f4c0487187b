"""The four-layer network of both streams, LMCNet and MCNet."""

from torch import Tensor, nn

POOLED_SIZE = 64 * 22 * 11


def _build_convolution(input_channels: int, output_channels: int) -> list[nn.Module]:
    return [
        nn.Conv2d(input_channels, output_channels, 3, padding=1),
        nn.BatchNorm2d(output_channels),
        nn.ReLU(inplace=True),
    ]


class LMCNet(nn.Module):
    """`(batch, 85, 41)` to `(batch, class)` logits."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *_build_convolution(1, 32),
            nn.Dropout2d(0.5),
            *_build_convolution(32, 32),
            nn.MaxPool2d(2, padding=1),
            *_build_convolution(32, 64),
            nn.Dropout2d(0.5),
            *_build_convolution(64, 64),
            nn.MaxPool2d(2, padding=1),
            nn.Flatten(),
            nn.Dropout(0.5),
            nn.Linear(POOLED_SIZE, 1024),
            nn.Sigmoid(),
            nn.Linear(1024, classes),
        )

    def forward(self, features: Tensor) -> Tensor:
        return self.layers(features[:, None])
