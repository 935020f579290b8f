"""Settings, each declared once with its type, default and description.

The schema that checks a study file, and the manual's tables, are made from these declarations.
Every job reads them, so a module of settings imports nothing heavy.
"""

from collections.abc import Iterator, Mapping
from dataclasses import MISSING, Field, asdict, dataclass, field, fields
from functools import cache
from inspect import cleandoc
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    Self,
    Union,
    cast,
    dataclass_transform,
    get_args,
    get_origin,
)

Schema = dict[str, Any]


class Limits:
    """JSON Schema's keywords for the items of a list: `list[Annotated[int, Limits(minimum=1)]]`."""

    def __init__(self, **keywords: Any) -> None:
        self.keywords = keywords


# Typed relative to the study file; absolute once resolved.
File = Annotated[str, Limits(format="path")]

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", NoneType: "null"}


def setting(description: str, *, default: Any = MISSING, **limits: Any) -> Any:
    """Declare a setting. `limits` are JSON Schema's, such as `minimum` or `minItems`."""
    metadata = {"description": description, **limits}
    if isinstance(default, list | dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(setting,))
class Section:
    """A section of a study file. Each subclass is a frozen dataclass of `setting`s."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, kw_only=True)

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Return the section with the checked `values` that are its own; others are ignored."""
        own = {}
        for declared in fields(cls):
            if declared.name in values:
                value = values[declared.name]
                inner = next(filter(_is_section, _options(declared.type)), None)
                own[declared.name] = inner.of(value) if inner and isinstance(value, dict) else value
        return cls(**own)

    def as_dict(self) -> dict[str, Any]:
        """Return the settings as JSON values."""
        return asdict(self)


def schema_of(section: type[Section]) -> Schema:
    """Return the JSON Schema of a section."""
    return _section_schema(cast(Any, section))


def paths_in(value: Any, schema: Schema, kind: str = "path") -> Iterator[str]:
    """Yield the files that resolved settings point to, or their values of another `kind`."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from paths_in(item, schema.get("properties", {}).get(key, {}), kind)
    elif isinstance(value, list):
        for item in value:
            yield from paths_in(item, schema.get("items", {}), kind)
    elif isinstance(value, str) and schema.get("format") == kind:
        yield value


@cache
def _section_schema(section: Any) -> Schema:
    properties = {}
    for declared in fields(section):
        schema = properties[declared.name] = _schema(declared.type) | dict(declared.metadata)
        if declared.default_factory is not MISSING:
            schema["default"] = declared.default_factory()
        elif declared.default is not MISSING:
            schema["default"] = {} if isinstance(declared.default, Section) else declared.default
    return {
        "description": cleandoc(section.__doc__ or ""),
        "type": "object",
        "additionalProperties": False,
        "required": [name for name, schema in properties.items() if "default" not in schema],
        "properties": properties,
    }


def _schema(kind: Any) -> Schema:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _schema(arguments[0]) | arguments[1].keywords
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is list:
        return {"type": "array", "items": _schema(arguments[0])}
    if origin is dict:
        values = True if arguments[1] is Any else _schema(arguments[1])
        return {"type": "object", "additionalProperties": values}
    if len(options := _options(kind)) > 1:
        return _either([_schema(option) for option in options])
    if _is_section(kind):
        return schema_of(kind)
    return {"type": _JSON_TYPES[kind]}


def _either(schemas: list[Schema]) -> Schema:
    """One flat schema, since `anyOf` gives messages that name no fix."""
    merged = {key: value for schema in schemas for key, value in schema.items()}
    merged["type"] = [schema.get("type", "string") for schema in schemas]
    if "enum" in merged:  # words such as auto, beside numbers or null
        merged["x-words"] = merged.pop("enum")
    return merged


def _options(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def _is_section(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Section)
