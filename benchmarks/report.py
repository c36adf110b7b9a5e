"""Printing results in the form that the docs use."""

from collections.abc import Iterable


def print_table(heading: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    heading = list(heading)
    for row in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(row)} |")
    print(flush=True)
