"""Whether each hypothesis stands as it was written before the run."""

import difflib
from collections import defaultdict

from msgspec import Struct

from imsyn.notes.document import Block, Document
from imsyn.site.outline import Registration

Change = tuple[str, str]  # "same", "removed" or "added", and the words


class History(Struct):
    """By the index of each hypothesis in the notes, or in registered.md for those withdrawn."""

    registrations: dict[int, Registration] = {}
    changes: dict[int, list[Change]] = {}
    withdrawn: dict[int, str] = {}


def compare_with_registered(notes: Document, registered: Document, repeat: bool) -> History:
    history = History()
    current, unmatched = _hypotheses(notes), _hypotheses(registered)
    # The same words make the same hypothesis, then the same anchor, then the same title.
    for feature in ("words", "anchor", "title"):
        by_value: dict[object, list[int]] = defaultdict(list)
        for index, block in reversed(unmatched.items()):
            by_value[repr(getattr(block, feature))].append(index)
        for index, block in list(current.items()):
            value = getattr(block, feature)
            if not (value and (candidates := by_value.get(repr(value)))):
                continue
            match = candidates.pop()
            del current[index]
            if (old := unmatched.pop(match)).words == block.words:
                history.registrations[index] = "registered before a repeat" if repeat else "registered"
            else:
                history.registrations[index] = "edited"
                history.changes[index] = _changes(old.words, block.words)
    history.registrations |= dict.fromkeys(current, "retroactive")
    history.withdrawn = {index: " ".join(block.words) for index, block in unmatched.items() if block.words}
    return history


def _hypotheses(document: Document) -> dict[int, Block]:
    return {index: block for index, block in enumerate(document.blocks) if block.kind == "hypothesis"}


def _changes(old: list[str], new: list[str]) -> list[Change]:
    changes = []
    for tag, i, j, k, m in difflib.SequenceMatcher(None, old, new).get_opcodes():
        pieces = [("same", old[i:j])] if tag == "equal" else [("removed", old[i:j]), ("added", new[k:m])]
        changes += [(kind, " ".join(words)) for kind, words in pieces if words]
    return changes
