"""Settings against their schema: types, defaults, and one-line complaints."""

import re
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

from boldwarp._utils.errors import InputError, suggestion
from boldwarp._utils.settings import Schema

_WORDS: dict[str, dict[str, bool | None]] = {
    "null": dict.fromkeys(("", "~", "null", "none")),
    "boolean": dict.fromkeys(("true", "yes", "on"), True)
    | dict.fromkeys(("false", "no", "off"), False),
}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
_KINDS = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "null",
    "number": "a number (with a decimal point, and no unit)",
    "object": "a section of `key: value` lines",
    "string": "text",
}


@dataclass
class Resolver:
    """Turns settings as typed into settings as used, and gathers every problem on the way.

    The schema, not YAML, decides what a scalar is. So `1e-3` is a number, and a class called
    `off` or a subject called `010` stays text.
    """

    base: Path
    problems: list[str] = field(default_factory=list)

    def resolve(self, typed: Any, schema: Schema, where: str) -> Any:
        """Return `typed` with its types, defaults and absolute paths."""
        value = self._conform(typed, schema, where)
        for error in Draft202012Validator(schema).iter_errors(value):
            place = ".".join(filter(None, [where, *map(str, error.absolute_path)])) or "the study"
            if error.validator == "enum":
                hint = suggestion(error.instance, error.schema["enum"])
                self.problems.append(f"{place}: {error.instance!r} is not known; {hint}")
            elif error.validator == "type":
                kinds = " or ".join(_KINDS[kind] for kind in _listed(error.validator_value))
                self.problems.append(f"{place}: {error.instance!r} must be {kinds}.")
            else:
                self.problems.append(f"{place}: {error.message}.")
        return value

    def checked(self, value: Any) -> Any:
        """Return `value`, unless a problem was found on the way to it."""
        if self.problems:
            raise InputError("\n".join(self.problems))
        return value

    def _conform(self, value: Any, schema: Schema, where: str) -> Any:
        types = _listed(schema.get("type", []))
        if isinstance(value, PathLike):
            value = str(value)
        elif isinstance(value, tuple):
            value = list(value)
        elif hasattr(value, "tolist"):  # NumPy's numbers and arrays
            value = value.tolist()
        if value == "" and "object" in types and "null" not in types:
            value = {}
        if isinstance(value, str):
            value = _scalar(value, schema)
        if types == ["array"] or (set(types) == {"array", "null"} and value is not None):
            value = _listed(value)
        if isinstance(value, list):
            return [self._conform(item, schema.get("items", {}), where) for item in value]
        if isinstance(value, dict):
            return self._conform_section(value, schema, where)
        if isinstance(value, str) and value not in schema.get("x-words", [value]):
            words = " or ".join(schema["x-words"])
            self.problems.append(f"{where}: {value!r} must be a number, or {words}.")
        if isinstance(value, str) and schema.get("format") == "path":
            return str(self.base / Path(value).expanduser())
        return value

    def _conform_section(self, typed: dict[str, Any], schema: Schema, where: str) -> dict[str, Any]:
        known, others = schema.get("properties", {}), schema.get("additionalProperties", True)
        spellings = {key.casefold(): key for key in known}
        section = {}
        for name, value in typed.items():
            key = name if name in known else spellings.get(str(name).casefold(), name)
            place = f"{where}.{key}".lstrip(".")
            if key in section:
                self.problems.append(f"{place}: given twice; keep one.")
            elif key in known:
                section[key] = self._conform(value, known[key], place)
            elif others is False:
                self.problems.append(f"{place}: unknown key; {suggestion(key, known)}")
            else:
                section[key] = value if others is True else self._conform(value, others, place)
        for key, setting in known.items():
            if key not in section and "default" in setting:
                section[key] = self._conform(setting["default"], setting, key)
        # In the schema's order, so that reordering a study file reruns nothing.
        return {key: section[key] for key in known if key in section} | section


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _scalar(text: str, schema: Schema) -> Any:
    """Read one scalar as the first type that the schema allows and the text fits."""
    word = text.strip().casefold()
    for option in [*schema.get("enum", []), *schema.get("x-words", [])]:
        if str(option).casefold() == word:
            return option
    types = _listed(schema.get("type", list(_KINDS)))
    for kind, words in _WORDS.items():
        if kind in types and word in words:
            return words[word]
    identifier = "string" in types and re.match(r"0\d", word)
    if {"integer", "number"} & set(types) and _NUMBER.fullmatch(word) and not identifier:
        real = float(word)
        if real.is_integer():
            return int(word) if word.isdigit() else int(real)
        return real if "number" in types else text
    return text
