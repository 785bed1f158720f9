"""Tells a preview which of the paths that it read have changed.

Every such path is looked at again and again, so nothing can leave the preview deaf: not a folder that was
replaced, nor a network disk that sends no events. Events only make it quick.
"""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from imsyn.core.problems import Problem
from imsyn.site.engine.disk import AS_LINK, signature_of
from imsyn.site.serving.preview import Preview

QUIET_SECONDS = 0.01  # one save is a burst of events
LONGEST_BURST_SECONDS = 0.2
SLOW_SAVE_SECONDS = 0.5  # how long some editors leave a file empty or missing
IDLE_SECONDS = 0.2  # after a change, requests come first
LOOK_EVERY_SECONDS = 1.0
MAX_OTHER_FOLDERS = 16  # a user has few watches, and shares them with their editor

_SOURCE_FOLDERS = ("site_src", "runs")
_EDITED = (".md", ".yaml", ".bib", ".html", ".css")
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
    """Puts in `written` the paths that may have changed."""

    def __init__(self, preview: Preview) -> None:
        self.preview = preview
        self.written: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._observer = Observer()
        self._watches: dict[str, ObservedWatch] = {}
        self._replaced: set[str] = set()

    def start(self) -> None:
        self._observer.start()
        self._watch_folders_of(self.preview.paths_read())
        threading.Thread(target=self._look_again_and_again, daemon=True).start()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in map(str, filter(None, (event.src_path, event.dest_path))):  # editors save by renaming
            if path in self._watches:
                self._replaced.add(path)
            parts = Path(path).relative_to(self.preview.root).parts
            if not (parts[:1] == ("runs",) and parts[2:3] == ("work",)):  # trials write there all the time
                for each in (path, AS_LINK + path, os.path.dirname(path)):
                    self.written.put(each)

    def _look_again_and_again(self) -> None:
        while True:
            start, paths = time.monotonic(), self.preview.paths_read()
            self._watch_folders_of(paths)
            for path, signature in paths.items():
                if signature_of(path) != signature:
                    self.written.put(path)
            time.sleep(max(LOOK_EVERY_SECONDS, 20 * (time.monotonic() - start)))  # a twentieth of a core

    def _watch_folders_of(self, paths: Iterable[str]) -> None:
        root = str(self.preview.root)
        trees = [f"{root}/{name}" for name in _SOURCE_FOLDERS]
        covered = tuple(f"{tree}/" for tree in trees)
        others = {os.path.dirname(p) for p in paths if p.startswith(f"{root}/") and not p.startswith(covered)}
        wanted = [*trees, *sorted(others | {root})[:MAX_OTHER_FOLDERS]]
        for folder in list(self._watches):
            if folder in self._replaced or folder not in wanted:
                self._replaced.discard(folder)
                self._observer.unschedule(self._watches.pop(folder))
        for folder in wanted:
            if folder not in self._watches and os.path.isdir(folder):
                with suppress(OSError):  # the system has no more watches, and looking will have to do
                    self._watches[folder] = self._observer.schedule(
                        self, folder, recursive=folder in trees, event_filter=_CHANGES
                    )


def follow(
    preview: Preview, written: "queue.SimpleQueue[str]", report: Callable[[list[Problem]], None]
) -> None:
    """Keep a preview up to date, forever. `report` hears of the problems whenever they are not as before."""
    reported: list[Problem] = []
    patience = IDLE_SECONDS
    while True:
        if changed := _next_change(preview, written, patience):
            preview.refresh(changed)
            patience = IDLE_SECONDS
        elif preview.render_next():
            patience = 0.001  # locks are not fair, and a reader may be waiting for this one
        else:
            preview.refresh([])
            patience = LOOK_EVERY_SECONDS
            if (problems := preview.problems()) != reported:
                report(reported := problems)


def _next_change(preview: Preview, written: "queue.SimpleQueue[str]", patience: float) -> list[str]:
    changed = preview.changed_among(_next_burst(written, patience))
    deadline = time.monotonic() + SLOW_SAVE_SECONDS
    while time.monotonic() < deadline and any(map(_may_be_mid_save, changed)):
        changed = preview.changed_among({*changed, *_next_burst(written, 2 * QUIET_SECONDS)})
    return changed


def _next_burst(written: "queue.SimpleQueue[str]", patience: float) -> set[str]:
    paths = set()
    with suppress(queue.Empty):
        paths.add(written.get(timeout=patience))
        deadline = time.monotonic() + LONGEST_BURST_SECONDS
        while time.monotonic() < deadline:
            paths.add(written.get(timeout=QUIET_SECONDS))
    return paths


def _may_be_mid_save(path: str) -> bool:
    """Whether it is a file that people edit, and is empty or gone."""
    try:
        return path.endswith(_EDITED) and not os.path.getsize(path)
    except OSError:
        return True
