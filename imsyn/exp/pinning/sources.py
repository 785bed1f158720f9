"""What the code that a command leads to says of itself: what it imports, and which files it names."""

import posixpath
import re
from collections import defaultdict
from contextlib import suppress

from imsyn.exp.pinning.inventory import Inventory

_LEADS_FURTHER = re.compile(r"\.(py|ipynb|sh|bash|ya?ml|gin)$", re.IGNORECASE)
_IMPORT = re.compile(r"(?m)(?:^|;)[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., ]+))|\s-m[ \t]+(\w+)")
# A path is told from any other word by the quote, slash or sign beside it.
_PATH_WORD = re.compile(r"(?:[\"'/=]|: )([\w.-]+)|(?<![\w.-])([\w-]++(?:\.\w+|(?=/)))")


class Sources:
    def __init__(self, inventory: Inventory, command: str) -> None:
        """`command` is any text that says how trials start. If it leads to no file, all are read."""
        self._inventory = inventory
        self.imported: set[str] = set()  # top-level names, apart from those that a file finds beside itself
        self._words: set[str] = set()
        self._unread = {name for name in inventory.copied & inventory.in_git if _LEADS_FURTHER.search(name)}
        self._by_module, self._by_word = _indexes(self._unread)
        first = self._scan(posixpath.join(inventory.checkout.folder, "command"), command)
        self._follow(first or set(self._unread))

    def named(self) -> set[str]:
        """The files that are named, alone or by their folder: a guess at what a trial reads."""
        inventory, words = self._inventory, self._words | self.imported
        return {
            name
            for name in inventory.copied | inventory.linked
            if not words.isdisjoint(name.split("/") if name in inventory.nested else name.split("/")[-2:])
            and not posixpath.basename(name).upper().startswith("README")
        }

    def _follow(self, names: set[str]) -> None:
        while names:
            self._unread.discard(name := names.pop())
            with suppress(OSError):
                text = (self._inventory.top / name).read_text(encoding="utf-8", errors="replace")
                names |= self._scan(name, text)

    def _scan(self, file: str, text: str) -> set[str]:
        """Returns the unread files that it leads to."""
        modules = {
            name for found in _IMPORT.findall(text) for name in re.findall(r"(?:^|,) *(\w+)", "".join(found))
        }
        words = {"".join(found) for found in _PATH_WORD.findall(text)} - self._words
        self._words |= words
        beside = posixpath.join(posixpath.dirname(file), "")
        self.imported |= {
            name
            for name in modules
            if self._inventory.copied.isdisjoint([f"{beside}{name}.py", f"{beside}{name}/__init__.py"])
        }
        modules |= {word.partition(".")[0] for word in words if "." in word}  # as in `_target_: models.Wide`
        reached = [self._by_module.pop(name, ()) for name in modules] + [
            self._by_word.pop(word, ()) for word in words
        ]
        return {name for names in reached for name in names} & self._unread


def _indexes(names: set[str]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Files by the names that would import them, and by the words that would name them."""
    by_module: dict[str, list[str]] = defaultdict(list)
    by_word: dict[str, list[str]] = defaultdict(list)
    for name in names:
        *folders, file = name.split("/")
        by_word[file].append(name)
        for key in (*folders, file.rpartition(".")[0]):
            (by_module if file.endswith(".py") else by_word)[key].append(name)
    return by_module, by_word
