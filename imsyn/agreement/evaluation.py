"""Scores models on minimal pairs."""

import numpy as np
import torch
from torch import Tensor

from imsyn.agreement.grammar import CONDITIONS, PAIRS, Grammar, Sentences
from imsyn.agreement.model import Models
from imsyn.agreement.packing import pack

PAIRS_AT_ONCE = 100


@torch.no_grad()
def evaluate(models: Models, grammars: list[Grammar], seeds: list[int]) -> list[dict[str, float]]:
    """For each model and condition, the percentage of pairs whose grammatical sentence is likelier."""
    scores: list[dict[str, float]] = [{} for _ in seeds]
    for condition in CONDITIONS:
        drawn = [
            _sorted(grammar.pairs(condition, seed)) for grammar, seed in zip(grammars, seeds, strict=True)
        ]
        pairs = torch.from_numpy(np.stack(drawn)).to(models.words.device)  # [models, pairs, 2, length]
        # Within a chunk, each grammatical sentence is followed by its ungrammatical twin.
        chunks = [chunk.flatten(1, 2) for chunk in pairs.split(PAIRS_AT_ONCE, dim=1)]
        totals = torch.cat([log_probabilities(models, chunk) for chunk in chunks], dim=1)
        grammatical, ungrammatical = totals[:, 0::2], totals[:, 1::2]
        margins = grammatical - ungrammatical  # [models, pairs]
        for score, margin in zip(scores, margins, strict=True):
            # A model that has diverged has no score, which is not the same as getting every pair wrong.
            score[condition] = 100 * int((margin > 0).sum()) / PAIRS if margin.isfinite().all() else np.nan
    return scores


def log_probabilities(models: Models, sentences: Tensor) -> Tensor:
    """Of each of [models, sentences, length] sentences, all of full length."""
    batch = pack(sentences, share_prefixes=True)
    next_token: Tensor = models(batch).flatten(0, 1)  # [models × tokens, vocabulary]
    of_each_word = next_token[batch.token_of_slot, sentences[..., 1:]]  # [models, sentences, length - 1]
    return of_each_word.sum(-1)


def _sorted(pairs: Sentences) -> Sentences:
    """Neighbours then share the longest beginnings."""
    return pairs[np.lexsort(pairs[:, 0].T[::-1])]
