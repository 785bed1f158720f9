"""The language: `[PP] the NOUN [PP] VERB`, with nouns tied to the verb by their offset from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imsyn.agreement.settings import Settings
from imsyn.agreement.words import NOUNS, VERBS

PAD, BOS, EOS, UNK, THE, BY, NEAR, FIRST_WORD = range(8)
LENGTH = 11  # of the longest sentence, with its two markers
VERB = 9  # the verb's place when both PPs are present

DATASET_SIZE = 12_000
MAX_DRAWS = 120_000
PAIRS = 1000
CONDITIONS = ("seen_match", "seen_mismatch", "unseen_match", "unseen_mismatch")

Sentences = NDArray[np.int64]  # [..., LENGTH] token ids, padded at the end


def random_stream(seed: int, purpose: str) -> np.random.Generator:
    """Each purpose has its own stream, so that evaluating more often can't change the training."""
    return np.random.Generator(np.random.SFC64([seed, *purpose.encode()]))


@dataclass(frozen=True)
class Grammar:
    settings: Settings

    def dataset(self, seed: int) -> dict[str, Sentences]:
        """Distinct sentences, split 80/10/10."""
        rng = random_stream(seed, "data")
        distinct = np.empty((0, LENGTH), dtype=np.int64)
        for _ in range(MAX_DRAWS // DATASET_SIZE):
            drawn = np.concatenate([distinct, self._draw(rng, DATASET_SIZE, phrase_chance=0.5)])
            as_bytes = drawn.view(f"V{drawn.strides[0]}")  # one value for each sentence
            _, first = np.unique(as_bytes, return_index=True)
            distinct = drawn[np.sort(first)[:DATASET_SIZE]]
            if len(distinct) == DATASET_SIZE:
                break
        parts = np.split(rng.permutation(distinct), [len(distinct) * 8 // 10, len(distinct) * 9 // 10])
        return dict(zip(("train", "valid", "test"), parts, strict=True))

    def pairs(self, condition: str, seed: int, count: int = PAIRS) -> Sentences:
        """[count, 2, LENGTH]: a grammatical sentence, then the same with the verb's number changed."""
        rng = random_stream(seed, condition)
        unseen, mismatch = condition.startswith("unseen"), condition.endswith("mismatch")
        good = self._draw(rng, count, phrase_chance=1, unseen=unseen, mismatch=mismatch)
        bad = good.copy()
        # A lemma's singular and plural are neighbours, so the lowest bit is its number.
        bad[:, VERB] = FIRST_WORD + ((good[:, VERB] - FIRST_WORD) ^ 1)
        return np.stack([good, bad], axis=1)

    def english(self, sentences: Sentences) -> list[str]:
        lemmas = NOUNS[: self.settings.vocab] + VERBS[: self.settings.vocab]
        words = ["", "", "", "", "the", "by", "near", *(form for lemma in lemmas for form in lemma)]
        return [
            " ".join(words[token] for token in sentence if token >= THE) for sentence in sentences.tolist()
        ]

    def _draw(
        self,
        rng: np.random.Generator,
        count: int,
        phrase_chance: float,
        unseen: bool = False,
        mismatch: bool = False,
    ) -> Sentences:
        size, seen = self.settings.vocab, self.settings.vocab - self.settings.holdout
        band = (seen, size) if unseen else (0, seen)
        verb, plural = rng.integers(size, size=count), rng.integers(2, size=count)

        def noun(offset: Sentences, number: Sentences) -> Sentences:
            return np.asarray(FIRST_WORD + 2 * ((verb + offset) % size) + number)

        def phrase() -> list[Sentences]:
            words: list[Sentences | int] = [
                rng.choice([BY, NEAR], count),
                THE,
                noun(rng.integers(*band, size=count), plural ^ mismatch),
            ]
            present = rng.random(count) < phrase_chance
            return [np.where(present, word, PAD) for word in words]

        offset = rng.integers(*band, size=count) if unseen else rng.choice(seen, count, p=self._weights(seen))
        columns: list[Sentences | int] = [
            BOS,
            *phrase(),
            THE,
            noun(offset, plural),
            *phrase(),
            FIRST_WORD + 2 * (size + verb) + plural,
            EOS,
        ]
        gapped = np.stack(np.broadcast_arrays(*columns), axis=1)
        words_first = np.argsort(gapped == PAD, axis=1, kind="stable")  # closes the gaps of absent phrases
        return np.take_along_axis(gapped, words_first, axis=1)

    def _weights(self, seen: int) -> NDArray[np.float64]:
        ranks = np.arange(1.0, seen + 1)
        weights = 1.0 * (ranks == 1) if self.settings.pairing == "oneshot" else ranks**-self.settings.alpha
        return np.asarray(weights / weights.sum())
