"""Tables for people to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

from .text import escape_controls

_FORMULA_SIGNS = ("=", "+", "-", "@")


def as_csv(headings: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    """The content of a file. Numbers stay numbers, None is an empty cell, and text stays text."""
    content = io.StringIO()
    # Quotes keep a name whole where the separator is a semicolon.
    writer = csv.DictWriter(content, headings, quoting=csv.QUOTE_NONNUMERIC)
    content.write(",".join(headings) + "\r\n")
    writer.writerows({heading: _cell(value) for heading, value in row.items()} for row in rows)
    return content.getvalue().encode("utf-8-sig")  # Without the mark, Excel garbles accents.


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = escape_controls(value)
    return "'" * text.lstrip().startswith(_FORMULA_SIGNS) + text
