"""The `{#anchor key=value}` after a block's title, a span or an image."""

import re
from collections.abc import Collection

from imsyn.core.problems import Mistake, suggest
from imsyn.notes.settings import Settings

ANCHOR = re.compile(r"[^\W_][\w.:-]*")
SPAN_END = re.compile(r"\]\{\s*by\s*=", re.IGNORECASE)
_ATTRIBUTE = re.compile(
    r"""#(?P<id>[^\s,]*)|(?P<key>\w[\w-]*+)\s*=\s*(?P<value>"[^"]*"|'[^']*'|[^\s,]*)|[^\s,]+"""
)


def cuts_a_span(text: str) -> bool:
    """Whether code or a comment holds a span's mark without its start, whose words would go unmarked."""
    end = SPAN_END.search(text)
    return bool(end and end.start() and "[" not in text[: end.start()])


def read_attributes(
    text: str, allowed: Collection[str], settings: Settings
) -> tuple[dict[str, str], list[Mistake]]:
    """`allowed` has keys, and any of Pandoc's classes with their dots."""
    found: dict[str, str] = {}
    errors = []
    for match in _ATTRIBUTE.finditer(text):
        try:
            key, value = _read_one(match, allowed, settings)
            if key in found:
                raise Mistake(f"`{key}` is given twice", "Keep one.")
            found[key] = value
        except Mistake as cause:
            errors.append(cause)
    if errors:
        found["by"] = "llm"  # a typo must never pass an LLM's text off as the author's
    return found, errors


def _read_one(match: re.Match[str], allowed: Collection[str], settings: Settings) -> tuple[str, str]:
    if match[0].startswith(".") and match[0] in allowed:
        return match[0], ""
    if match["id"] is None and match["key"] is None:
        raise Mistake(f"`{match[0]}` is not an attribute", "Write them like `{#anchor by=llm}`.")
    key, value = (
        ("id", match["id"]) if match["key"] is None else (match["key"].lower(), match["value"].strip("\"'“”"))
    )
    if key not in allowed:
        raise Mistake(f"`{match[0]}` has no meaning here", suggest(key, [k for k in allowed if k != "id"]))
    match key:
        case "id" if not ANCHOR.fullmatch(value):
            hint = "Begin with a letter or digit, and use - _ . : between."
            raise Mistake(f"`{value}` can't be an anchor", hint)
        case "status" if value.lower() != "retracted":
            raise Mistake(f"`status` can't be `{value}`", suggest(value, ["retracted"]))
        case "by":
            settings.writer(value)
        case "reviewer":
            settings.reviewer(value)
    return key, value
