"""The one YAML loader. It keeps line numbers, and reads scalars as people mean them.

PyYAML's own constructor follows YAML 1.1, where `6e-4` is a string, `no` is false and `0123` is
octal. So only its parser is used, and values are built here from its events.
"""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from imsyn.core.problems import Failure, Problem, error, raise_if_errors

MAX_DEPTH = 50
MAX_VALUES = 1_000_000  # with aliases expanded

KeyPath = tuple[str | int, ...]

_DIGITS = r"(?:0|[1-9][0-9]{0,99}|[1-9][0-9]{0,2}(?:_[0-9]{3}){1,30})"
_INTEGER = re.compile(rf"[-+]?{_DIGITS}")
_FLOAT = re.compile(rf"[-+]?(?:{_DIGITS}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{{1,3}})?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}


def read_scalar(text: str) -> Any:
    """The value that unquoted text stands for."""
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return _WORDS.get(text.lower(), text)


@dataclass
class YamlFile:
    file: Path
    data: Any = None
    lines: dict[KeyPath, int] = field(default_factory=dict)
    typed: dict[KeyPath, str] = field(default_factory=dict)  # each scalar as it was written

    def line(self, path: KeyPath) -> int:
        while path and path not in self.lines:
            path = path[:-1]
        return self.lines.get(path, 1)

    def error(self, path: KeyPath, message: str, hint: str = "") -> Problem:
        return error(message, hint, self.file, self.line(path))


def parse_yaml(text: str, file: Path, first_line: int = 1) -> YamlFile:
    builder = _Builder(text, file, first_line)
    try:
        builder.read_stream()
    except yaml.YAMLError as cause:
        mark = getattr(cause, "problem_mark", None)
        reason = getattr(cause, "problem", None) or getattr(cause, "reason", "")
        hint = "Indent with spaces, and quote text that holds `: ` or begins with a symbol."
        line = first_line + (mark.line if mark else 0)
        raise Failure(error(f"this is not valid YAML: {reason}", hint, file, line)) from None
    raise_if_errors(builder.problems)
    return builder.result


def dump_yaml(data: Any, inline: bool = True) -> str:
    style = None if inline else False
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=style)


class _Dumper(yaml.SafeDumper):
    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, str) and read_scalar(data) != data:
            return self.represent_scalar("tag:yaml.org,2002:str", data, style='"')
        return super().represent_data(data)


class _Builder:
    def __init__(self, text: str, file: Path, first_line: int) -> None:
        self.events = yaml.parse(text, Loader=yaml.CBaseLoader)
        self.first_line = first_line
        self.result = YamlFile(file, lines={(): first_line})
        self.problems: list[Problem] = []
        self.anchors: dict[str, tuple[Any, int]] = {}  # the value, and how many values it holds
        self.count = 0

    def read_stream(self) -> None:
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                value = self.read_value(event, ())
                if self.result.data is None:
                    self.result.data = value
                elif value is not None:
                    raise self.refuse(event, "a second YAML document begins here", "Remove the `---`.")

    def read_value(self, event: Any, path: KeyPath) -> Any:
        if len(path) > MAX_DEPTH:
            raise self.refuse(event, f"values are nested more than {MAX_DEPTH} deep")
        if isinstance(event, yaml.AliasEvent):
            return self.read_alias(event)
        count_before = self.count
        self.count += 1
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            self.result.typed[path] = event.value
            as_text = event.style or event.tag == "tag:yaml.org,2002:str"
            value = event.value if as_text else read_scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self.read_sequence(path)
        else:
            value = self.read_mapping(path)
        if event.anchor:
            self.anchors[event.anchor] = value, self.count - count_before
        return value

    def read_alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise self.refuse(event, f"the alias `*{event.anchor}` has no finished anchor above it")
        value, size = self.anchors[event.anchor]
        self.count += size
        if self.count > MAX_VALUES:
            raise self.refuse(event, f"aliases expand to more than {MAX_VALUES:,} values")
        return value

    def read_sequence(self, path: KeyPath) -> list[Any]:
        items: list[Any] = []
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            self.result.lines[*path, len(items)] = self.line(event)
            items.append(self.read_value(event, (*path, len(items))))
        return items

    def read_mapping(self, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(key := next(self.events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self.refuse(key, "a key must be plain text", "Quote text that begins with `{` or `[`.")
            here = (*path, key.value)
            if key.value in mapping:
                hint = f"It is also on line {self.result.lines[here]}. Keep one."
                self.problems += self.refuse(key, f"`{key.value}` is given twice", hint).problems
            self.result.lines[here] = self.line(key)
            mapping[key.value] = self.read_value(next(self.events), here)
        merged = mapping.pop("<<", [])
        for defaults in merged if isinstance(merged, list) else [merged]:
            if not isinstance(defaults, dict):
                raise Failure(self.result.error((*path, "<<"), "`<<` can only merge mappings"))
            mapping = defaults | mapping
        return mapping

    def line(self, event: Any) -> int:
        return int(self.first_line + event.start_mark.line)

    def refuse(self, event: Any, message: str, hint: str = "") -> Failure:
        return Failure(error(message, hint, self.result.file, self.line(event)))
