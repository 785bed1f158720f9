"""How a reader installs what a run needs, imsyn included."""

import os
import re
import shlex
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from imsyn.core.files import read_text
from imsyn.core.origin import pip_requirement
from imsyn.exp.pinning.checkout import Checkout

# imsyn is not on PyPI, so its bare name in a list of requirements doesn't say where to get it.
_SUPPLIES_IMSYN = re.compile(r"""imsyn(\[.*\])?\s*@|://\S*imsyn|'name': 'imsyn'""")


class Install(NamedTuple):
    lines: str
    lacks_imsyn: bool = False  # for want of a public source


def install_steps(checkout: Checkout, imported: Iterable[str] = ()) -> Install:
    """`imported` names the installed packages that the code uses, for a repository that declares none."""
    lines, declared = _declared(checkout, checkout.root)
    if not lines:
        lines, declared = _declared(checkout, checkout.top)
    if not lines and (requirements := _as_installed(imported)):
        lines = [f"pip install {shlex.join(requirements)}"]
    if _SUPPLIES_IMSYN.search(declared):
        return Install("\n".join(lines))
    if requirement := pip_requirement():
        lines.insert(0, f'pip install "{requirement}"')
    return Install("\n".join(lines), lacks_imsyn=not requirement)


def _declared(checkout: Checkout, folder: Path) -> tuple[list[str], str]:
    """From a folder's own files, as far as a clone will have them."""

    def has(name: str) -> bool:
        committed = (folder / name).relative_to(checkout.top).as_posix() in checkout.tracked
        return (folder / name).exists() and (committed or not checkout.head)

    lines, declared, here = [], "", os.path.relpath(folder, checkout.root)
    if has("requirements.txt"):
        # Paths within the file are relative to where pip is run.
        line = "pip install -r requirements.txt"
        lines.append(line if here == "." else f"(cd {here} && {line})")
        declared += read_text(folder / "requirements.txt")
    if has("pyproject.toml") and (project := _project(folder / "pyproject.toml")):
        extras = project.get("optional-dependencies")
        has_dev = isinstance(extras, dict) and "dev" in extras
        lines.append(f'pip install -e "{here}[dev]"' if has_dev else f"pip install -e {here}")
        declared += str(project)
    elif has("setup.py"):
        lines.append(f"pip install -e {here}")
    return lines, declared


def _project(pyproject: Path) -> dict[str, object]:
    with suppress(tomllib.TOMLDecodeError):
        return dict(tomllib.loads(read_text(pyproject)).get("project", {}))
    return {}


def _as_installed(imported: Iterable[str]) -> list[str]:
    if not (packages := set(imported) - {"imsyn"}):
        return []
    providers, requirements = metadata.packages_distributions(), set()
    for name in {name for package in packages for name in providers.get(package, [])}:
        distribution = metadata.distribution(name)
        if distribution.read_text("direct_url.json"):  # and not an index, where its name may be another's
            requirements.add(pip_requirement(name) or "")
        else:
            requirements.add(f"{name}=={distribution.version.partition('+')[0]}")
    return sorted(requirements - {""})
