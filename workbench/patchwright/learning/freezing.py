"""A trained network made quicker for prediction: each batch normalisation goes into the convolution before it."""

import copy
from itertools import pairwise

import torch
from timm.layers.norm_act import BatchNormAct2d
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from patchwright.learning.model import Segmenter

_TRIAL_PX = 64


def frozen(model: Segmenter) -> Segmenter:
    """For a model on the CPU. Layers are paired by their order, so a trial checks that they are used in that order."""
    fused = copy.deepcopy(model.eval())
    for parent in list(fused.modules()):
        for (first, convolution), (second, norm) in pairwise(list(parent.named_children())):
            plain = type(convolution) is nn.Conv2d and type(norm) in (nn.BatchNorm2d, BatchNormAct2d)
            if plain and convolution.out_channels == norm.num_features:
                setattr(parent, first, fuse_conv_bn_eval(convolution, norm))  # type: ignore[type-var, arg-type]
                setattr(parent, second, getattr(norm, "act", nn.Identity()))
    noise = torch.randn(1, _TRIAL_PX, _TRIAL_PX, len(model.mean), generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        before, after = (one(model.mean + noise * model.std) for one in (model, fused))
    same = (after - before).abs().max() <= 1e-3 * before.abs().max()
    return (fused if same else model).to(memory_format=torch.channels_last).requires_grad_(False)
