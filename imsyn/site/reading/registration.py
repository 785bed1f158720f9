"""Whether each hypothesis stands as it was written before the run."""

import difflib
from collections import defaultdict
from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from imsyn.notes.document import Document
from imsyn.notes.text import plain_text
from imsyn.notes.tree import Block

Registration = Literal["registered", "registered before a repeat", "edited", "retroactive", "withdrawn"]
Change = tuple[str, str]  # "same", "removed" or "added", and the words


class History(Struct):
    registrations: dict[str, Registration] = {}  # by the id of each hypothesis in the notes
    changes: dict[str, list[Change]] = {}
    withdrawn: list[Block] = []  # registered hypotheses that the notes no longer hold


# The same words make the same hypothesis, then the same anchor, then the same title.
_FEATURES: list[Callable[[Block], str]] = [
    lambda block: " ".join(block.words),
    lambda block: block.id if block.anchored else "",
    lambda block: plain_text(block.title).text,
]


def compare_with_registered(notes: Document, registered: Document, repeat: bool) -> History:
    history = History()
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
            if old.words == block.words:
                history.registrations[block.id] = "registered before a repeat" if repeat else "registered"
            else:
                history.registrations[block.id] = "edited"
                history.changes[block.id] = _changes(old.words, block.words)
    history.registrations |= dict.fromkeys(current, "retroactive")
    history.withdrawn = [block for block in unmatched.values() if block.words]
    return history


def _hypotheses(document: Document) -> dict[str, Block]:
    return {block.id: block for block in document.blocks if block.kind == "hypothesis"}


def _changes(old: list[str], new: list[str]) -> list[Change]:
    changes = []
    for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new).get_opcodes():
        pieces = [("same", old[i:j])] if tag == "equal" else [("removed", old[i:j]), ("added", new[k:m])]
        changes += [(kind, " ".join(words)) for kind, words in pieces if words]
    return changes
