"""The words of a citation, in the author-year style."""

import string
from collections import defaultdict

from msgspec import structs

from imsyn.notes.tree import Citation
from imsyn.site.reading.bibliography import Work


def told_apart(works: dict[str, Work]) -> dict[str, Work]:
    """Those of one page that would read alike become 2020a and 2020b."""
    alike, lettered = defaultdict(list), {}
    for key, work in works.items():
        alike[work.label()].append(key)
    for keys in (keys for keys in alike.values() if len(keys) > 1):
        for key, letter in zip(keys, string.ascii_lowercase, strict=False):
            lettered[key] = structs.replace(works[key], year=(works[key].year or "n.d.-") + letter)
    return works | lettered


def citation_parts(citation: Citation, works: dict[str, Work]) -> tuple[str, dict[str, str], str]:
    """The names before its brackets, what stands within them for each key, and what ends them."""
    names, locator = "", ""
    labels: dict[str, str] = {}
    for cited in (cited for cited in citation.works if cited.key in works):
        work = works[cited.key]
        if locator:  # of the work before
            labels[next(reversed(labels))] += f", {locator}"
        if citation.in_sentence:
            names = f"{work.short} "
        is_year = cited.year_only or citation.in_sentence
        label = f"{cited.before} {work.year or 'n.d.' if is_year else work.label(citation.words_before)}"
        labels[cited.key] = "; ".join(filter(None, [labels.pop(cited.key, ""), label.strip()]))
        locator = cited.after
    return names, labels, locator
