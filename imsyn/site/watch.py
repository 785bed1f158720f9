"""Keeps a preview up to date with the files, and its list of problems complete."""

import queue
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from imsyn.core.files import is_visible
from imsyn.core.problems import Problem
from imsyn.site.preview import Preview

QUIET_SECONDS = 0.01  # one save is a burst of events
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, preview: Preview, watching: bool) -> None:
        self.preview = preview
        self.paths: queue.SimpleQueue[str] = queue.SimpleQueue()
        if watching:
            observer = Observer()
            for name in ("site_src", "runs"):
                (preview.root / name).mkdir(exist_ok=True)
                observer.schedule(self, str(preview.root / name), recursive=True, event_filter=_CHANGES)
            observer.start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in filter(None, (event.src_path, event.dest_path)):  # editors save by renaming
            parts = Path(str(path)).relative_to(self.preview.root).parts
            if all(map(is_visible, parts)) and not (parts[0] == "runs" and parts[2:3] == ("work",)):
                self.paths.put("/".join(parts))

    def run(self, report: Callable[[list[Problem]], None]) -> None:
        """Forever. `report` hears of the problems whenever all are known and they are not as before."""
        reported: list[Problem] = []
        while True:
            if self.paths.empty() and self.preview.check_next():
                time.sleep(0)  # locks are not fair, and a reader may be waiting for this one
                continue
            if self.paths.empty() and (problems := self.preview.problems()) != reported:
                report(reported := problems)
            if paths := self._next_burst():
                self.preview.refresh(paths)
            else:
                self.preview.notice_dead_runs()

    def _next_burst(self) -> list[str]:
        paths = []
        with suppress(queue.Empty):
            paths.append(self.paths.get(timeout=2))
            while len(paths) < 1000:
                paths.append(self.paths.get(timeout=QUIET_SECONDS))
        return paths
