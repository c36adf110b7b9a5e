"""``fourkind solve``"""

import argparse

from ..bots.solver import solve
from .common import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")


def run(json: bool) -> None:
    solution = solve()
    if json:
        print_json({"expected_turns": solution.expected_turns, "by_shape": solution.by_shape})
        return
    print(f"Best play alone wins after {solution.expected_turns:.4f} turns on average.")
    print("By the shape of the hand dealt:")
    for shape, turns in solution.by_shape.items():
        print(f"  {'+'.join(shape):8} {turns:.4f}")
