"""A script's parameters and command line, in a form that can be published."""

import argparse
import math
import os
import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from imsyn.core.privacy import MASK, is_secret, mask_arguments, without_secrets
from imsyn.exp.pinning.checkout import Checkout
from imsyn.exp.tasks.values import non_finite_text


def recordable(value: Any, root: Path, name: str = "") -> Any:
    """A parameter as plain JSON, without credentials or home paths."""
    if isinstance(value, Mapping):
        return {str(key): recordable(item, root, str(key)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [recordable(item, root, name) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return non_finite_text(value)
    plain = msgspec.json.decode(msgspec.json.encode(value, enc_hook=_plain, order="deterministic"))
    if isinstance(plain, dict | list):
        return recordable(plain, root, name)
    if isinstance(plain, str):
        return MASK if is_secret(name, plain) else without_secrets(plain, root)
    return plain


def _plain(value: Any) -> Any:
    if isinstance(value, argparse.Namespace):
        return vars(value)
    if hasattr(value, "tolist"):  # numpy and torch
        return value.tolist()
    # An object's address would make every trial a point of its own.
    return getattr(value, "__name__", None) or re.sub(r" at 0x\w+", "", str(value))


def own_command(checkout: Checkout) -> str:
    """How this script was started, as a reader would type it at the notebook's root."""
    start = _starting_folder()
    # An editor names the script in full, and a reader's clone lies elsewhere.
    inside = re.compile(rf"(?<![\w./-]){re.escape(str(checkout.top))}(/[^,:]*|$)")
    relative = [inside.sub(lambda path: os.path.relpath(path[0], start), each) for each in sys.orig_argv[1:]]
    arguments = [without_secrets(argument, start) for argument in mask_arguments(relative)]
    here = os.path.relpath(start, checkout.root)
    # Quoting would keep the shell from expanding `~`.
    words = [
        f"~/{shlex.quote(word[2:])}" if word.startswith("~/") else shlex.quote(word) for word in arguments
    ]
    return ("" if here == "." else f"cd {shlex.quote(here)}\n") + " ".join(["python", *words])


def _starting_folder() -> Path:
    """Where the script was started, even if it has changed folder since, as Hydra may."""
    typed, file = Path(sys.argv[0]), str(sys.modules["__main__"].__file__)
    if not typed.is_absolute() and file.endswith(f"/{typed}"):
        return Path(file.removesuffix(str(typed))).resolve()
    return Path.cwd()
