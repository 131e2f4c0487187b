"""One stream of TSCNN-DS as a method."""

from collections.abc import Mapping
from pathlib import Path

from benchmark.method import Feature, Task
from reimplementations.settings import EpochSettings
from reimplementations.training import NetworkMethod
from reimplementations.tscnn.features import FRAMES, StackedFeatures
from reimplementations.tscnn.network import LMCNet


class TSCNNStream(NetworkMethod[EpochSettings]):
    """LMCNet or, with `cepstral`, MCNet."""

    width = FRAMES
    channels_last = True
    replayable = True

    def __init__(self, task: Task, settings: EpochSettings, weights: Mapping[str, Path], cepstral: bool) -> None:
        super().__init__(task, settings, weights)
        self.cepstral = cepstral

    def feature(self) -> Feature:
        return StackedFeatures(cepstral=self.cepstral, scaling=self.task.scaling, windowed=self.task.windowed)

    def network(self) -> LMCNet:
        return LMCNet(self.task.classes)
