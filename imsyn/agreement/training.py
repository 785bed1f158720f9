"""Trains models of one shape side by side, each on its own data and seed."""

import copy
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from imsyn.agreement.grammar import LENGTH, PAD, Grammar, Sentences, random_stream
from imsyn.agreement.model import Dropout, Models
from imsyn.agreement.packing import pack
from imsyn.agreement.settings import Settings


class Trainer:
    """`models` keeps the weights in float32. In lower precision, a copy of it does the arithmetic."""

    def __init__(self, settings: Settings, seeds: list[int], device: str, precision: str = "float32") -> None:
        torch.set_num_threads(1)  # sums, and so results, would otherwise depend on the number of cores
        self.models = self.working = Models(settings, seeds).to(device)
        if precision != "float32":
            self.working = copy.deepcopy(self.models).to(getattr(torch, precision))
        self.weights: list[Tensor] = list(self.models.parameters())
        self.working_weights: list[Tensor] = list(self.working.parameters())
        self.gradients = [torch.zeros_like(weight) for weight in self.weights]
        for weight, gradient in zip(self.weights, self.gradients, strict=True):
            weight.grad = gradient
        self.drop = _dropout(settings.dropout, seeds[0], device)
        matrices = [weight for weight in self.weights if weight.shape[1] > 1]
        gains_and_biases = [weight for weight in self.weights if weight.shape[1] == 1]
        groups = [
            {"params": matrices, "weight_decay": 0.1},
            {"params": gains_and_biases, "weight_decay": 0.0},
        ]
        self.optimiser = torch.optim.AdamW(groups, lr=settings.lr, betas=(0.9, 0.95), fused=True)

    def losses(self, sentences: Tensor) -> Tensor:
        """Each model's mean loss per token on its batch of [models, sentences, length] ids."""
        batch = pack(sentences)
        real = batch.targets != PAD
        predicted: Tensor = self.working(batch, self.drop)  # [models, tokens, vocabulary]
        of_targets = predicted.gather(2, batch.targets.unsqueeze(2)).squeeze(2)  # [models, tokens]
        return -(of_targets * real).sum(1) / real.sum(1)

    def step(self, sentences: Tensor) -> None:
        gradients = torch.autograd.grad(self.losses(sentences).sum(), self.working_weights)
        with torch.no_grad():
            torch._foreach_copy_(self.gradients, gradients)
            self._clip_each_model()
            self.optimiser.step()
            if self.working is not self.models:
                torch._foreach_copy_(self.working_weights, self.weights)

    def _clip_each_model(self) -> None:
        by_weight = torch.stack([gradient.flatten(1).norm(dim=1) for gradient in self.gradients])
        norms = by_weight.norm(dim=0)  # [models]
        if norms.max() > 1:
            scales = (1 / (norms + 1e-6)).clamp(max=1)[:, None, None]
            for gradient in self.gradients:
                gradient.mul_(scales)


def batches(grammars: list[Grammar], seeds: list[int], device: str) -> Iterator[Tensor]:
    """Without end, a batch for each model. The data stays on the device."""
    datasets = [grammar.dataset(seed)["train"] for grammar, seed in zip(grammars, seeds, strict=True)]
    blank = np.full((1, LENGTH), PAD)  # the last row, which fills up an epoch's short batch
    sentences = torch.from_numpy(np.concatenate([*datasets, blank])).to(device)
    starts = np.cumsum([0, *map(len, datasets)])
    size = grammars[0].settings.batch
    orders = [_order(starts[i], starts[i + 1], size, seed) for i, seed in enumerate(seeds)]
    for rows in zip(*orders, strict=True):
        yield sentences[torch.from_numpy(np.stack(rows)).to(device)]


def _order(start: int, end: int, size: int, seed: int) -> Iterator[Sentences]:
    """Batches of row numbers, shuffled anew for each epoch. -1 is the blank row."""
    rng = random_stream(seed, "order")
    while True:
        epoch = rng.permutation(np.arange(start, end))
        yield from np.pad(epoch, (0, -len(epoch) % size), constant_values=-1).reshape(-1, size)


def _dropout(rate: float, seed: int, device: str) -> Dropout:
    if not rate:
        return lambda x: x
    if device != "cpu":
        torch.manual_seed(seed)
        return lambda x: torch.nn.functional.dropout(x, rate)
    # On a CPU torch spends a tenth of the step drawing masks. Sixteen raw bits an element cost far less.
    bits = random_stream(seed, "dropout").bit_generator
    threshold = min(round(rate * 2**16), 2**16 - 1)
    scale = np.float32(2**16 / (2**16 - threshold))

    def drop(x: Tensor) -> Tensor:
        draws = bits.random_raw(x.numel() // 4 + 1).view(np.uint16)[: x.numel()]
        mask = torch.from_numpy((draws >= threshold) * scale)
        return x * mask.view(x.shape).to(x.dtype)

    return drop
