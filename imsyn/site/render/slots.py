"""Fills the slots in a page's notes, and reports those that can't be filled."""

from html import escape
from urllib.parse import quote, unquote, urlsplit

from markupsafe import Markup

from imsyn.core.problems import Mistake, error, suggest
from imsyn.notes.document import SLOT, Citation, Expectation, Link, LiveNumber, Reference, Slot
from imsyn.site.bibliography import Work
from imsyn.site.links import linked_path, place_in_site
from imsyn.site.outline import Outline
from imsyn.site.render.context import Context, Rendered, base_of
from imsyn.stats.evaluate import Evaluator
from imsyn.stats.verdicts import Judgement, judge


class SlotFiller:
    def __init__(self, context: Context, page: Outline, slots: list[Slot], rendered: Rendered) -> None:
        self.context, self.notebook, self.page, self.rendered = context, context.notebook, page, rendered
        self.cited: dict[str, Work] = {}
        self._filled = [self._fill(slot) for slot in slots]

    def html(self, with_slots: str) -> Markup:
        return Markup(SLOT.sub(lambda slot: self._filled[int(slot[1])], with_slots))

    def complain(self, message: str, hint: str, line: int) -> None:
        self.rendered.problems.append(error(message, hint, self.notebook.root / self.page.source.notes, line))

    def _fill(self, slot: Slot) -> str:
        match slot:
            case Reference():
                return self._reference(slot)
            case LiveNumber():
                return self._number(slot)
            case Citation():
                return self._citation(slot)
            case Expectation():
                return self._expectation(slot)
            case Link():
                return self._link(slot)

    def _reference(self, slot: Reference) -> str:
        context, targets = self.context, self.notebook.targets
        try:
            node = targets.resolve(slot.target, self.page)
        except Mistake as cause:
            self.complain(cause.message, cause.hint or targets.hint_for(slot.target), slot.line)
            return context.theme.piece("broken", f"@{{{slot.target}}}")
        if slot.words or slot.in_link:
            href = None if slot.in_link else context.href(node, self.page)
            return context.theme.piece("reference", context.quote(node), href, slot.words)
        return context.links("reference", [node], self.page)[0]

    def _number(self, slot: LiveNumber) -> str:
        evaluator = Evaluator(self.notebook.run_finder(self.page))
        try:
            text = evaluator.number(slot.expression).text()
        except Mistake as cause:
            self.complain(cause.message, cause.hint, slot.line)
            return self.context.theme.piece("broken", f"{{{{ {slot.expression} }}}}")
        sources = [f"{run}: {selection.describe()}" for run, selection in evaluator.selections.values()]
        return self.context.theme.piece("number", text, "\n".join([slot.expression, *sources]), slot.in_link)

    def _citation(self, slot: Citation) -> str:
        works = self.notebook.works
        for key in slot.keys:
            if key not in works:
                hint = suggest(key, works) or "Add it to site_src/references.bib."
                self.complain(f"the bibliography has no `{key}`", hint, slot.line)
        known = {key: works[key] for key in slot.keys if key in works}
        self.cited |= known
        labels = {key: work.label(slot.words_before) for key, work in known.items()}
        macro = "source" if slot.of_figure and not slot.in_link else "citation"
        return self.context.theme.piece(macro, labels, slot.locator, slot.in_link)

    def _expectation(self, slot: Expectation) -> str:
        rows = []
        for condition in slot.conditions:
            try:
                judgement = judge(self.notebook.run_finder(self.page), condition.expression)
            except Mistake as cause:
                message, hint = cause.args
                self.complain(message, hint, condition.line)
                judgement = Judgement(None, message)
            rows.append((condition.expression, judgement))
        return self.context.theme.piece("expectation", rows)

    def _link(self, slot: Link) -> str:
        path = linked_path(self.notebook, self.page, slot.address)
        self.rendered.linked.append(str(path))
        try:
            url, file = place_in_site(self.notebook, self.page, path)
        except Mistake as cause:
            self.complain(f"can't link to {unquote(slot.address)}: {cause.message}", cause.hint, slot.line)
            return "#"
        if file:
            self.rendered.files[url] = file
        parts = urlsplit(slot.address)
        suffix = "".join(mark + part for mark, part in (("?", parts.query), ("#", parts.fragment)) if part)
        return escape(base_of(self.page.source.url) + quote(url) + suffix)
