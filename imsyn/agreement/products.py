"""The layers' matrix products, which are most of a training step."""

from typing import Any

import torch
from torch import Tensor

from imsyn.core.machine import processor_name

# On AMD processors the library that torch uses for float32 can run at half the rate of its oneDNN.
_ONEDNN_IS_FASTER = torch.backends.mkldnn.is_available() and "AMD" in processor_name()


def affine(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """`x @ weight + bias`, for each model along the first axis."""
    if _ONEDNN_IS_FASTER and x.is_cpu and x.dtype == torch.float32 and len(x) == 1:
        return _OneDnnAffine.apply(x.squeeze(0), weight.squeeze(0), bias.flatten()).unsqueeze(0)  # type: ignore[no-any-return,no-untyped-call]
    return torch.baddbmm(bias, x, weight)


def _product(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(a, b.T, bias, "none", [], "")  # type: ignore[no-any-return]


class _OneDnnAffine(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return _product(x, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, weight = context.saved_tensors
        return _product(gradient, weight.T), _product(x.T, gradient), gradient.sum(0)
