"""``fourkind play``"""

import argparse
import itertools
import secrets
from pathlib import Path

from fourkind_env.console.game import Console, Quit
from fourkind_env.console.terminal import Terminal
from fourkind_env.support.seeds import state_for
from fourkind_env.model.cards import distinct_cards
from fourkind_env.model.game import Game, checked_players
from fourkind_env.play.controller import Controller, Move
from fourkind_env.play.records import Record, checked_name, load_record, save_record
from fourkind_env.support.errors import InputError, plain, quoted, whole_number

from ..bots.champion import CHAMPION
from ..bots.loading import BUILT_IN, load_for_table
from ..coach.reasons import ChampionCoach
from . import INTERRUPTED
from .shared import SPEC_HELP, count, opened_screen, shell_line, user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--players", type=count, metavar="N", help="1 to 4 (default: you and the opponents given)")
    add(
        "--opponent",
        action="append",
        metavar="SPEC",
        help=f"{SPEC_HELP}; once for all computer seats, or once for each (default: champion)",
    )
    add("--name", help="your name")
    add("--seed", type=count, metavar="S", help="makes the deal and the bots' choices repeat")
    add("--first", type=count, metavar="SEAT", help="who starts; you are 1 (default: random)")
    add("--deck", metavar="CARDS", help="the top of the deck, such as 'QH 7H 8H 7D'")
    add("--gui", action="store_true", help="play in a window")
    add("--record", type=user_path, metavar="FILE", help="save the game after every move")
    add("--resume", type=user_path, metavar="FILE", help="go on with a saved game, and save there")


def run(arguments: argparse.Namespace) -> int:
    if arguments.record and arguments.record != arguments.resume and arguments.record.exists():
        raise InputError(
            f"{arguments.record} exists already: go on with --resume, or record to another file"
        )
    record = _resumed_record(arguments) if arguments.resume else _new_record(arguments)
    path = arguments.record or arguments.resume
    if arguments.gui:
        _play_in_window(record, path)
        return 0
    terminal = Terminal()
    try:
        Console(_start(record, path), terminal).run()
    except (Quit, EOFError, KeyboardInterrupt) as leaving:
        if terminal.interactive and not isinstance(leaving, Quit):
            terminal.say()
        saved = f" The game is saved: go on with {_resume_options(record, path)}" if path else ""
        terminal.say(plain(f"Goodbye!{saved}"))
        return INTERRUPTED if isinstance(leaving, KeyboardInterrupt) else 0
    return 0


def _new_record(arguments: argparse.Namespace) -> Record:
    specs = arguments.opponent or [CHAMPION]
    players = checked_players(len(specs) + 1 if arguments.players is None else arguments.players)
    opponents = _one_for_each_seat(specs, players)
    name = None if arguments.name is None else checked_name(arguments.name)
    first = (
        None
        if arguments.first is None
        else whole_number("--first", arguments.first, 1, players) - 1
    )
    return _dealt(opponents, name, arguments.seed, arguments.deck, first)


def _dealt(
    opponents: tuple[str, ...],
    name: str | None,
    seed: int | None = None,
    deck: str | None = None,
    first: int | None = None,
) -> Record:
    seed = secrets.randbits(63) if seed is None else seed
    return Record.of_deal(Game(len(opponents) + 1, seed, deck, first), seed, name, opponents)


def _resumed_record(arguments: argparse.Namespace) -> Record:
    record = load_record(arguments.resume)
    saved = (record.num_players, record.name, record.seed, record.first_player + 1)
    for option, value in zip(("players", "name", "seed", "first"), saved, strict=True):
        if getattr(arguments, option) not in (None, value):
            raise InputError(f"--{option} cannot change: the saved game has {quoted(value)}")
    top = distinct_cards(arguments.deck or "")
    if top != record.deck[: len(top)]:
        raise InputError("--deck cannot change: the saved game has another deal")
    given = arguments.opponent or []
    if len(given) == len(record.opponents) or not set(given) <= set(record.opponents):
        record.opponents = _one_for_each_seat(given, record.num_players)
    elif not set(record.opponents) <= {*BUILT_IN, *given}:
        raise InputError(
            "a record never loads files or code by itself: if you trust its opponents, "
            f"go on with {_resume_options(record, arguments.resume)}"
        )
    return record


def _resume_options(record: Record, path: Path) -> str:
    specs = [spec for spec in dict.fromkeys(record.opponents) if spec not in BUILT_IN]
    return shell_line(["--resume", str(path), *(w for spec in specs for w in ("--opponent", spec))])


def _one_for_each_seat(specs: list[str], players: int) -> tuple[str, ...]:
    if len(specs) == 1:
        if players == 1:
            load_for_table(
                specs[0], players
            )  # A misspelt name is an error even with no seat for it.
        return tuple(specs * (players - 1))
    if len(specs) != players - 1:
        raise InputError(
            f"a table of {players} has {players - 1} computer seats, "
            f"but --opponent was given {len(specs)} times"
        )
    return tuple(specs)


def _start(record: Record, path: Path | None) -> Controller:
    """A controller at the record's last position, which saves each further move."""
    bots = [
        load_for_table(spec, record.num_players, state_for(record.seed, f"seat {seat}"))
        for seat, spec in enumerate(record.opponents, start=1)
    ]

    def keep(move: Move) -> None:
        record.moves.append(move)
        if path:
            save_record(record, path)

    controller = Controller(record.deal(), bots, ChampionCoach(), record.name, keep)
    controller.catch_up(record.moves)
    if path and not path.exists():
        save_record(record, path)
    return controller


def _play_in_window(record: Record, path: Path | None) -> None:
    def another_game() -> Controller:
        return _start(_dealt(record.opponents, record.name), path and _next_free(path))

    with opened_screen() as screen:
        from fourkind_env.window.game import PlayWindow

        PlayWindow(screen, _start(record, path), another_game).run()


def _next_free(path: Path) -> Path:
    """game-2.json, game-3.json, ...: a new game never overwrites the record of the last."""
    paths = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(other for other in paths if not other.exists())
