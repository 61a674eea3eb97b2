"""Faster convolutions for frozen networks. Each gives what the plain layer gives."""

from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval


class FrozenConvRelu(nn.Conv2d):
    def __init__(self, before: int, after: int) -> None:
        super().__init__(before, after, 3, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x).relu_()


def fold_batch_norms(network: nn.Module) -> None:
    """Merge each batch norm into the convolution that is registered just before it."""
    for parent in list(network.eval().modules()):
        children = list(parent.named_children())
        for (name, layer), (norm_name, norm) in zip(children, children[1:], strict=False):
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, name, fuse_conv_bn_eval(layer, norm, transpose=layer.transposed))
                setattr(parent, norm_name, nn.Identity())
