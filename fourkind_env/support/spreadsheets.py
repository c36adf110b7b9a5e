"""Tables for people to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from .text import escape_controls

# A spreadsheet that splits lines at another separator ignores our quotes, so a cell may also
# begin after any separator within the text. Tabs and line breaks are escaped before this.
_START_OF_A_FORMULA = re.compile(r'(?:^|(?<=[,;|]))(?=[\s"]*[-+=@])')


def as_csv(headings: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    """The content of a file. Numbers stay numbers, None is an empty cell, and text stays text."""
    content = io.StringIO()
    writer = csv.DictWriter(content, headings, quoting=csv.QUOTE_NONNUMERIC)
    csv.writer(content).writerow(map(_cell, headings))
    writer.writerows({heading: _cell(value) for heading, value in row.items()} for row in rows)
    return content.getvalue().encode("utf-8-sig")  # Without the mark, Excel garbles accents.


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    return _START_OF_A_FORMULA.sub("'", escape_controls(value))
