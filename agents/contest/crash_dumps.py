"""Where a process was when it died or was stopped, from what ``faulthandler`` wrote."""

import os
import re
from pathlib import Path

import fourkind_env
from fourkind_env.support.user_code import is_library_file

_OUR_FOLDERS = tuple(
    folder + os.sep for folder in (*fourkind_env.__path__, str(Path(__file__).parents[1]))
)
_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.*)')
_ESCAPE = re.compile(r"\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U([0-9a-f]{8}))")
_MAX_FRAMES = 20


def is_our_file(file: str) -> bool:
    """Whether a traceback's file is fourkind's, or part of starting a process or an import."""
    return file.startswith(("<frozen", "<string>", *_OUR_FOLDERS))


def locate_crash(dump: str) -> tuple[str, str]:
    """The bot's own file and line, to end a message with, and the calls that led there."""
    dump = _ESCAPE.sub(lambda match: chr(min(int(match[0][2:], 16), 0x10FFFF)), dump)
    main_thread = re.split(r"(?:Current thread|Thread) 0x", dump)[-1]  # It is listed last.
    frames = [
        (file, line, function)
        for file, line, function in _FRAME.findall(main_thread)
        if not is_our_file(file) and not is_library_file(file)
    ][:_MAX_FRAMES]
    if not frames:
        return "", ""
    trace = "\n".join('  File "{}", line {}, in {}'.format(*frame) for frame in reversed(frames))
    file, line, _ = frames[0]
    return f" ({file}, line {line})", trace
