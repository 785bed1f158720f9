"""Reads arms, seeds and parameters from paths and from the names of runs, as a person would."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache

from imsyn.core.problems import Mistake
from imsyn.core.yamlfile import read_scalar
from imsyn.exp.importing.vocabulary import is_setting
from imsyn.record.manifest import Params

_NUMBER = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?"
_START, _END = r"(?<![^\W_])", r"(?![^\W_]|\.\d)"
# Torch's default folder is `Jan02_19-45-22_` and then the machine's name.
DATED_HOST = re.compile(r"(\b[A-Z][a-z]{2}\d\d_\d\d-\d\d-\d\d)_[^/]*")
# These only say when something ran, so two that differ in nothing else need not be repeats.
_SERIAL = re.compile(
    rf"{_START}(20\d\d-?[01]\d-?[0-3]\d([T_/ -][0-2]\d[-:_]?[0-5]\d([-:_]?[0-5]\d(\.\d+)?)?)?"
    rf"|\d\d-\d\d-\d\d|[A-Z][a-z]{{2}}\d\d_\d\d-\d\d-\d\d|1\d{{9}}(\.\d+)?|version_\d+|(slurm|job)[-_]?\d+(_\d+)?){_END}"
)
_REPEAT = re.compile(
    rf"{_START}([0-9a-f]{{8}}(-[0-9a-f]{{4}}){{3}}-[0-9a-f]{{12}}|(?!\d+000{_END})(?=[a-f]*\d)[0-9a-f]{{8,}}"
    rf"|(?i:run|rep|repeat|replicate|trial)[=_ -]?\d+){_END}"
)
_SEED = re.compile(rf"{_START}seed[=_ -]?(\d+){_END}", re.IGNORECASE)
_BARE_SEED = re.compile(rf"(?:{_START}s|^|/)(\d+)(?=$|/|(?<=s\d)[_,-])", re.IGNORECASE)
_SIZES = {14, *(2**power for power in range(3, 20))}  # as in `vit_s16` and `width/128`
_ABBREVIATIONS = ("lr", "wd", "bs")


@dataclass
class Name:
    label: str  # what is left, to name an arm
    seed: int | None = None
    params: Params = field(default_factory=dict)
    serial: str = ""  # its dates and version numbers


def read_names(texts: Collection[str], known: Collection[str], swept: Collection[str]) -> dict[str, Name]:
    """Together, since only its neighbours tell whether `s16` is a seed. `known` are parameters' names."""
    names = {text: _read_name(text, known, swept) for text in texts}
    _read_bare_seeds([name for name in names.values() if name.seed is None])
    _drop_short_ids(list(names.values()))
    for name in names.values():
        name.label = "/".join(filter(None, (part.strip("._,- ") for part in name.label.split("/"))))
    return names


def without_repeat_marks(text: str) -> str:
    return _REPEAT.sub("", _SEED.sub("", _SERIAL.sub("", DATED_HOST.sub("", text))))


def _read_name(text: str, known: Collection[str], swept: Collection[str]) -> Name:
    text = DATED_HOST.sub(r"\1", text)
    name = Name("", serial="/".join(match[0] for match in _SERIAL.finditer(text)))
    text = _cut(_SERIAL, text)
    if len(seeds := _SEED.findall(text)) == 1:
        text, name.seed = _cut(_SEED, text), int(seeds[0])
    text = "/".join(_take_pairs(part, name.params, [*swept, *known]) for part in text.split("/"))
    for key in sorted({*swept, *known, *_ABBREVIATIONS} - name.params.keys(), key=len, reverse=True):
        if key in text:
            words = r"|(?<=[_-])[^\W_]+" if key in swept else ""
            pattern = re.compile(rf"{_START}{re.escape(key)}[_-]?({_NUMBER}[kKMB]?{words}){_END}")
            if len(values := pattern.findall(text)) == 1:
                text, name.params[key] = _cut(pattern, text), read_scalar(values[0])
    name.label = _cut(_REPEAT, text)
    return name


