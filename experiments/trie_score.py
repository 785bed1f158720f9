"""Prints a character GPT's perplexity on the real text, and writes a sample of what it generates."""

import argparse
import math
from pathlib import Path

import torch
from small_gpt import SmallGPT, mean_loss
from trie_synthesise import training_part
from trie_train import SHAPE, encode


@torch.no_grad()
def generate(model: SmallGPT, length: int = 400, temperature: float = 0.8) -> str:
    ids = [ord("\n")]
    for _ in range(length):
        logits = model(torch.tensor([ids[-model.context :]]))[0, -1]
        ids.append(int(torch.multinomial((logits / temperature).softmax(0), 1)))
    return bytes(ids).decode().strip() + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "text", "sample"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seed", type=int, required=True)
    args = parser.parse_args()

    model = SmallGPT(**SHAPE)
    model.load_state_dict(torch.load(args.model))
    text = args.text.read_text()
    seen = training_part(text)
    held_out = text[len(seen) :]
    print(f"Held-out perplexity: {math.exp(mean_loss(model, encode(held_out))):.4f}")
    print(f"Seen perplexity: {math.exp(mean_loss(model, encode(seen[: len(held_out)]))):.4f}")
    torch.manual_seed(args.seed)
    args.sample.write_text(generate(model))


if __name__ == "__main__":
    main()
