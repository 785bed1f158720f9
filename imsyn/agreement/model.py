"""The paper's GPT. Every weight has a leading axis of models, so one model and hundreds run the same code.

Shapes are written with M models, N packed tokens, S sentences, T places in a sentence, C channels,
H heads of D channels each, and V words.
"""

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
        models, width = len(streams), settings.width
        # What adds to the residual stream starts smaller, the more layers there are to add to it.
        residual_std = 0.02 / math.sqrt(2 * settings.layers)
        self.heads = settings.heads
        self.norm1 = LayerNorm(models, width)
        self.norm2 = LayerNorm(models, width)
        self.qkv = Linear(streams, width, 3 * width)
        self.attn_out = Linear(streams, width, width, residual_std)
        self.up = Linear(streams, width, 4 * width)
        self.mlp_out = Linear(streams, 4 * width, width, residual_std)

    def forward(self, x: Tensor, batch: Packed, drop: Dropout) -> Tensor:
        attended = self.attend(self.qkv(self.norm1(x)), batch, drop)
        x = x + drop(self.attn_out(attended))
        hidden = F.gelu(self.up(self.norm2(x)))
        return x + drop(self.mlp_out(hidden))

    def attend(self, qkv: Tensor, batch: Packed, drop: Dropout) -> Tensor:
        """Causal attention within each sentence: from [M, N, 3C] to [M, N, C]."""
        M, N, _ = qkv.shape
        _, S, T = batch.token_of_slot.shape
        H, D = self.heads, qkv.shape[-1] // (3 * self.heads)

        # Lay the packed tokens out on a grid, a sentence to a row.
        grid = qkv.view(M * N, -1).index_select(0, batch.token_of_slot.flatten())
        grid = grid.view(M * S, T, 3, H, D)
        # Split off queries, keys and values, and put the heads before the places: each is [MS, H, T, D].
        queries, keys, values = grid.permute(2, 0, 3, 1, 4)

        # Padding comes last in a sentence, so hiding the future hides it too.
        future = qkv.new_full((T, T), -math.inf).triu(1)
        scores = torch.add(future, queries @ keys.mT, alpha=D**-0.5)  # [MS, H, T, T]
        mixed: Tensor = drop(scores.softmax(-1)) @ values  # [MS, H, T, D]

        # Set the heads side by side again, and pack the grid's slots back into tokens.
        slots = mixed.transpose(1, 2).reshape(M * S * T, H * D)
        return slots.index_select(0, batch.slot_of_token).view(M, N, H * D)


class Models(nn.Module):
    def __init__(self, settings: Settings, seeds: list[int]) -> None:
        super().__init__()
        streams = [torch.Generator().manual_seed(seed) for seed in seeds]
        self.words = _normal(streams, settings.tokens, settings.width)
        self.places = _normal(streams, BLOCK, settings.width)
        self.layers = nn.ModuleList(Layer(streams, settings) for _ in range(settings.layers))
        self.norm = LayerNorm(len(seeds), settings.width)

    def forward(self, batch: Packed, drop: Dropout = lambda x: x) -> Tensor:
        """Log probabilities of the next token: [M, N, V]."""
        x = drop(_look_up(self.words, batch.tokens) + _look_up(self.places, batch.places))  # [M, N, C]
        for layer in self.layers:
            x = layer(x, batch, drop)
        logits = torch.bmm(self.norm(x), self.words.mT)  # tied to the embedding
        return logits.float().log_softmax(-1)


def _look_up(tables: Tensor, ids: Tensor) -> Tensor:
    """Each model's [M, N] ids in its own table of [M, rows, C], as one look-up in all the tables."""
    first_rows = torch.arange(len(tables), device=ids.device)[:, None] * tables.shape[1]
    return F.embedding(ids + first_rows, tables.flatten(0, 1))
