"""A character-level MLP that predicts the next letter of a name (after Bengio et al. 2003).

The model is so small that a framework's overhead would be most of each step, so this is numpy with the
gradients written out.
"""

import random
from pathlib import Path

import numpy as np

from imsyn import Trial

ALPHABET = ".abcdefghijklmnopqrstuvwxyz"


def describe_params(params: dict) -> dict:
    names = "distinct names" if params["distinct"] else "names"
    return {
        "setup": {
            "model": "embeddings, one tanh layer and a softmax over 27 characters, with N(0, 1) weights",
            "training": f"plain SGD at rate 0.1, then 0.01 from step {params['decay_at']:,}",
            "data": f"US Social Security {names}, shuffled by each seed and split 80/10/10",
        },
        "evaluation": "Mean cross-entropy in nats for each character, over the whole split.",
        "instrument": "cross-entropy on the validation names",
    }


def train(trial: Trial) -> dict[str, float]:
    params, rng = trial.params, np.random.default_rng(trial.seed)
    names = Path(params["names"]).read_text().split()
    if params["distinct"]:
        names = sorted(set(names))
    random.Random(trial.seed).shuffle(names)
    first, second = len(names) * 8 // 10, len(names) * 9 // 10
    parts = names[:first], names[first:second], names[second:]
    training, validation, test = (examples(part, params["context"]) for part in parts)

    model = Model(rng, params["context"], params["embedding"], params["hidden"], params["output_scale"])
    initial_loss = model.loss(validation)
    for step in range(1, params["steps"] + 1):
        batch = training[rng.integers(len(training), size=params["batch"])]
        model.descend(batch, rate=0.1 if step <= params["decay_at"] else 0.01)
        if step % 10_000 == 0:
            trial.log(step=step, val_loss=model.loss(validation))
    return {
        "val_loss": model.loss(validation),
        "train_loss": model.loss(training),
        "test_loss": model.loss(test),
        "initial_loss": initial_loss,
    }


def examples(names: list[str], context: int) -> np.ndarray:
    """A row for each character: those before it, then itself."""
    padded = [[0] * context + [ALPHABET.index(letter) for letter in name] + [0] for name in names]
    return np.array([ids[i : i + context + 1] for ids in padded for i in range(len(ids) - context)])


class Model:
    def __init__(
        self, rng: np.random.Generator, context: int, embedding: int, hidden: int, output_scale: float
    ) -> None:
        def normal(*shape: int) -> np.ndarray:
            return rng.standard_normal(shape, dtype=np.float32)

        self.letters = normal(len(ALPHABET), embedding)
        self.w1, self.b1 = normal(context * embedding, hidden), normal(hidden)
        self.w2, self.b2 = normal(hidden, len(ALPHABET)) * output_scale, normal(len(ALPHABET)) * output_scale
        self.one_hot = np.eye(len(ALPHABET), dtype=np.float32)

    def forward(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        inputs = self.letters[rows[:, :-1]].reshape(len(rows), -1)
        hidden = np.tanh(inputs @ self.w1 + self.b1)
        logits = hidden @ self.w2 + self.b2
        logits -= logits.max(axis=1, keepdims=True)
        return inputs, hidden, logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))

    def loss(self, rows: np.ndarray) -> float:
        return -float(self.forward(rows)[2][np.arange(len(rows)), rows[:, -1]].mean(dtype=np.float64))

    def descend(self, rows: np.ndarray, rate: float) -> None:
        inputs, hidden, log_probabilities = self.forward(rows)
        d_logits = (np.exp(log_probabilities) - self.one_hot[rows[:, -1]]) * (rate / len(rows))
        d_hidden = d_logits @ self.w2.T * (1 - hidden**2)
        d_inputs = (d_hidden @ self.w1.T).reshape(-1, self.letters.shape[1])
        self.w2 -= hidden.T @ d_logits
        self.b2 -= d_logits.sum(axis=0)
        self.w1 -= inputs.T @ d_hidden
        self.b1 -= d_hidden.sum(axis=0)
        self.letters -= self.one_hot[rows[:, :-1].ravel()].T @ d_inputs
