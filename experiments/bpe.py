"""Byte-level byte-pair encoding. Merges never cross from one word into the next."""

import functools
import heapq
import re
from collections import Counter, defaultdict
from itertools import pairwise

Pair = tuple[int, int]
WORD = re.compile(r" ?\S+|\s")


def learn_merges(text: str, vocab: int) -> dict[Pair, int]:
    """The token that each pair becomes. The commonest pair goes first, and the lowest ids break a tie."""
    frequency = Counter(WORD.findall(text))
    spelling = {word: list(word.encode()) for word in frequency}
    counts: Counter[Pair] = Counter()
    holders = defaultdict(set)
    queue: list[tuple[int, Pair]] = []

    def tally(word: str, sign: int) -> None:
        for pair in pairwise(spelling[word]):
            counts[pair] += sign * frequency[word]
            holders[pair].add(word)
            heapq.heappush(queue, (-counts[pair], pair))

    for word in frequency:
        tally(word, +1)
    merges: dict[Pair, int] = {}
    while 256 + len(merges) < vocab:
        count, pair = heapq.heappop(queue)
        if -count != counts[pair]:  # the count has changed since this entry was made
            continue
        merges[pair] = 256 + len(merges)
        for word in holders.pop(pair):
            tally(word, -1)
            spelling[word] = merged(spelling[word], pair, merges[pair])
            tally(word, +1)
    return merges


def encode(text: str, merges: dict[Pair, int]) -> list[int]:
    @functools.cache
    def spell(word: str) -> list[int]:
        ids = list(word.encode())
        while known := [pair for pair in pairwise(ids) if pair in merges]:
            earliest = min(known, key=merges.__getitem__)
            ids = merged(ids, earliest, merges[earliest])
        return ids

    return [token for word in WORD.findall(text) for token in spell(word)]


def merged(ids: list[int], pair: Pair, token: int) -> list[int]:
    result: list[int] = []
    for current in ids:
        if result and (result[-1], current) == pair:
            result[-1] = token
        else:
            result.append(current)
    return result
