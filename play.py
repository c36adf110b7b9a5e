"""``python play.py`` is ``fourkind play``."""

import sys

try:
    from fourkind_agents.cli import main
except ModuleNotFoundError:
    sys.exit("fourkind is not installed for this Python: run `make play`, or see the README")

if __name__ == "__main__":
    sys.exit(main(["play", *sys.argv[1:]]))
