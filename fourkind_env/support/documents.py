"""The versioned JSON in which records, run settings and policy metadata are stored."""

import json
import math
from collections.abc import Mapping
from typing import Any, TypeVar

from .errors import InputError, whole_number
from .text import quoted

Value = TypeVar("Value")

_KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number", float: "a number"}


def open_document(content: str | bytes, format_name: str, newest_version: int) -> dict[str, Any]:
    """A JSON object of this format, from text or from bytes in any Unicode encoding."""
    try:
        document = json.loads(content, parse_float=_number)
    except json.JSONDecodeError as error:
        raise InputError(f"its JSON is damaged at line {error.lineno}: {error.msg}") from error
    except UnicodeError as error:
        raise InputError("it is not Unicode text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise InputError("its JSON has a number too long or lists too deep") from error
    if not isinstance(document, dict) or document.get("format") != format_name:
        raise InputError(f"it is not a {format_name} file")
    version = whole_number("its format_version", document.get("format_version"), 1)
    if version > newest_version:
        raise InputError(
            f"it has format version {quoted(version)}, from a newer fourkind; "
            f"this one reads up to version {newest_version}"
        )
    return document


def _number(text: str) -> int | float:
    """Some tools save 2 as 2.0."""
    return int(float(text)) if float(text).is_integer() else float(text)


def field(document: Mapping[str, Any], name: str, kind: type[Value]) -> Value:
    if name not in document:
        raise InputError(f"'{name}' is missing")
    value: Any = document[name]
    if kind is float and type(value) is int and abs(value) < 2**53:
        value = float(value)
    if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
        raise InputError(f"'{name}' must be {_KINDS[kind]}, not {quoted(value)}")
    return value
