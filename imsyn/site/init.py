"""Starts a notebook beside whatever a folder already holds. Nothing is overwritten."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

import jinja2

from imsyn.core.files import read_text, write_atomically
from imsyn.core.git import ask_git, remote_address
from imsyn.core.origin import pip_requirement
from imsyn.core.problems import Failure, error
from imsyn.core.yamlfile import dump_yaml

SCAFFOLD = Path(__file__).with_name("scaffold")
_OPTIONAL_SETTINGS = """\
# author: Your Name
# llm: the-model-that-helps   # named in each page's banner
# repo: https://github.com/you/lab   # if not the git remote
"""


def init_notebook(root: Path, workflow: bool, install: str | None) -> Iterator[str]:
    """Yields what it has done, and what it leaves to the user."""
    agents = read_text(SCAFFOLD / "AGENTS.md")
    files = {
        root / "site_src/site.yaml": _settings(root),
        root / "site_src/index.md": "---\n# What you write below heads the home page.\n---\n",
        root / "AGENTS.md": agents,
    }
    if workflow:
        top = Path(ask_git(root, "rev-parse", "--show-toplevel") or root).resolve()
        files[top / ".github/workflows/publish.yml"] = _workflow(root, top, install)
    for path, text in files.items():
        if not path.exists():
            write_atomically(path, text.encode())
            yield f"Wrote {os.path.relpath(path)}"
        elif path.name == "AGENTS.md" and agents.partition("\n")[0] not in read_text(path):
            yield f"AGENTS.md exists. Add these lines to it:\n\n{agents}"
        else:
            yield f"Kept {os.path.relpath(path)}"
    ignore = root / ".gitignore"
    ignored = read_text(ignore) if ignore.exists() else ""
    if not re.search(r"(?m)^/?build/?$", ignored):
        with ignore.open("a") as file:
            file.write("\n" * (ignored[-1:] not in ("", "\n")) + "/build/\n")
        yield "Added build/ to .gitignore"


def _settings(root: Path) -> str:
    url = "# url: https://you.github.io/lab/   # for the sitemap and link previews"
    if github := re.fullmatch(r"https://github\.com/([^/]+)/([^/]+)", remote_address(root) or ""):
        host = f"{github[1].lower()}.github.io"
        url = f"url: https://{host}/{'' if github[2].lower() == host else github[2] + '/'}"
    return f"{dump_yaml({'title': root.name}, inline=False)}{url}\n{_OPTIONAL_SETTINGS}"


def _workflow(root: Path, top: Path, install: str | None) -> str:
    if not (requirement := install or pip_requirement()):
        hint = "Say where the workflow can get it: --install git+https://github.com/OWNER/imsyn"
        raise Failure(error("this copy of imsyn was not installed from a public address", hint))
    template: jinja2.Template = jinja2.Template(
        read_text(SCAFFOLD / "publish.yml"), keep_trailing_newline=True
    )
    return template.render(
        branch=ask_git(root, "branch", "--show-current") or "main",
        install=f"pip install {shlex.quote(requirement)}",
        folder=root.relative_to(top).as_posix(),
    )
