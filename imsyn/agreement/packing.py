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
    models, rows, length = inputs.shape
    slots_each = rows * length

    # Which slots of the grid to compute.
    needed = targets != PAD
    if share_prefixes:
        has_diverged = (inputs[:, 1:] != inputs[:, :-1]).cumsum(-1) > 0  # from the sentence before
        needed[:, 1:] &= has_diverged

    # Every model gets as many tokens as the one that needs most. Its needed slots come first, in order.
    needed_so_far = needed.flatten(1).cumsum(1)
    most_needed = int(needed_so_far[:, -1].max())
    tokens_each = min(math.ceil(most_needed / ROUND_TO) * ROUND_TO, slots_each)
    slot_of_token = (~needed).flatten(1).argsort(dim=1, stable=True)[:, :tokens_each]

    token_of_slot = (needed_so_far - 1).view_as(needed)
    if share_prefixes:
        # A shared slot takes its token from the nearest sentence above that computes it.
        token_of_slot = (token_of_slot * needed).cummax(1).values

    model = torch.arange(models, device=sentences.device)
    return Packed(
        tokens=inputs.flatten(1).gather(1, slot_of_token),
        places=slot_of_token % length,
        targets=(targets * needed).flatten(1).gather(1, slot_of_token),
        token_of_slot=token_of_slot + tokens_each * model[:, None, None],
        slot_of_token=(slot_of_token + slots_each * model[:, None]).flatten(),
    )
