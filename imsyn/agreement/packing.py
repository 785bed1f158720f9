"""Lays sentences end to end, so that no arithmetic is spent on padding."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from imsyn.agreement.grammar import PAD

ROUND_TO = 16  # tokens. A kernel is compiled and kept for each size of product, so sizes should be few


@dataclass(frozen=True)
class Packed:
    """The tokens to compute, for each of several models, and how they map to a padded grid.

    Attention alone works on the grid. Both maps index the models' tokens or slots all in one run.
    """

    tokens: Tensor  # [models, tokens]
    places: Tensor  # each token's position in its sentence
    targets: Tensor  # the token that follows, or PAD in the spare places at the end
    token_of_slot: Tensor  # [models, sentences, length]
    slot_of_token: Tensor  # [models × tokens]


def pack(sentences: Tensor, share_prefixes: bool = False) -> Packed:
    """From [models, sentences, length] ids.

    With `share_prefixes`, a beginning that a sentence has in common with the one before is computed
    once. That is exact only without dropout, so it is for evaluation.
    """
    inputs, targets = sentences[..., :-1], sentences[..., 1:]
    models, _, length = inputs.shape
    needed = targets != PAD
    if share_prefixes:
        needed[:, 1:] &= (inputs[:, 1:] != inputs[:, :-1]).cumsum(-1) > 0
    numbers = needed.flatten(1).cumsum(1)
    count = min(math.ceil(int(numbers[:, -1].max()) / ROUND_TO) * ROUND_TO, needed[0].numel())
    slots = (~needed).flatten(1).argsort(dim=1, stable=True)[:, :count]
    token_of_slot = (numbers - 1).view_as(needed)
    if share_prefixes:
        token_of_slot = (token_of_slot * needed).cummax(1).values
    model = torch.arange(models, device=sentences.device)
    return Packed(
        tokens=inputs.flatten(1).gather(1, slots),
        places=slots % length,
        targets=(targets * needed).flatten(1).gather(1, slots),
        token_of_slot=token_of_slot + count * model[:, None, None],
        slot_of_token=(slots + needed[0].numel() * model[:, None]).flatten(),
    )
