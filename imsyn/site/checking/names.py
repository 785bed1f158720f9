"""What each name means from a given page."""

from contextlib import suppress
from datetime import datetime

from imsyn.core.problems import Failure, Mistake, closest
from imsyn.site.engine.step import Step
from imsyn.site.reading.archive import ARCHIVED, Namesake
from imsyn.site.reading.outline import CONTENTS, NAMES_BY_ENDS, OUTLINES, TARGETS, Outline, Target, name_ends
from imsyn.site.reading.sources import Source
from imsyn.site.reading.trials import results_of
from imsyn.stats.runs import FoundRun

_TRIED_FOR_A_HINT = 100


class Names:
    def __init__(self, step: Step, origin: Outline) -> None:
        self.step, self.origin = step, origin

    def resolve(self, name: str) -> Target:
        if not (found := self.step.gather(TARGETS, name)):
            raise Mistake(f"nothing in the notebook is called `{name}`", hint_for(self.step, name))
        return self._choose(name, found)

    def is_visible(self, name: str) -> bool:
        """Whether it means one thing, which this page may show."""
        try:
            return bool((found := self.step.gather(TARGETS, name)) and self._choose(name, found))
        except Mistake:
            return False

    def resolve_investigation(self, name: str) -> Target:
        if not (found := self._of_kind(name, "investigation")):
            pages = self.step.gather(CONTENTS, "page")
            near = closest(name, (page.id for page in pages if page.kind == "investigation"))
            hint = f"Did you mean `{near}`?" if near else f"Create site_src/investigations/{name}.md."
            raise Mistake(f"there is no investigation `{name}`", hint)
        return self._choose(name, found)

    def find_run(self, name: str | None) -> FoundRun:
        """The `RunFinder` of this page's expressions."""
        if name is None:
            if (source := self.origin.source).kind != "run":
                raise Mistake("this page is not a run's", 'Say which run to read: `run="name"`.')
        elif found := self._of_kind(name, "run"):
            source = self._choose(name, found).source
            self._check_still_means(name, source)
        else:
            raise Mistake(f"no run is called `{name}`", hint_for(self.step, name))
        try:
            return FoundRun(source.id, results_of(self.step, source))
        except Failure:
            raise Mistake(f"the results of {source.id} can't be read") from None

    def meant_at(self, name: str, time: datetime) -> str | None:
        """The id of the run that a name meant then: the newest that had begun, a published one first."""
        namesakes = list(self.step.gather(ARCHIVED, name))
        for target in self._of_kind(name, "run"):
            with suppress(Failure):
                started = results_of(self.step, target.source).manifest.started
                was_published = self.step.get(OUTLINES, target.source.path).published is not None
                namesakes.append(Namesake(target.source.id, started, was_published))
        # A run is no candidate for its own hypotheses, which were written before it.
        begun = [each for each in namesakes if each.started <= time and each.id != self.origin.source.id]
        if begun or len(namesakes) != 1:
            return max(begun, key=lambda each: (each.was_published, each.started)).id if begun else None
        return namesakes[0].id

    def _check_still_means(self, name: str, source: Source) -> None:
        """Numbers must not change because the run that they were of has gone, and another has its name."""
        if name == source.id or source == self.origin.source:
            return
        gone = [run.id for run in self.step.gather(ARCHIVED, name) if run.was_published]
        drafts = [each.source for each in self._of_kind(name, "run") if each.draft and each.source != source]
        gone += (
            draft.id
            for draft in drafts
            if draft.id < source.id and self.step.get(OUTLINES, draft.path).published
        )
        if not gone:
            return
        ours, theirs = self.origin.published, self.step.get(OUTLINES, source.path).published
        if not (ours and theirs and ours > theirs):  # a page that came later was written about the new one
            hint = f'Write `run="{source.id}"` if you mean the new one, or bring the old one back.'
            raise Mistake(f"`{name}` may mean {gone[-1]}, which is no longer published", hint)

    def _of_kind(self, name: str, kind: str) -> list[Target]:
        return [target for target in self.step.gather(TARGETS, name) if target.kind == kind]

    def _choose(self, name: str, found: list[Target]) -> Target:
        """A draft finds its own anchors first, so that running something again changes no published page."""
        origin = self.origin
        if origin.draft:
            for target in found:
                if target.block and target.source == origin.source:
                    return target
        published = [target for target in found if not target.draft]
        if not published:
            if origin.draft:
                return found[-1]
            hint = f"Publish {found[-1].source.notes}, or remove this."
            raise Mistake(f"`{name}` is in a draft, and this page is published", hint)
        # An anchor published twice is reported where it is defined, not at each reference.
        if len(published) > 1 and not all(target.block for target in published):
            meanings = [f"the {each.kind} {'in ' * bool(each.block)}{each.source.id}" for each in published]
            hint = "Name a run by its id, or rename the anchor."
            raise Mistake(f"`{name}` could mean {' or '.join(meanings[:10])}", hint)
        return published[0]


def hint_for(step: Step, name: str) -> str:
    by_ends = step.gather(NAMES_BY_ENDS)
    alike = [each for end in name_ends(name) for each in by_ends.get(end, [])[-_TRIED_FOR_A_HINT:]]
    if near := closest(name, alike):
        return f"Did you mean `{near}`?"
    return "Give a block that anchor with `{#…}`, or correct the name."