def _take_pairs(part: str, params: Params, known: Collection[str]) -> str:
    """Moves each `name=value` of one folder's name into `params`, and returns the rest."""
    if "=" not in part:
        return part
    rest = []
    for piece in re.split(r"[,; ](?![^\[]*\])", part):
        before, *values = piece.split("=")
        if values:
            before, key = _split_off_name(before, known) or ("", before)
            for text in values[:-1]:  # a value, and the name of the next
                number = re.fullmatch(rf"({_NUMBER})[_-]+(.+)", text)
                value, _, last_word = text.replace("-", "_").rpartition("_")
                value, following = (
                    number.groups()
                    if number
                    else _split_off_name(text, known) or (text[: len(value)], last_word)
                )
                params[key], key = read_scalar(value.rstrip("_-")), following
            number = re.fullmatch(rf"({_NUMBER})(?!e-)([_-][^\W\d].*|[_-]?)", values[-1])
            params[key] = read_scalar(number[1] if number else values[-1].rstrip("_-"))
            before += number[2] if number else ""
        rest.append(before)
    return "_".join(filter(None, rest))


def _split_off_name(text: str, known: Collection[str]) -> tuple[str, str] | None:
    """`wide_lr` as `wide_` and `lr`: by the longest ending that is known, else the shortest that is usual."""
    splits = [(text[:at], text[at:]) for at in (0, *(match.end() for match in re.finditer("[_-]", text)))]
    usual = (split for split in reversed(splits) if is_setting(split[1]))
    return next((split for split in splits if split[1] in known), None) or next(usual, None)


def _read_bare_seeds(names: list[Name]) -> None:
    """`wide/3` and `wide_s3`, unless the numbers are all sizes."""
    matches = [(name, found[-1]) for name in names if (found := list(_BARE_SEED.finditer(name.label)))]
    if not _SIZES.issuperset(int(match[1]) for _, match in matches):
        for name, match in matches:
            name.label, name.seed = name.label[: match.start()] + name.label[match.end() :], int(match[1])


def _drop_short_ids(names: list[Name]) -> None:
    """`3f9a` is an id, and so is a `d512` beside it."""
    ends = [name.label.rpartition("/")[2] for name in names]
    lengths = {
        len(end) for end in ends if re.fullmatch(r"(?!\d+e\d+$)(?=.*\d[a-f])(?=.*[a-f]\d)[0-9a-f]{4,}", end)
    }
    if all(re.fullmatch("[0-9a-f]*", end) for end in ends):
        for name, end in zip(names, ends, strict=True):
            name.label = name.label.removesuffix(end if len(end) in lengths else "")


def _cut(pattern: re.Pattern[str], text: str) -> str:
    """Without the matches, nor the separator that each leaves over."""
    return re.sub(r"[_,-]\0|\0[_,-]?", "", pattern.sub("\0", text))


def match_layout(layout: str, path: str) -> Params | None:
    """What the placeholders stand for. A layout that matches a folder matches all that is in it."""
    pattern, names = _compiled(layout)
    if not (match := pattern.match(DATED_HOST.sub(r"\1", path))):
        return None
    values = zip(names, match.groups(), strict=True)
    return {name: text if name == "arm" else read_scalar(text) for name, text in values}


@cache
def _compiled(layout: str) -> tuple[re.Pattern[str], list[str]]:
    wildcards = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{arm}": "([^/]+)"}
    pieces = re.split(r"(\{[\w.]+\}|\*\*/?|[*?])", layout.replace("\\", "/").removeprefix("./").rstrip("/"))
    names = [piece[1:-1] for piece in pieces[1::2] if piece.startswith("{")]
    if len(set(names)) < len(names) or re.search("[{}]", "".join(pieces[::2])):
        raise Mistake(
            f"can't read the layout `{layout}`", "Give each name once, as in '{arm}/seed{seed}.log'."
        )
    pattern = "".join(
        wildcards.get(piece, rf"({_NUMBER}|[^/]+?)") if index % 2 else re.escape(piece)
        for index, piece in enumerate(pieces)
    )
    return re.compile(rf"{pattern}(?:/|\Z)"), names
