"""Fits a YAML file to a struct, reporting every misfit with its line.

msgspec alone stops at the first misfit, and can't know how a scalar was typed.
"""

import functools
import re
from typing import Any, TypeVar, cast

import msgspec
from msgspec import inspect

from imsyn.core.problems import Problem, raise_if_errors, suggest
from imsyn.core.yamlfile import KeyPath, YamlFile, read_scalar

T = TypeVar("T", bound=msgspec.Struct)

_YES_NO = {"yes": True, "on": True, "true": True, "no": False, "off": False, "false": False}
_NOUNS: dict[type, str] = {
    inspect.IntType: "a whole number",
    inspect.FloatType: "a number",
    inspect.StrType: "text",
    inspect.BoolType: "true or false",
    inspect.ListType: "a list",
    inspect.DictType: "a mapping, such as `{name: value}`",
    inspect.StructType: "a mapping, such as `{name: value}`",
}
_type_info = functools.cache(inspect.type_info)


def fit(source: YamlFile, struct: type[T]) -> T:
    fitter = _Fitter(source)
    value = fitter.fit(source.data, _type_info(struct), ())
    raise_if_errors(fitter.problems)
    return cast(T, value)


class _Fitter:
    def __init__(self, source: YamlFile) -> None:
        self.source = source
        self.problems: list[Problem] = []

    def fit(self, value: Any, kind: inspect.Type, path: KeyPath, about: str = "") -> Any:
        match kind, value:
            case inspect.AnyType(), _:
                return value
            case inspect.Metadata(), _:
                return self.fit(value, kind.type, path, _description(kind))
            case inspect.UnionType(), _:
                return self.fit(value, _alternative_for(value, kind), path)
            case inspect.StructType(), dict() | None:
                return self.fit_struct(value or {}, kind, path)
            case inspect.DictType(), dict() | None:
                return {k: self.fit(v, kind.value_type, (*path, k)) for k, v in (value or {}).items()}
            case inspect.ListType(), list():
                return [self.fit(item, kind.item_type, (*path, i)) for i, item in enumerate(value)]
            case inspect.ListType(), str() | int() | float():
                return [self.fit(value, kind.item_type, path)]
            case inspect.StrType(), str() | int() | float():
                text = self.source.typed.get(path, str(value))
                if not kind.pattern or re.search(kind.pattern, text):
                    return text
                return self.reject(path, f"can't be `{text}`", about)
            case inspect.IntType() | inspect.FloatType(), str() if type(read_scalar(value)) in (int, float):
                return self.fit(read_scalar(value), kind, path)
            case inspect.BoolType(), bool() | str() if str(value).lower() in _YES_NO:
                return _YES_NO[str(value).lower()]
            case inspect.LiteralType(), str():
                if value.lower() in kind.values:
                    return value.lower()
                return self.reject(path, f"can't be `{value}`", suggest(value, map(str, kind.values)))
            case inspect.FloatType(), int() | float() if not isinstance(value, bool):
                return value
            case inspect.IntType(), int() | float() if not isinstance(value, bool) and value == int(value):
                if kind.ge is None or value >= kind.ge:
                    return int(value)
                return self.reject(path, f"must be at least {kind.ge}")
        wanted = " or ".join(map(str, getattr(kind, "values", ()))) or _NOUNS[type(kind)]
        found = f", not `{self.source.typed[path]}`" if self.source.typed.get(path) else ""
        return self.reject(path, f"must be {wanted}{found}")

    def fit_struct(self, mapping: dict[str, Any], kind: inspect.StructType, path: KeyPath) -> Any:
        fields = {field.encode_name: field for field in kind.fields}
        problems_before = len(self.problems)
        values = {}
        for typed, value in mapping.items():
            if (key := typed.lower()) not in fields:
                self.problems.append(
                    self.source.error((*path, typed), f"unknown key `{typed}`", suggest(key, fields))
                )
            elif fields[key].name in values:
                self.reject((*path, typed), "is given twice", "Keep one.")
            elif value is not None or fields[key].required:
                values[fields[key].name] = self.fit(value, fields[key].type, (*path, typed))
        for key, field in fields.items():
            if field.required and field.name not in values:
                self.reject((*path, key), "is missing", f"Add `{key}:`. {_description(field.type)}".strip())
        return kind.cls(**values) if len(self.problems) == problems_before else None

    def reject(self, path: KeyPath, message: str, hint: str = "") -> Any:
        name = f"`{'.'.join(map(str, path))}`" if path else "the file"
        self.problems.append(self.source.error(path, f"{name} {message}", hint))


def _description(kind: inspect.Type) -> str:
    return str(getattr(kind, "extra_json_schema", {}).get("description", ""))


def _alternative_for(value: Any, union: inspect.UnionType) -> inspect.Type:
    """The member of a union that has the value's shape."""
    members = [member for member in union.types if not isinstance(member, inspect.NoneType)]
    for member in members:
        if isinstance(member, inspect.ListType) == isinstance(value, list) and (
            isinstance(member, inspect.StructType | inspect.DictType) == isinstance(value, dict)
        ):
            return member
    return members[0]
