"""The frozen image networks. Each takes `(batch, RGB, height, width)` in [0, 1], and returns one vector per image."""

from pathlib import Path

import torch
import torchvision
from safetensors.torch import load_file
from torch import Tensor, nn

from reimplementations.resnet import ResNet50

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
VGG_M_MEAN = (123.68, 116.779, 103.939)
VECTOR_WIDTH = 4096


def _build_channel_tensor(values: tuple[float, float, float], image: Tensor) -> Tensor:
    return image.new_tensor(values)[:, None, None]


def _standardize_image(image: Tensor) -> Tensor:
    return (image - _build_channel_tensor(IMAGENET_MEAN, image)) / _build_channel_tensor(IMAGENET_STD, image)


class VggD(nn.Module):
    """torchvision's VGG-16 up to the ReLU of its second fully connected layer."""

    def __init__(self) -> None:
        super().__init__()
        self.vgg = torchvision.models.vgg16(init_weights=False)
        self.vgg.classifier = self.vgg.classifier[:5]

    def forward(self, image: Tensor) -> Tensor:
        return self.vgg(_standardize_image(image))

    @staticmethod
    def read_weights(file: Path) -> dict[str, Tensor]:
        """Read timm's `file`, which holds the fully connected layers as convolutions, under torchvision's names."""
        weights = {f"vgg.{name}": tensor for name, tensor in load_file(file).items()}
        for timm_name, torchvision_name in (("pre_logits.fc1", "classifier.0"), ("pre_logits.fc2", "classifier.3")):
            weights[f"vgg.{torchvision_name}.weight"] = weights[f"vgg.{timm_name}.weight"].flatten(1)
            weights[f"vgg.{torchvision_name}.bias"] = weights[f"vgg.{timm_name}.bias"]
        return weights


class VggM(nn.Module):
    """VGG-M up to its first fully connected layer. It was trained on BGR values from 0 to 255."""

    def __init__(self) -> None:
        super().__init__()
        norm, pool, relu = nn.LocalResponseNorm(5, 5e-4, 0.75, 2), nn.MaxPool2d(3, 2, ceil_mode=True), nn.ReLU()
        self.features = nn.Sequential(
            *(nn.Conv2d(3, 96, 7, 2), relu, norm, pool),
            *(nn.Conv2d(96, 256, 5, 2, 1), relu, norm, pool),
            *(nn.Conv2d(256, 512, 3, padding=1), relu),
            *(nn.Conv2d(512, 512, 3, padding=1), relu),
            *(nn.Conv2d(512, 512, 3, padding=1), relu, pool),
        )
        self.classif = nn.Sequential(nn.Linear(512 * 6 * 6, VECTOR_WIDTH))

    def forward(self, image: Tensor) -> Tensor:
        maps = self.features(image.flip(1) * 255 - _build_channel_tensor(VGG_M_MEAN, image))
        return self.classif(nn.functional.adaptive_avg_pool2d(maps, 6).flatten(1))

    @staticmethod
    def read_weights(file: Path) -> dict[str, Tensor]:
        return torch.load(file, map_location="cpu", weights_only=True)


class PooledResNet(ResNet50):
    def forward(self, image: Tensor) -> Tensor:
        return super().forward(_standardize_image(image))

    @staticmethod
    def read_weights(file: Path) -> dict[str, Tensor]:
        return load_file(file)


NETWORKS: dict[str, type[VggD | VggM | PooledResNet]] = {"vgg16": VggD, "vggm": VggM, "resnet50": PooledResNet}


def load_frozen_network(name: str, file: Path) -> nn.Module:
    """Load the network `name` from `file`, in evaluation mode. The file's classifier layers are ignored."""
    with torch.device("meta"):
        network = NETWORKS[name]()
    stored = network.read_weights(file)
    network.load_state_dict({key: stored[key] for key in network.state_dict()}, assign=True)
    return network.requires_grad_(False).eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
