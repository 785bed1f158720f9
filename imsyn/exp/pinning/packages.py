"""Where the packages that a project imports really come from.

One that is installed in editable mode is loaded from some working tree. If that is this one, a snapshot must
stand in for it. If it is another, such as the main checkout of a worktree, this one's commit doesn't pin it.
"""

import importlib.util
import posixpath
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from imsyn.exp.pinning.inventory import Inventory


@dataclass
class Packages:
    roots: set[Path] = field(default_factory=set)  # folders of this tree that packages are imported from
    installed: set[str] = field(default_factory=set)  # those imported from site-packages
    outside: dict[str, Path] = field(default_factory=dict)  # neither in this tree nor installed


def find_packages(inventory: Inventory, imported: set[str]) -> Packages:
    found, top = Packages(), inventory.top
    own = {
        posixpath.basename(folder)
        for folder in inventory.folders
        if f"{folder}/__init__.py" in inventory.copied
        and posixpath.join(posixpath.dirname(folder), "__init__.py") not in inventory.copied
    }
    for name in (imported | own) - sys.stdlib_module_names:
        place = _place(name)
        if place is None:
            # A command may run another Python than this one, in which the project is installed.
            candidates = (top, top / "src", inventory.checkout.root / "src")
            found.roots.update(root for root in candidates if (root / name / "__init__.py").exists())
        elif {"site-packages", "dist-packages"} & set(place.parts):
            found.installed |= {name} & imported
        elif place.is_relative_to(top):
            found.roots.add(place.parent)
        elif name in imported and name != "imsyn":
            found.outside[name] = place
    return found


def _place(name: str) -> Path | None:
    """Finding a top-level name runs none of its code."""
    with suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(name):
            places = [*(spec.submodule_search_locations or []), spec.origin]
            return next((Path(each).resolve() for each in places if each and Path(each).exists()), None)
    return None
