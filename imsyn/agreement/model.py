"""The paper's GPT. Every weight has a leading axis of models, so one model and hundreds run the same code."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from imsyn.agreement.packing import Packed
from imsyn.agreement.products import affine
from imsyn.agreement.settings import BLOCK, Settings

Dropout = Callable[[Tensor], Tensor]


def _normal(streams: list[torch.Generator], *shape: int, std: float = 0.02) -> nn.Parameter:
    return nn.Parameter(torch.stack([torch.randn(shape, generator=stream) * std for stream in streams]))


class Linear(nn.Module):
    def __init__(self, streams: list[torch.Generator], inputs: int, outputs: int, std: float = 0.02) -> None:
        super().__init__()
        self.weight = _normal(streams, inputs, outputs, std=std)
        self.bias = nn.Parameter(torch.zeros(len(streams), 1, outputs))

    def forward(self, x: Tensor) -> Tensor:
        return affine(x, self.weight, self.bias)


class LayerNorm(nn.Module):
    def __init__(self, models: int, width: int) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.ones(models, 1, width))
        self.bias = nn.Parameter(torch.zeros(models, 1, width))

    def forward(self, x: Tensor) -> Tensor:
        return torch.addcmul(self.bias, F.layer_norm(x, x.shape[-1:]), self.gain)


class Layer(nn.Module):
    def __init__(self, streams: list[torch.Generator], settings: Settings) -> None:
        super().__init__()
        width, small = settings.width, 0.02 / math.sqrt(2 * settings.layers)
        self.heads = settings.heads
        self.norm1, self.norm2 = LayerNorm(len(streams), width), LayerNorm(len(streams), width)
        self.qkv, self.attn_out = Linear(streams, width, 3 * width), Linear(streams, width, width, small)
        self.up, self.mlp_out = Linear(streams, width, 4 * width), Linear(streams, 4 * width, width, small)

    def forward(self, x: Tensor, batch: Packed, drop: Dropout) -> Tensor:
        x = x + drop(self.attn_out(self.attend(self.qkv(self.norm1(x)), batch, drop)))
        return x + drop(self.mlp_out(F.gelu(self.up(self.norm2(x)))))

    def attend(self, qkv: Tensor, batch: Packed, drop: Dropout) -> Tensor:
        models, count, _ = qkv.shape
        length = batch.token_of_slot.shape[-1]
        grid = qkv.flatten(0, 1).index_select(0, batch.token_of_slot.flatten())
        q, k, v = grid.unflatten(0, (-1, length)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        # Padding comes last in a sentence, so hiding the future hides it too.
        future = qkv.new_full((length, length), -math.inf).triu(1)
        weights = torch.add(future, q @ k.mT, alpha=q.shape[-1] ** -0.5).softmax(-1)
        mixed: Tensor = (drop(weights) @ v).transpose(1, 2).flatten(0, 1).flatten(1)
        return mixed.index_select(0, batch.slot_of_token).view(models, count, -1)


class Models(nn.Module):
    def __init__(self, settings: Settings, seeds: list[int]) -> None:
        super().__init__()
        streams = [torch.Generator().manual_seed(seed) for seed in seeds]
        self.words = _normal(streams, settings.tokens, settings.width)
        self.places = _normal(streams, BLOCK, settings.width)
        self.layers = nn.ModuleList(Layer(streams, settings) for _ in range(settings.layers))
        self.norm = LayerNorm(len(seeds), settings.width)

    def forward(self, batch: Packed, drop: Dropout = lambda x: x) -> Tensor:
        """Log probabilities of the next token: [models, tokens, vocabulary]."""
        x = drop(_look_up(self.words, batch.tokens) + _look_up(self.places, batch.places))
        for layer in self.layers:
            x = layer(x, batch, drop)
        return torch.bmm(self.norm(x), self.words.mT).float().log_softmax(-1)


def _look_up(tables: Tensor, ids: Tensor) -> Tensor:
    first_rows = torch.arange(len(tables), device=ids.device)[:, None] * tables.shape[1]
    return F.embedding(ids + first_rows, tables.flatten(0, 1))
