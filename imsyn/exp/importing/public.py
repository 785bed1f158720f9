"""Values without the people and machines in them. Old results often come from others than the importer's."""

import math
import re
from pathlib import Path
from typing import Any

from imsyn.core.privacy import is_secret, scrub
from imsyn.exp.importing.paths import DATED_HOST
from imsyn.exp.importing.vocabulary import is_private
from imsyn.exp.tasks.values import non_finite_text

_ADDRESS = re.compile(
    r"\b\d{1,3}(\.\d{1,3}){3}\b|(?<![\w.+-])[\w.+-]+@[\w.-]+"
    r"|\b(?!(s3|gs|hf)://)[a-z]\w*://[^/\s]*"  # a bucket is no machine
    r"|(?<![\w.-])[a-zA-Z][\w.-]+:(?=/[^/]|\d{4,5}$)"  # `node7:/data`, `node7:29500`
)
_HOME = re.compile(
    r"\A(?:(?:/[\w.-]+)*?/(?:home\w*|[Uu]sers?|scratch)/|[A-Z]:\\Users\\|~(?=[a-z]\w*/))[^/\\\s]+"
)
# Those that `scrub` doesn't know: after an address, in a named user's home, and on Windows.
_FOLDERS = re.compile(r"(?:…|\A~[a-z]\w*)/(?:[^/\s]+/)*(?=[^/])|\A(?:[A-Z]:|\\)\\(?:[^\\\n]+\\)*(?=[^\\])")


def public_setting(value: Any, root: Path) -> Any:
    """Of a path, only its last part."""
    if isinstance(value, list):
        return [public_setting(item, root) for item in value]
    if isinstance(value, dict):
        return {
            name: public_setting(item, root)
            for name, item in value.items()
            if not (is_private(str(name)) or is_secret(str(name), str(item)))
        }
    if isinstance(value, float) and not math.isfinite(value):
        return non_finite_text(value)
    if not isinstance(value, str):
        return value
    text = _ADDRESS.sub("…", DATED_HOST.sub(r"\1", value))
    if _HOME.fullmatch(text.rstrip("/\\")):
        return "~"
    return scrub(_FOLDERS.sub("…/", text), root)


def without_home(cell: Any) -> Any:
    """A cell that is a path in someone's home. Its other folders may be what tells examples apart."""
    return _HOME.sub("~", cell) if isinstance(cell, str) else cell
