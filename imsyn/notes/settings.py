"""What a notebook decides for all of its notes."""

from typing import Annotated

from msgspec import Meta, Struct

from imsyn.core.problems import Mistake, suggest
from imsyn.notes.tree import By

Language = Annotated[
    str,
    Meta(pattern=r"^([A-Za-z]{2,3}(-[A-Za-z0-9]+)*)?$", description="It is a code like de or zh-Hans."),
]


class Writer(Struct, frozen=True):
    name: str
    llm: bool = False

    @property
    def by(self) -> By:
        return "llm" if self.llm else "author"

    @property
    def label(self) -> str:
        return self.name or ("an LLM" if self.llm else "the author")


AUTHOR, LLM = Writer(""), Writer("", llm=True)
UNNAMED = {"llm": LLM, "author": AUTHOR}


class Settings(Struct):
    by: str = "author"
    writers: dict[str, Writer] = {}  # by keys in lower case
    macros: str = ""  # LaTeX's definitions

    @property
    def all_writers(self) -> dict[str, Writer]:
        return UNNAMED | self.writers

    def writer(self, key: str) -> Writer:
        if (writer := self.all_writers.get(key.lower())) is None:
            raise Mistake(f"`by` can't be `{key}`", suggest(key, self.all_writers))
        return writer

    def reviewer(self, key: str) -> Writer:
        people = {name: writer for name, writer in self.all_writers.items() if not writer.llm}
        if key.lower() not in people:
            message = f"`{key}` is not a person among the `writers` in site.yaml"
            raise Mistake(message, suggest(key, people))
        return people[key.lower()]
