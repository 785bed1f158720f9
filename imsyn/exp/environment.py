"""What a reader needs to know about the machine, and to install, to repeat a run."""

import platform
import re
import tomllib
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from imsyn.core.files import read_text
from imsyn.core.origin import pip_requirement

_LIBRARIES = ("imsyn", "numpy", "torch", "jax", "tensorflow", "transformers", "scikit-learn")


def describe_environment() -> dict[str, str]:
    """The things that can change a training's arithmetic, and nothing that names the machine."""
    found = {
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "processor": _processor(),
    }
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    # Virtual machines give one name to several generations, which the family and model tell apart.
    fields = dict(re.findall(r"(?m)^(model name|cpu family|model)\s*: (.+)$", text))
    if len(fields) < 3:
        return platform.processor() or platform.machine()
    return f"{fields['model name']} (family {fields['cpu family']}, model {fields['model']})"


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
