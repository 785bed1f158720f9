"""What the last build found, so that the next need only look at what has changed."""

import zlib
from contextlib import suppress
from pathlib import Path

from msgspec import DecodeError, Struct, msgpack

from imsyn.core.files import write_atomically
from imsyn.core.problems import Problem
from imsyn.site.outline import Outline
from imsyn.site.output import Stamp
from imsyn.site.signatures import Signature


class Built(Struct, array_like=True):
    """What came of rendering one page or listing."""

    files: dict[str, Stamp] = {}
    problems: list[Problem] = []
    searchable: str = ""
    linked: list[str] = []
    linked_signature: Signature = []


class Cache(Struct):
    settings: Signature = []
    read_at: int = 0
    outlines: list[Outline] = []
    signatures: dict[str, Signature] = {}  # by the source's path
    built: dict[str, Built] = {}  # by the source's path, or the listing's name


def _file(root: Path) -> Path:
    return root / ".imsyn_cache/build"


def read_cache(root: Path) -> Cache:
    """It is plain data, and one that is missing, damaged or from another version is simply empty."""
    with suppress(OSError, DecodeError):
        content = memoryview(_file(root).read_bytes())
        if zlib.crc32(content[4:]).to_bytes(4) == content[:4]:
            return msgpack.decode(content[4:], type=Cache)
    return Cache()


def write_cache(root: Path, cache: Cache) -> None:
    content = msgpack.encode(cache)
    with suppress(OSError):  # a notebook that can't be written to still builds
        write_atomically(_file(root).with_name(".gitignore"), b"*\n")
        write_atomically(_file(root), zlib.crc32(content).to_bytes(4) + content)
