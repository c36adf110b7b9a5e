"""Making the files that students hand in."""

import shutil
import zipfile
from pathlib import Path

from helpers import SAMPLES

from fourkind_agents.bots.entry_files import STARTER

BOT = "class Bot:\n    def act(self, observations, masks):\n        return masks.argmax(axis=1)\n"
POLICY, MODEL = SAMPLES / "run-v2" / "policy.npz", SAMPLES / "run-v2" / "model.zip"
UNCHANGED = STARTER.read_text("utf-8")


def lay_out(folder, files):
    """Write the files, each of which is given as text, a path to copy, or a zip's members."""
    for name, content in files.items():
        file = Path(folder, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copy(content, file)
        elif isinstance(content, dict):
            with zipfile.ZipFile(file, "w") as archive:
                for member, text in content.items():
                    archive.writestr(member, text)
        else:
            file.write_bytes(content.encode())
    return Path(folder)
