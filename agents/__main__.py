"""``python -m fourkind_agents`` is the ``fourkind`` command."""

import sys

from .cli import main

sys.exit(main())
