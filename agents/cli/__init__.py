"""The ``fourkind`` command. A subcommand is a module with ``add_arguments`` and ``run``."""

import argparse
import functools
import importlib
import logging
import re
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from .streams import ReaderLeft, contain_user_code, guard_streams, reserve_stdout_for_json

COMMANDS = {
    "play": "play against computer players, in the console or a window",
    "train": "train a bot",
    "compare": "show training runs side by side",
    "exploit": "train a best response to a bot, to see how much it gives up",
    "arena": "measure bots against one another",
    "score": "score bots against a fixed suite of rivals that they have never met",
    "contest": "play and mark a folder of other people's bots",
    "solve": "compute best play for the lone game",
    "replay": "show or review a saved game",
    "report": "sum up many saved games, and practise their mistakes",
    "serve": "play, review and watch bots in a browser",
}
_LONG_JOBS = ("train", "exploit", "contest")  # Their product is a folder, so they need no reader.
_FLAG = re.compile(r"^--\w+")
BAD_INPUT, INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT, _one_line(f"{self.prog}: {message} (see --help)"))


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:
        from importlib.metadata import version

        print("fourkind", version("fourkind"))
        parser.exit()


def build_parser(chosen: Sequence[str]) -> argparse.ArgumentParser:
    """The parser, with the options of the chosen commands only: the others stay unimported."""
    description = "First to four of a kind: play it, train a bot for it, measure the bot."
    parser = _Parser(prog="fourkind", description=description, allow_abbrev=False)
    parser.add_argument(
        "--version",
        action=_Version,
        nargs=0,
        default=argparse.SUPPRESS,
        help="show the version and exit",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in chosen:
            module = importlib.import_module(f".{name}", __name__)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # Tuners write --learning_rate=0.01.
    words = [
        _FLAG.sub(lambda it: it[0].replace("_", "-"), w)
        for w in (sys.argv[1:] if argv is None else argv)
    ]
    with guard_streams(work_goes_on=bool(words) and words[0] in _LONG_JOBS):
        try:
            flags = vars(build_parser(words[:1]).parse_args(words))
            if not flags.get("json"):
                return _run(**flags)
            with reserve_stdout_for_json(until_exit=argv is None):
                return _run(**flags)
        except ReaderLeft:
            return 0
        except KeyboardInterrupt:
            print("\nStopped.", file=sys.stderr)
            return INTERRUPTED


def _run(command: str, run: Callable[..., int | None], **flags: Any) -> int:
    from fourkind_env.support.errors import AgentError, InputError, MissingExtra

    from ..exports import drop_missing_backend

    drop_missing_backend()
    logger, notices = logging.getLogger("fourkind"), logging.StreamHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    try:
        with warnings.catch_warnings(), contain_user_code():
            warnings.showwarning = functools.partial(_show_warning, set())
            status = run(**flags) or 0
        sys.stdout.flush()
        return status
    except MemoryError:
        cause = "there is not enough memory for this"
    except (InputError, AgentError, MissingExtra) as error:
        cause = str(error)
    except OSError as error:
        cause = f"cannot write {error.filename}: {error.strerror}" if error.filename else str(error)
    finally:
        logger.removeHandler(notices)
    sys.stderr.write(_one_line(f"fourkind {command}: {cause}"))
    return BAD_INPUT


def _show_warning(shown: set[str], message: Warning | str, *_: Any, **__: Any) -> None:
    """Python forgets what it has shown whenever a library touches the filters."""
    if str(message) not in shown:
        shown.add(str(message))
        sys.stderr.write(_one_line(f"warning: {message}"))


def _one_line(message: str) -> str:
    from fourkind_env.support.text import escape_controls

    text = escape_controls(" ".join(message.split()))
    return (text if len(text) <= 600 else text[:600] + "...") + "\n"
