"""Whether the author has reviewed an LLM's block, or a page's own prose, as it now stands."""

import hashlib

from msgspec import Struct

from imsyn.notes.document import Document, Section
from imsyn.notes.text import plain_text
from imsyn.notes.titles import title_of
from imsyn.notes.tree import Citation, Expectation, LiveNumber, Reference, Slot, Text, walk
from imsyn.site.checking.findings import Review
from imsyn.site.checking.slots import Resolver, Uses
from imsyn.site.engine.facts import Table
from imsyn.site.reading.outline import Target
from imsyn.site.reading.pages import NOTES
from imsyn.stats.inquiry import ONE_SEED
from imsyn.stats.looks import FIRST_LEVEL
from imsyn.stats.noise import noise_of
from imsyn.stats.significance import Test, half_width
from imsyn.stats.verdicts import Judgement


class Reviewable(Struct, array_like=True, gc=False):
    """A block, or a page's own prose, with an LLM's text in it."""

    line: int
    kind: str
    anchor: str
    review: Review


REVIEWABLE = Table("reviewable", list[Reviewable], bulky=True)  # by the source's path, drafts included


def review_of(resolver: Resolver, section: Section, uses: Uses, stamp: str | None) -> Review:
    if not _has_llm_text(section):
        return "author"
    if stamp is None:
        return "unreviewed"
    holds = stamp == stamp_for(resolver, section, uses) or _first_form_holds(resolver, section, uses, stamp)
    return "reviewed" if holds else "lapsed"


def stamp_of(document: Document, section: Section) -> str | None:
    return section.block.stamp if section.block else document.front.stamp


def stamp_for(resolver: Resolver, section: Section, uses: Uses) -> str:
    """A digest of what a reader sees: its words, live numbers and verdicts, and the titles it quotes."""
    numbers = [resolver.resolved.number_text(expression) for expression in uses.numbers]
    verdicts = [line.outcome.label for line in (uses.verdict.lines if uses.verdict else [])]
    return _digest(section, [*numbers, *verdicts, *(_title(resolver, target) for target in uses.quoted)])


def as_written(slot: Slot) -> Text:
    match slot:
        case Reference():
            words = f"@{{{slot.target}{'|' * bool(slot.words)}{slot.words}}}"
        case LiveNumber():
            words = f"{{{{ {slot.expression} }}}}"
        case Citation():
            words = f"[{'; '.join(f'{work.before} @{work.key} {work.after}'.strip() for work in slot.works)}]"
        case Expectation():
            words = "".join(f"{condition.expression}\n" for condition in slot.conditions)
    return Text(slot.by, slot.line, words)


def _has_llm_text(section: Section) -> bool:
    if section.block and section.block.by != "author":
        return True
    return any(node.by != "author" for node in walk(section.nodes))


def _digest(section: Section, shown: list[str], as_released: bool = False) -> str:
    """Stamps are stored in notes, so those already made must stay valid."""
    if block := section.block:
        words = [block.kind, *((as_released and block.released_words) or block.words)]
    else:
        words = plain_text(section.nodes, as_written).text.split()
    of_words = hashlib.sha1(" ".join(words).encode()).hexdigest()
    return hashlib.sha256(" ".join([of_words, *shown]).encode()).hexdigest()[:12]


def _title(resolver: Resolver, target: Target) -> str:
    """Its words, with expressions for its live numbers: those are for its own review to vouch for."""
    document = resolver.step.get(NOTES, target.source.path).document
    block = next((block for block in document.blocks if block.id == target.block), None)
    title = title_of(block, lambda expression: expression) if block else document.title
    return " ".join(plain_text(title, as_written).text.split())


def _first_form_holds(resolver: Resolver, section: Section, uses: Uses, stamp: str) -> bool:
    """Version 0.1 stamped only words and numbers, and gave a small number no further digits."""
    numbers = resolver.resolved.numbers
    shown = [numbers[expression].fixed if expression in numbers else "?" for expression in uses.numbers]
    lines = uses.verdict.lines if uses.verdict else []
    return stamp == _digest(section, shown, as_released=True) and all(map(_was_judged_alike, lines))


def _was_judged_alike(line: Judgement) -> bool:
    """Version 0.1 decided a condition only where the bounds of its means were apart."""

    def is_apart(test: Test) -> bool:
        alone = [noise_of({mean: weight}) for mean, weight in test.weights.items()]
        return test.margin > sum(half_width(noise, FIRST_LEVEL / test.chances) for noise in alone)

    if line.inquiry is None or line.verdict in (None, "observed"):
        return line.obstacle == ONE_SEED
    if line.as_planned().outcome != line.outcome:  # the stamp may be from before the run grew
        return False
    return all(map(is_apart, line.inquiry.finding.tests or [])) == (line.verdict != "inconclusive")
