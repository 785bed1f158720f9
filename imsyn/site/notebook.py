"""The second phase: the pages' outlines, linked. Each part is worked out when it is first asked for."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from imsyn.core.problems import Failure, Mistake
from imsyn.notes.document import PAGE
from imsyn.record.folder import RunFolder
from imsyn.record.results import Results
from imsyn.site.bibliography import Work
from imsyn.site.config import Config
from imsyn.site.graph import Graph
from imsyn.site.outline import Outline
from imsyn.site.sources import Source
from imsyn.site.targets import Node, Targets
from imsyn.stats.runs import FoundRun, RunFinder


class Notebook:
    def __init__(
        self,
        root: Path,
        config: Config,
        works: dict[str, Work],
        outlines: list[Outline],
        preview: bool = False,
    ) -> None:
        """A `preview` shows drafts too. Otherwise they are only checked, and nothing shown can see them."""
        self.root, self.config, self.works, self.preview = root, config, works, preview
        self.outlines = outlines
        self.shown = [page for page in outlines if preview or not page.draft]
        self.targets = Targets(outlines)
        self.results = functools.lru_cache(maxsize=64)(self._read_results)

    def _read_results(self, source: Source) -> Results:
        return Results.read(RunFolder(self.root / source.path))

    def run_finder(self, page: Outline) -> RunFinder:
        """Finds runs by name, as one page sees them."""

        def find(name: str | None) -> FoundRun:
            if name is None and page.source.kind != "run":
                raise Mistake("this page is not a run's", 'Say which run to read: `run="name"`.')
            try:
                source = page.source if name is None else self.targets.resolve_run(name, page).page.source
                return FoundRun(source.id, self.results(source))
            except Mistake as cause:
                raise Mistake(cause.message, cause.hint or self.targets.hint_for(str(name))) from None
            except Failure:
                raise Mistake(f"the results of {source.id} can't be read") from None

        return find

    def node(self, page: Outline, block: int = PAGE) -> Node:
        return self.targets.nodes[page.source][block]

    def blocks(self, page: Outline) -> list[Node]:
        return self.targets.nodes[page.source][:-1]

    def nodes(self) -> Iterator[Node]:
        return (node for page in self.shown for node in self.targets.nodes[page.source])

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.targets, self.nodes())

    @cached_property
    def urls(self) -> dict[str, Outline]:
        return {page.source.url: page for page in self.outlines}

    @cached_property
    def runs(self) -> list[Outline]:
        """Newest first."""
        runs = [page for page in self.shown if page.run]
        return sorted(runs, key=lambda page: (page.day, page.source.path), reverse=True)

    @cached_property
    def investigations(self) -> dict[str, Outline]:
        found = {page.source.id: page for page in self.shown if page.source.kind == "investigation"}
        return dict(sorted(found.items(), key=lambda item: item[0].split("/")))

    def lineage(self, investigation: str) -> list[Outline]:
        """An investigation and those that it is part of, outermost first."""
        parts = investigation.split("/")
        names = ("/".join(parts[: depth + 1]) for depth in range(len(parts)))
        return [self.investigations[name] for name in names if name in self.investigations]

    @cached_property
    def members(self) -> dict[str, list[Outline]]:
        """Each investigation's runs and pages, those of its parts included. Newest first."""
        members = defaultdict(list)
        for page in (*self.runs, *(page for page in self.shown if page.source.kind == "page")):
            for investigation in self.lineage(page.investigation):
                members[investigation.source.id].append(page)
        return members
