"""Whether means were scored on the same examples. An arm that skips the hard ones would otherwise win."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, KeysView
from typing import NamedTuple

from imsyn.stats.noise import Mean, examples_of


class Shortfall(NamedTuple):
    mean: Mean
    lacking: int  # of the examples that the fullest has
    fullest: Mean
    total: int


def shortfalls(means: Iterable[Mean]) -> list[Shortfall]:
    """Trial by trial, since each seed may draw its own examples. Sets with no id in common are apart."""
    alike: dict[Hashable, dict[Mean, KeysView[str]]] = defaultdict(dict)
    for mean in means:
        if draws := examples_of(mean):
            for replicate, scores in enumerate(mean.results.scores_by_trial(mean.cell, mean.metric)):
                alike[draws.scope, mean.metric, replicate][mean] = scores.by_id.keys()
    found: dict[Mean, Shortfall] = {}
    for ids_of in alike.values():
        fullest, every = max(ids_of.items(), key=lambda each: len(each[1]))
        for mean, ids in ids_of.items():
            if mean != fullest and ids != every and not ids.isdisjoint(every):
                found.setdefault(mean, Shortfall(mean, len(every - ids), fullest, len(every)))
    return list(found.values())
