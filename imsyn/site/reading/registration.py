"""Whether each hypothesis stands as it was written before the run."""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from imsyn.notes.document import Document
from imsyn.notes.text import plain_text
from imsyn.notes.tree import Block, By, walk

Registration = Literal["registered", "registered before a repeat", "edited", "retroactive", "withdrawn"]
Change = tuple[str, str]  # "same", "removed" or "added", and the words


RUN_NAME = re.compile(r"""\brun\s*=\s*["'“‘]([^"'”’]*)["'”’]""")


class History(Struct):
    unchanged: Registration = "registered"  # what a hypothesis is if nothing about it has changed
    registrations: dict[str, Registration] = {}  # by the id of each hypothesis in the notes
    versions: dict[str, tuple[str, str]] = {}  # the words of each edited one, before and after
    changed_by: dict[str, By] = {}  # an LLM, if one wrote any of either version
    lines: dict[str, int] = {}  # where each stands in registered.md
    renamed: dict[str, list[tuple[str, str]]] = {}  # where only runs' names differ: each, and what it became
    withdrawn: list[Block] = []  # registered hypotheses that the notes no longer hold


# The same words make the same hypothesis, then those but for runs' names, then the anchor, then the title.
_FEATURES: list[Callable[[Block], str]] = [
    lambda block: " ".join(block.words),
    lambda block: RUN_NAME.sub("", " ".join(block.words)),
    lambda block: block.id if block.anchored else "",
    lambda block: plain_text(block.title).text,
]


def compare_with_registered(notes: Document, registered: Document, repeat: bool) -> History:
    history = History("registered before a repeat" if repeat else "registered")
    current, unmatched = _hypotheses(notes), _hypotheses(registered)
    for feature in _FEATURES if unmatched else []:
        candidates: dict[str, list[Block]] = defaultdict(list)
        for old in reversed(unmatched.values()):
            candidates[feature(old)].append(old)
        for block in list(current.values()):
            if not ((value := feature(block)) and candidates[value]):
                continue
            old = candidates[value].pop()
            del current[block.id], unmatched[old.id]
            _compare(history, old, block)
    history.registrations |= dict.fromkeys(current, "retroactive")
    history.withdrawn = [block for block in unmatched.values() if block.words]
    return history


def _compare(history: History, old: Block, new: Block) -> None:
    history.lines[new.id] = old.line
    history.registrations[new.id] = history.unchanged if old.words == new.words else "edited"
    if old.words == new.words:
        return
    history.versions[new.id] = " ".join(old.words), " ".join(new.words)
    nodes = (node for block in (old, new) for node in (block, *walk([*block.title, *block.children])))
    history.changed_by[new.id] = "llm" if any(node.by == "llm" for node in nodes) else "author"
    before, after = map(RUN_NAME.split, history.versions[new.id])
    if before[::2] == after[::2]:
        names = zip(before[1::2], after[1::2], strict=True)
        history.renamed[new.id] = [(was, now) for was, now in names if was != now]


def _hypotheses(document: Document) -> dict[str, Block]:
    return {block.id: block for block in document.blocks if block.kind == "hypothesis"}


def changes_between(before: str, after: str) -> list[Change]:
    old, new, changes = before.split(), after.split(), []
    for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new).get_opcodes():
        pieces = [("same", old[i:j])] if tag == "equal" else [("removed", old[i:j]), ("added", new[k:m])]
        changes += [(kind, " ".join(words)) for kind, words in pieces if words]
    return changes
