"""ESResNet's spectrogram and network. Equation numbers are the paper's."""

import torch
from torch import Tensor, nn

from reimplementations.compilation import apply_block, mark_compilable
from reimplementations.resnet import EMBEDDING_WIDTH, LAYER_WIDTHS, STEM_WIDTH, build_resnet50
from reimplementations.waveform import compute_power_spectrogram

RATE_HZ = 44100
WINDOW_SAMPLES, FFT_SIZE, HOP_SAMPLES = 1654, 2048, 561
BLACKMAN_HARRIS = (0.35875, 0.48829, 0.14128, 0.01168)
BANDS, BAND_BINS = 3, 341
ZERO_POWER = 1e-18
GATE_KERNELS = ((3, 1), (1, 5), (3, 1), (1, 5), (3, 5))


class LogPowerBands(nn.Module):
    """Equations 2 to 4: `(batch, channel, sample)` in 16-bit range to `(batch, channel, band, bin, frame)` in dB.

    Args:
        pooled: The numbers of bins and frames that the power is average-pooled to. `None` keeps an axis.
        range_db: The dynamic range. Levels further below a clip's maximum are clamped.
    """

    window: Tensor

    def __init__(self, pooled: tuple[int | None, int | None] = (None, None), range_db: float | None = None) -> None:
        super().__init__()
        self.range_db = range_db
        self.pool = nn.Identity() if pooled == (None, None) else nn.AdaptiveAvgPool2d(pooled)
        window = torch.signal.windows.general_cosine(WINDOW_SAMPLES, a=BLACKMAN_HARRIS, sym=False, dtype=torch.float64)
        self.register_buffer("window", window.float(), persistent=False)

    def forward(self, waveform: Tensor) -> Tensor:
        # In a constant frame, as edge padding makes, the far bins lie 140 dB below the first. That is the rounding
        # noise of a float32 FFT, whose logarithm differs by tens of dB between devices. `range_db` clamps it away.
        fft_dtype = torch.float32 if self.range_db else torch.float64
        power = compute_power_spectrogram(
            waveform.flatten(0, 1).to(fft_dtype),
            window=self.window.to(fft_dtype),
            fft_size=FFT_SIZE,
            hop_samples=HOP_SAMPLES,
            normalized=True,
        )
        bands = self.pool(power[:, : BANDS * BAND_BINS].unflatten(1, (BANDS, BAND_BINS)))
        levels = bands.masked_fill(bands == 0, ZERO_POWER).log10_().mul_(10).unflatten(0, waveform.shape[:2])
        if self.range_db:
            levels.clamp_(min=levels.amax((1, 2, 3, 4), keepdim=True) - self.range_db)
        return levels


def apply_adaptive_max_pool(x: Tensor, size: torch.Size) -> Tensor:
    """Max-pool `x` to `size`: 1 x 1, or half rounded up. torch's adaptive pooling is nondeterministic on CUDA."""
    if tuple(size) == (1, 1):
        return nn.functional.max_pool2d(x, x.shape[2:])
    remainders = [length % 2 for length in x.shape[2:]]
    return nn.functional.max_pool2d(x, [2 + remainder for remainder in remainders], 2, remainders)


class AttentionBlock(nn.Module):
    """The attention block A_i of Equation 1. It weights a stage's output by a function of the stage's input."""

    def __init__(self, input_channels: int, output_channels: int, kernel: tuple[int, int]) -> None:
        super().__init__()
        self.depthwise = nn.Conv2d(
            input_channels, input_channels, kernel, padding=(kernel[0] // 2, kernel[1] // 2), groups=input_channels
        )
        self.pointwise = nn.Conv2d(input_channels, output_channels, 1)
        self.norm = nn.BatchNorm2d(output_channels)

    @mark_compilable
    def forward(self, stage_input: Tensor, stage_output: Tensor) -> Tensor:
        x = stage_input
        if x.shape[2:] != stage_output.shape[2:]:
            x = apply_adaptive_max_pool(x, stage_output.shape[2:])
        return stage_output * self.norm(self.pointwise(self.depthwise(x))).sigmoid_()


class ESResNet(nn.Module):
    """`(batch, channel, band, bin, frame)` to `(batch, class)` logits. The audio channels share all weights."""

    def __init__(self, classes: int, attention: bool = False) -> None:
        super().__init__()
        self.resnet = build_resnet50()
        self.gates = nn.ModuleList()
        if attention:
            widths = (STEM_WIDTH, *LAYER_WIDTHS, EMBEDDING_WIDTH)
            self.gates.extend(map(AttentionBlock, widths[:-1], widths[1:], GATE_KERNELS, strict=True))
        self.classifier = nn.Linear(EMBEDDING_WIDTH, classes)

    def embed(self, bands: Tensor) -> Tensor:
        """Return the sum of the channels' embeddings, `(batch, 2048)`."""
        # As in the authors' code, the channels pass one after the other, so each has its own batch statistics.
        return torch.stack([self._embed_channel(image) for image in bands.unbind(dim=1)]).sum(dim=0)

    def _embed_channel(self, image: Tensor) -> Tensor:
        x = self.resnet.apply_stem(image)
        for index, blocks in enumerate(self.resnet.list_stages()):
            stage_input = x
            for block in blocks:
                x = apply_block(block, x)
            if self.gates:
                x = self.gates[index](stage_input, x)
        return x.flatten(1)

    def forward(self, bands: Tensor) -> Tensor:
        return self.classifier(self.embed(bands))
