"""A torch module. Run it with: bench run --method examples/small_cnn.py:SmallCnn"""

from torch import nn

from reimplementations.features import LogMel
from reimplementations.settings import EpochSettings
from reimplementations.training import NetworkMethod


class SmallCnn(NetworkMethod):
    """Three convolutions on 3 s of a log-mel spectrogram."""

    settings = EpochSettings(epochs=15, batch=16, rate=3e-3, schedule="one-cycle")
    width = 128

    def feature(self) -> LogMel:
        return LogMel(mels=64)

    def network(self) -> nn.Module:
        layers = nn.Sequential(nn.BatchNorm1d(64))
        for _ in range(3):
            layers.extend([nn.Conv1d(64, 64, 5, stride=2), nn.BatchNorm1d(64), nn.ReLU()])
        return layers.extend([nn.AdaptiveAvgPool1d(1), nn.Flatten(), nn.Linear(64, self.task.classes)])
