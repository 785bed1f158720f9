"""site_src/site.yaml."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from imsyn.core.files import read_text
from imsyn.core.git import public_address
from imsyn.core.problems import Failure, error
from imsyn.core.schema import fit
from imsyn.core.yamlfile import parse_yaml
from imsyn.notes.document import By


class Config(Struct):
    title: Annotated[str, Meta(description="It heads every page.")]
    url: Annotated[str, Meta(pattern=r"^https?://[^\s@]+$", description="It begins with https://.")] = ""
    repo: str = ""
    author: str = ""
    llm: str = ""
    by: By = "author"
    search: bool = True


def read_config(root: Path) -> Config:
    file = root / "site_src/site.yaml"
    if not file.exists():
        raise Failure(error("there is no notebook here", "`imsyn-site init` starts one.", file))
    source = parse_yaml(read_text(file), file)
    config = fit(source, Config)
    if config.repo and not public_address(config.repo):
        raise Failure(source.error(("repo",), "`repo` is not a public address", "Give its https address."))
    config.repo = public_address(config.repo) or ""
    config.url = config.url and config.url.rstrip("/") + "/"
    return config
