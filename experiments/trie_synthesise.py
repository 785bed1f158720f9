"""Writes a corpus by walking a character trie of a text, with its once-only paths cut short.

The trie is held as the sorted list of the text's substrings of one length. A walk from the root that
follows the counts is then a uniform choice among them, and a path becomes once-only where it parts
from both of its neighbours in the list.
"""

import argparse
import json
import random
from collections import defaultdict
from itertools import pairwise
from os.path import commonprefix
from pathlib import Path


def training_part(text: str) -> str:
    """The first nine tenths. The trie never sees the rest."""
    return text[: len(text) * 9 // 10]


def shared_lengths(text: str, depth: int) -> list[int]:
    """For each position, how many characters of its path some other position also takes."""
    order = sorted(range(len(text) - depth), key=lambda start: text[start : start + depth])
    shared = [0] * len(order)
    for a, b in pairwise(order):
        common = len(commonprefix([text[a : a + depth], text[b : b + depth]]))  # noqa: RUF071 (not paths)
        shared[a], shared[b] = max(shared[a], common), common
    return shared


def pruned(tail: str, prune: str) -> str:
    spaces = [index for index, character in enumerate(tail) if index and character.isspace()]
    if prune == "head":
        return tail[:1]
    if prune == "none" or not spaces:
        return tail
    return tail[: spaces[0] if prune == "first_space" else spaces[-1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--prune", choices=["none", "last_space", "first_space", "head"], required=True)
    for name in ("--depth", "--characters", "--seed"):
        parser.add_argument(name, type=int, required=True)
    args = parser.parse_args()

    text, rng = training_part(args.text.read_text()), random.Random(args.seed)
    shared = shared_lengths(text, args.depth)
    starts = defaultdict(list)
    for start in range(len(shared)):
        starts[text[start]].append(start)

    walks, tails, length, bridge = [], [], 0, text[0]
    while length < args.characters:
        start = rng.choice(starts[bridge])
        fork = start + shared[start]
        tails.append(pruned(text[fork : start + args.depth], args.prune))
        walks.append(text[start:fork] + tails[-1])
        length += len(walks[-1])
        bridge = text[start + len(walks[-1])]  # the next walk begins with what really came next
    args.out.write_text("".join(walks))
    print(json.dumps({"tail_kept": sum(map(len, tails)) / len(tails), "walk_length": length / len(walks)}))


if __name__ == "__main__":
    main()
