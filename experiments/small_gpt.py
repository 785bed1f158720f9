"""A small causal transformer with tied embeddings, for the tokenizer and trie studies."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn import functional as F

LAYERS, HEADS = 2, 2


class SmallGPT(nn.Module):
    def __init__(self, vocab: int, width: int, context: int) -> None:
        super().__init__()
        self.context = context
        self.tokens, self.places = nn.Embedding(vocab, width), nn.Embedding(context, width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, HEADS, 4 * width, 0, "gelu", batch_first=True, norm_first=True)
            for _ in range(LAYERS)
        )
        self.norm = nn.LayerNorm(width)
        for weight in self.parameters():
            if weight.dim() == 2:
                nn.init.normal_(weight, std=0.02)

    def forward(self, ids: Tensor) -> Tensor:
        length = ids.shape[1]
        x = self.tokens(ids) + self.places.weight[:length]
        future = nn.Transformer.generate_square_subsequent_mask(length)
        for layer in self.layers:
            x = layer(x, future, is_causal=True)
        return self.norm(x) @ self.tokens.weight.T

    def loss(self, windows: Tensor, reduction: str = "mean") -> Tensor:
        logits = self(windows[:, :-1]).flatten(0, 1)
        return F.cross_entropy(logits, windows[:, 1:].flatten(), reduction=reduction)


def parameter_count(vocab: int, width: int, context: int) -> int:
    return (vocab + context + 2) * width + LAYERS * (12 * width**2 + 13 * width)


def fit(model: SmallGPT, ids: Tensor, steps: int, batch: int, lr: float) -> Iterator[tuple[int, float]]:
    """Train on random windows, yielding the step and the mean loss of each hundred steps."""
    optimiser = torch.optim.AdamW(model.parameters(), lr, weight_decay=0.1, fused=True)
    # A short warm-up, then a straight line down to zero.
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 50, 1 - step / steps)
    )
    windows, total = ids.unfold(0, model.context + 1, 1), 0.0
    for step in range(1, steps + 1):
        loss = model.loss(windows[torch.randint(len(windows), (batch,))])
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        total += loss.item()
        if step % 100 == 0:
            yield step, total / 100
            total = 0.0


@torch.no_grad()
def mean_loss(model: SmallGPT, ids: Tensor) -> float:
    """Nats for each token, over consecutive windows of the text."""
    windows = ids.unfold(0, model.context + 1, model.context)
    return sum(model.loss(chunk, "sum").item() for chunk in windows.split(16)) / windows[:, 1:].numel()
