"""The `{#anchor key=value}` after a block's title or a span."""

import re
from collections.abc import Collection

from imsyn.core.problems import Mistake, suggest

ANCHOR = re.compile(r"[^\W_][\w.:-]*")
_ATTRIBUTE = re.compile(r"""#(?P<id>[^\s,]*)|(?P<key>\w+)\s*=\s*(?P<value>"[^"]*"|'[^']*'|[^\s,]*)|[^\s,]+""")
_CHOICES = {"by": ("llm", "author"), "status": ("retracted",)}


def read_attributes(text: str, allowed: Collection[str]) -> tuple[dict[str, str], list[Mistake]]:
    found: dict[str, str] = {}
    errors = []
    for match in _ATTRIBUTE.finditer(text):
        try:
            key, value = _read_one(match, allowed)
            if key in found:
                raise Mistake(f"`{key}` is given twice", "Keep one.")
            found[key] = value
        except Mistake as cause:
            errors.append(cause)
    if errors:
        found["by"] = "llm"  # a typo must never pass an LLM's text off as the author's
    return found, errors


def _read_one(match: re.Match[str], allowed: Collection[str]) -> tuple[str, str]:
    if match["id"] is None and match["key"] is None:
        raise Mistake(f"`{match[0]}` is not an attribute", "Write them like `{#anchor by=llm}`.")
    key, value = (
        ("id", match["id"]) if match["key"] is None else (match["key"].lower(), match["value"].strip("\"'“”"))
    )
    if key not in allowed:
        raise Mistake(f"`{match[0]}` has no meaning here", suggest(key, [k for k in allowed if k != "id"]))
    if key == "id" and not ANCHOR.fullmatch(value):
        raise Mistake(
            f"`{value}` can't be an anchor", "Begin with a letter or digit, and use - _ . : between."
        )
    if key in _CHOICES and (value := value.lower()) not in _CHOICES[key]:
        raise Mistake(f"`{key}` can't be `{value}`", suggest(value, _CHOICES[key]))
    return key, value
