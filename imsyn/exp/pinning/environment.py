"""What a reader needs to know about the machine to repeat a run."""

import platform
from contextlib import suppress
from importlib import metadata

from imsyn.core.machine import processor_name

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
