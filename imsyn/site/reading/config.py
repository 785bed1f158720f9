"""site_src/site.yaml."""

import re
from typing import Annotated

from msgspec import Meta, Struct

from imsyn.core.files import read_text
from imsyn.core.git import public_address
from imsyn.core.problems import Failure, Mistake, error
from imsyn.core.schema import fit
from imsyn.core.yamlfile import parse_yaml
from imsyn.notes.latex.macros import site_macros
from imsyn.notes.settings import UNNAMED, Language, Settings, Writer
from imsyn.notes.tree import KINDS
from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Rule, Step


class Config(Struct):
    title: Annotated[str, Meta(description="It heads every page.")]
    url: Annotated[str, Meta(pattern=r"^(https?://[^\s@]+)?$", description="It begins with https://.")] = ""
    repo: str = ""
    author: str = ""
    llm: str = ""
    by: str = "author"
    writers: dict[str, Writer] = {}
    macros: str = ""
    lang: Language = ""
    search: bool = True

    @property
    def for_notes(self) -> Settings:
        return Settings(self.by, {key.lower(): writer for key, writer in self.writers.items()}, self.macros)


# Whether drafts are shown too. Otherwise they are only checked, and nothing shown can see them. It is the one
# fact that the engine starts with, so a rule that has a single step runs over it.
PREVIEW = Table("preview", bool)
CONFIG_AS_SAVED = Table("config_as_saved", Config)
CONFIG = Table("config", Config)  # the last that could be read, so that a slip doesn't take a preview down
SETTINGS = Table("settings", Settings)  # apart from the rest, so that a new title parses no notes again


def _read_config(step: Step, _preview: bool) -> None:
    file = step.root / "site_src/site.yaml"
    if not step.exists(file):
        raise Failure(error("there is no notebook here", "`imsyn-site init` starts one.", file))
    source = parse_yaml(read_text(file), file)
    config = fit(source, Config)
    if config.repo and not public_address(config.repo):
        raise Failure(source.error(("repo",), "`repo` is not a public address", "Give its https address."))
    path: tuple[str, ...] = ()
    try:
        for key in config.writers:
            path = ("writers", key)
            _check_writer(key)
        path = ("by",)
        config.for_notes.writer(config.by)
        path = ("macros",)
        if config.macros:
            site_macros(config.macros)
    except Mistake as mistake:
        raise Failure(source.error(path, mistake.message, mistake.hint)) from None
    config.repo = public_address(config.repo) or ""
    config.url = config.url and config.url.rstrip("/") + "/"
    step.state(CONFIG_AS_SAVED, "", config)


def _check_writer(key: str) -> None:
    if key.lower() in (*UNNAMED, *KINDS):
        raise Mistake(f"`{key}` has a meaning already, so it can't stand for a writer", "Choose another key.")
    if not re.fullmatch(r"\w[\w.-]*", key):
        raise Mistake(f"`{key}` can't follow `by=`", "Use one word here, and give the full one as `name`.")


READ_CONFIG = Rule("config", PREVIEW, _read_config)
