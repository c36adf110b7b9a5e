"""Stored documents: versioned JSON, checked against declared types by msgspec."""

import json
import math
import re
from typing import Any, TypeVar

import msgspec
import numpy as np

from .errors import InputError, whole_number
from .text import join_words, quoted

Value = TypeVar("Value")

# How to say what msgspec's messages call types and bounds.
_TYPES = {
    "object": "an object",
    "array": "a list",
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
}
_BOUNDS = {">=": "of at least", "<=": "of at most", ">": "above", "<": "below"}


class OtherFormat(InputError):
    """The file is valid JSON, but no document of this format."""


def serialize_document(format_name: str, version: int, content: object) -> bytes:
    """The file's bytes for a dict, a dataclass or a ``msgspec.Struct``."""
    fields = msgspec.to_builtins(content, enc_hook=np.generic.item)
    document = {"format": format_name, "format_version": version, **fields}
    return (json.dumps(document, indent=2) + "\n").encode()


def read_document(
    content: str | bytes, format_name: str, newest_version: int, declared: type[Value]
) -> Value:
    """A document of this format as its declared type. Keys that the type lacks are ignored."""
    return convert(open_document(content, format_name, newest_version), declared)


def open_document(content: str | bytes, format_name: str, newest_version: int) -> dict[str, Any]:
    """A JSON object of this format, unchecked, for a caller that migrates it before ``convert``.

    Bytes may be in any Unicode encoding.
    """
    try:
        document = json.loads(content, parse_float=_parse_number, parse_constant=str)
    except json.JSONDecodeError as error:
        cause = re.sub(" (starting )?at$", "", error.msg)  # Python goes on to name the place.
        raise InputError(
            f"its JSON is damaged or cut off at line {error.lineno}: {cause}"
        ) from error
    except UnicodeError as error:
        raise InputError("it is not Unicode text; save it as UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise InputError("its JSON has a number too long or lists too deep") from error
    if not isinstance(document, dict) or document.get("format") != format_name:
        raise OtherFormat(f"it is not a {format_name} file")
    version = whole_number("its format_version", document.get("format_version"), 1)
    if version > newest_version:
        raise InputError(
            f"it has format version {quoted(version)}, from a newer fourkind; "
            f"this one reads up to version {newest_version}"
        )
    return document


def convert(document: object, declared: type[Value]) -> Value:
    """Parsed JSON as a dataclass, a ``msgspec.Struct`` or any other type that msgspec knows.

    An ``InputError`` names the key that is wrong, and its value.
    """
    try:
        return msgspec.convert(document, declared)
    except msgspec.ValidationError as error:
        raise InputError(_explain(str(error), document)) from error
    except UnicodeError as error:  # JSON can spell half a character, and msgspec cannot read it.
        raise InputError(f"{quoted(error.args[1])} is no valid text") from error


def _parse_number(text: str) -> int | float | str:
    """A number with a point or an exponent. Some tools save 2 as 2.0."""
    number = float(text)
    if not math.isfinite(number):
        return text  # No declared number takes it.
    return int(number) if number.is_integer() else number


def _explain(message: str, document: Any) -> str:
    """One of msgspec's messages, such as "Expected `int`, got `str` - at `$.steps`", in words."""
    fault, _, place = message.partition(" - at `$")
    key = place.strip(".`")
    if missing := re.fullmatch("Object missing required field `(.*)`", fault):
        return f"'{f'{key}.' if key else ''}{missing[1]}' is missing"
    subject = f"'{key.removesuffix('[...]')}'" if key else "it"
    if expected := re.fullmatch("Expected `(.*?)`(?:, got .*| (of length )?([<>]=?) (.*))", fault):
        types, of_length, relation, bound = expected.groups()
        wanted = join_words([_TYPES.get(t, t) for t in types.split(" | ") if t != "null"], "or")
        if relation:
            wanted += f" {'with a length ' if of_length else ''}{_BOUNDS[relation]} {bound}"
        if "[...]" in key:  # msgspec does not say which key of a dict it means.
            return f"each value in {subject} must be {wanted}"
        return f"{subject} must be {wanted}, not {quoted(_value_at(key, document))}"
    if fault.startswith("Invalid") and "[...]" not in key:
        return f"{subject} cannot be {quoted(_value_at(key, document))}"
    return f"{subject} is wrong: {fault}" if key else fault


def _value_at(key: str, document: Any) -> Any:
    for index, name in re.findall(r"\[(\d+)\]|([^.[]+)", key):
        document = document[int(index) if index else name]
    return document
