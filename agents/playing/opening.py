"""Starting a game and resuming one."""

import os
from collections.abc import Sequence
from pathlib import Path

from fourkind_env.games.record_file import RecordFile
from fourkind_env.games.records import Record, checked_name
from fourkind_env.games.series import GameSeries, deal_record, set_opponents
from fourkind_env.model.cards import CardList, distinct_cards
from fourkind_env.model.game import checked_players
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.text import quoted, shell_line

from ..bots.loading import load_for_table
from ..bots.specs import BUILT_IN, LEVELS, brief, pinned
from .provider import BOT_PROVIDER, DEFAULT_OPPONENT

Bot = str | os.PathLike[str]
File = str | os.PathLike[str] | None


def open_game(
    *,
    players: int | None = None,
    opponent: Bot | Sequence[Bot] | None = None,
    level: int | None = None,
    name: str | None = None,
    seed: int | None = None,
    first: int | None = None,
    deck: CardList | None = None,
    record: File = None,
    resume: File = None,
) -> GameSeries:
    """``fourkind play`` without a view. These are its flags, so ``first`` counts from 1."""
    specs = _specs(opponent, level)
    name = None if name is None else checked_name(name)
    file = None
    if resume is None:
        game = _new_record(specs or [DEFAULT_OPPONENT], players, name, seed, first, deck)
    else:
        file, game = RecordFile.opened(Path(resume).expanduser())
        _require_same(game, {"players": players, "name": name, "seed": seed, "first": first}, deck)
        if (opponents := _resumed_opponents(game, specs, file.path)) != game.opponents:
            set_opponents(game, opponents, BOT_PROVIDER)
            file.is_current = False
    if record is not None:
        path = Path(record).expanduser()
        if not path.exists():
            file = RecordFile(path)
        elif not (file and path.samefile(file.path)):
            raise InputError(
                f"{path} exists already: go on with --resume, or record to another file"
            )
    return GameSeries(game, BOT_PROVIDER, file)


def resume_options(record: Record, path: Path) -> str:
    specs = [brief(spec) for spec in dict.fromkeys(record.opponents) if spec not in BUILT_IN]
    return shell_line(["--resume", path, *(w for spec in specs for w in ("--opponent", spec))])


def _specs(opponent: Bot | Sequence[Bot] | None, level: int | None) -> list[str]:
    if level is None:
        given = [opponent] if isinstance(opponent, str | os.PathLike) else opponent or []
        return [pinned(spec) for spec in given]
    if opponent:
        raise InputError("--level chooses the opponents, so leave out either it or --opponent")
    return [LEVELS[whole_number("--level", level, 1, len(LEVELS)) - 1]]


def _new_record(
    specs: list[str],
    players: int | None,
    name: str | None,
    seed: int | None,
    first: int | None,
    deck: CardList | None,
) -> Record:
    players = checked_players(len(specs) + 1 if players is None else players)
    first_seat = None if first is None else whole_number("--first", first, 1, players) - 1
    return deal_record(
        BOT_PROVIDER, _one_for_each_seat(specs, players), name, seed, deck, first_seat
    )


def _require_same(record: Record, given: dict[str, object], deck: CardList | None) -> None:
    saved = (record.num_players, record.name, record.seed, record.first_player + 1)
    for (option, value), stored in zip(given.items(), saved, strict=True):
        if value not in (None, stored):
            raise InputError(f"--{option} cannot change: the saved game has {quoted(stored)}")
    top = distinct_cards(deck or "")
    if top != record.deck[: len(top)]:
        raise InputError("--deck cannot change: the saved game has another deal")


def _resumed_opponents(record: Record, given: list[str], path: Path) -> tuple[str, ...]:
    # Older records have their specs as typed. One counts only once the user has named it too.
    named = {brief(spec): spec for spec in given}
    stored = tuple(
        named.get(spec) or (pinned(spec) if given and spec not in BUILT_IN else spec)
        for spec in record.opponents
    )
    if len(given) == len(stored) or not set(given) <= set(stored):
        return _one_for_each_seat(given, record.num_players)
    if not set(stored) <= {*BUILT_IN, *given}:
        raise InputError(
            "a record never loads files or code by itself: if you trust its opponents, "
            f"go on with {resume_options(record, path)}"
        )
    return stored


def _one_for_each_seat(specs: list[str], players: int) -> tuple[str, ...]:
    if len(specs) == 1:
        if players == 1:  # A misspelt name is an error even with no seat for it.
            load_for_table(specs[0], players)
        return tuple(specs * (players - 1))
    if len(specs) != players - 1:
        raise InputError(
            f"a table of {players} has {players - 1} computer seats, "
            f"but --opponent was given {len(specs)} times"
        )
    return tuple(specs)
