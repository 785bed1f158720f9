"""How a file can be shown within a page."""

import re
from typing import Literal

Medium = Literal["image", "video", "audio", "table"]

_SUFFIXES: dict[Medium, str] = {
    "image": "png jpg jpeg jfif gif svg webp avif apng bmp ico",
    "video": "mp4 webm mov m4v ogv",
    "audio": "mp3 wav ogg oga opus flac m4a",
    "table": "csv tsv",
}
_BY_SUFFIX = {suffix: medium for medium, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def medium_of(address: str) -> Medium | None:
    """None for a file that can only be linked to."""
    if address.startswith("data:"):
        return "image"
    return _BY_SUFFIX.get(re.split("[?#]", address)[0].rpartition(".")[2].lower())
