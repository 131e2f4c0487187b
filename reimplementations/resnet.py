"""torchvision's ResNet-50 without its classifier, and with its stages exposed."""

from copy import deepcopy
from functools import lru_cache
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.models.resnet import Bottleneck, ResNet

from reimplementations.compilation import mark_compilable

BLOCK_COUNTS = [3, 4, 6, 3]
STEM_WIDTH = 64
LAYER_WIDTHS = (256, 512, 1024, 2048)
EMBEDDING_WIDTH = LAYER_WIDTHS[-1]


class ResNet50(ResNet):
    """`(batch, 3, height, width)` to the pooled `(batch, 2048)`. Every layer has torch's default initialization."""

    def __init__(self) -> None:
        super().__init__(Bottleneck, BLOCK_COUNTS)
        self.fc = nn.Identity()
        # torchvision's constructor applies He initialization, which the ESResNet authors' code does not.
        for module in self.modules():
            if isinstance(module, nn.Conv2d):
                module.reset_parameters()

    @mark_compilable
    def apply_stem(self, image: Tensor) -> Tensor:
        """Apply the layers before the first residual block."""
        return self.maxpool(self.relu(self.bn1(self.conv1(image))))

    def list_stages(self) -> list[list[nn.Module]]:
        """Return the blocks of each residual layer, and the final pooling as a stage of one block."""
        return [list(self.layer1), list(self.layer2), list(self.layer3), list(self.layer4), [self.avgpool]]

    def load_imagenet(self, file: Path) -> None:
        """Load the ImageNet weights in the safetensors `file`, except for their classifier."""
        self.load_state_dict({name: tensor for name, tensor in load_file(file).items() if not name.startswith("fc.")})


def build_resnet50() -> ResNet50:
    """Return what `ResNet50()` would, and advance torch's generator as it would.

    Drawing the weights takes half a second. The folds of one seed draw the same ones, so those are copied instead.
    """
    network, final_rng_state = _build_initial_network(torch.get_rng_state().numpy().tobytes())
    torch.set_rng_state(final_rng_state)
    return deepcopy(network)


@lru_cache(maxsize=1)
def _build_initial_network(rng_state: bytes) -> tuple[ResNet50, Tensor]:
    """Build a network, and return it with the generator's next state. `rng_state` is only the cache's key."""
    return ResNet50(), torch.get_rng_state()
