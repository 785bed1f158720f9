"""site_src/site.yaml."""

from typing import Annotated

from msgspec import Meta, Struct

from imsyn.core.files import read_text
from imsyn.core.git import public_address
from imsyn.core.problems import Failure, error
from imsyn.core.schema import fit
from imsyn.core.yamlfile import parse_yaml
from imsyn.notes.tree import By
from imsyn.site.engine.facts import Table
from imsyn.site.engine.step import Rule, Step


class Config(Struct):
    title: Annotated[str, Meta(description="It heads every page.")]
    url: Annotated[str, Meta(pattern=r"^(https?://[^\s@]+)?$", description="It begins with https://.")] = ""
    repo: str = ""
    author: str = ""
    llm: str = ""
    by: By = "author"
    search: bool = True


# Whether drafts are shown too. Otherwise they are only checked, and nothing shown can see them. It is the one
# fact that the engine starts with, so a rule that has a single step runs over it.
PREVIEW = Table("preview", bool)
CONFIG_AS_SAVED = Table("config_as_saved", Config)
CONFIG = Table("config", Config)  # the last that could be read, so that a slip doesn't take a preview down
DEFAULT_WRITER = Table[By]("default_writer", By)  # type: ignore[arg-type]


def _read_config(step: Step, _preview: bool) -> None:
    file = step.root / "site_src/site.yaml"
    if not step.exists(file):
        raise Failure(error("there is no notebook here", "`imsyn-site init` starts one.", file))
    source = parse_yaml(read_text(file), file)
    config = fit(source, Config)
    if config.repo and not public_address(config.repo):
        raise Failure(source.error(("repo",), "`repo` is not a public address", "Give its https address."))
    config.repo = public_address(config.repo) or ""
    config.url = config.url and config.url.rstrip("/") + "/"
    step.state(CONFIG_AS_SAVED, "", config)


READ_CONFIG = Rule("config", PREVIEW, _read_config)
