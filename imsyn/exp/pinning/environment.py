"""What a reader needs to know about the machine, and to install, to repeat a run."""

import platform
import tomllib
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from imsyn.core.files import read_text
from imsyn.core.machine import processor_name
from imsyn.core.origin import pip_requirement

_LIBRARIES = ("imsyn", "numpy", "torch", "jax", "tensorflow", "transformers", "scikit-learn")


def describe_environment() -> dict[str, str]:
    """The things that can change a training's arithmetic, and nothing that names the machine."""
    found = {
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "processor": processor_name(),
    }
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def install_lines(root: Path) -> str:
    """How a reader installs what this repository needs, imsyn included."""
    lines, declared = [], ""
    if (root / "requirements.txt").exists():
        lines.append("pip install -r requirements.txt")
        declared += read_text(root / "requirements.txt")
    if project := _project(root / "pyproject.toml"):
        extras = project.get("optional-dependencies")
        has_dev = isinstance(extras, dict) and "dev" in extras
        lines.append('pip install -e ".[dev]"' if has_dev else "pip install -e .")
        declared += str(project)
    elif (root / "setup.py").exists():
        lines.append("pip install -e .")
    if "imsyn" not in declared and (requirement := pip_requirement()):
        lines.append(f'pip install "{requirement}"')
    return "\n".join(lines)


def _project(pyproject: Path) -> dict[str, object]:
    try:
        return dict(tomllib.loads(read_text(pyproject)).get("project", {})) if pyproject.exists() else {}
    except tomllib.TOMLDecodeError:
        return {}
