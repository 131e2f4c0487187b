"""The pretrained weights that the methods start from."""

from benchmark.method import Weights

RESNET50 = Weights(
    "resnet50",
    "model.safetensors",
    "5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888",
    "timm/resnet50.tv_in1k",
    megabytes=102,
)
VGG16 = Weights(
    "vgg16",
    "model.safetensors",
    "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
    "timm/vgg16.tv_in1k",
    megabytes=553,
)
VGGM = Weights("vggm", "vggm-786f2434.pth", "786f2434")
