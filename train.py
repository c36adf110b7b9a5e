"""``python train.py`` is ``fourkind train``."""

import sys

try:
    from fourkind_agents.cli import main
except ModuleNotFoundError:
    sys.exit("fourkind is not installed for this Python: run `make train`, or see the README")

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
