"""Trains a character GPT on a corpus of ASCII text, and saves it."""

import argparse
import json
from pathlib import Path

import torch
from small_gpt import SmallGPT, fit

SHAPE = {"vocab": 128, "width": 64, "context": 128}


def encode(text: str) -> torch.Tensor:
    return torch.tensor(list(text.encode("ascii")))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--lr", type=float, required=True)
    for name in ("--steps", "--batch", "--seed"):
        parser.add_argument(name, type=int, required=True)
    args = parser.parse_args()

    torch.manual_seed(args.seed)
    model = SmallGPT(**SHAPE)
    for step, loss in fit(model, encode(args.corpus.read_text()), args.steps, args.batch, args.lr):
        print(json.dumps({"step": step, "train_loss": loss}))
    torch.save(model.state_dict(), args.out)


if __name__ == "__main__":
    main()
