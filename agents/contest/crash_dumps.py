"""Where a process was when it died or was stopped, from what ``faulthandler`` wrote."""

import re

from fourkind_env.support.user_code import is_library_file

_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.*)')
_ESCAPE = re.compile(r"\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U([0-9a-f]{8}))")
_MAX_FRAMES = 20


def place_in(dump: str, our_folders: tuple[str, ...]) -> tuple[str, str]:
    """The bot's own file and line to end a message with, and the calls that led there."""
    dump = _ESCAPE.sub(lambda match: chr(min(int(match[0][2:], 16), 0x10FFFF)), dump)
    main_thread = re.split(r"(?:Current thread|Thread) 0x", dump)[-1]  # It is listed last.
    frames = [
        (file, line, function)
        for file, line, function in _FRAME.findall(main_thread)
        if not file.startswith(our_folders) and not is_library_file(file)
    ][:_MAX_FRAMES]
    if not frames:
        return "", ""
    trace = "\n".join('  File "{}", line {}, in {}'.format(*frame) for frame in reversed(frames))
    return " ({}, line {})".format(*frames[0]), trace
