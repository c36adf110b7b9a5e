"""Starting a game and resuming one."""

import os
import warnings
from collections.abc import Sequence
from pathlib import Path

from fourkind_env.cards import CardList, distinct_cards
from fourkind_env.game import checked_players
from fourkind_env.records import Outcome, Record, checked_name, result_of
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.text import escape_controls, pluralize, quoted, shell_line

from ..bots.built_in import DEFAULT_OPPONENT, LEVELS
from ..bots.specs import Bots, Spec, full_spec, is_built_in, spec_name
from .controller import Controller, GameSeries, RecordFile, deal_record, set_opponents

File = str | os.PathLike[str] | None


def open_game(
    *,
    players: int | None = None,
    opponent: Spec | Sequence[Spec] | None = None,
    level: int | None = None,
    name: str | None = None,
    seed: int | None = None,
    first: int | None = None,
    deck: CardList | None = None,
    record: File = None,
    resume: File = None,
) -> GameSeries:
    """``fourkind play`` without a view. These are its flags, so ``first`` counts from 1."""
    bots = Bots()
    specs = _opponent_specs(opponent, level, bots)
    name = None if name is None else checked_name(name)
    file = None
    if resume is None:
        game = _new_record(bots, specs or [DEFAULT_OPPONENT], players, name, seed, first, deck)
    else:
        file = RecordFile(Path(resume).expanduser())
        game = file.read()
        _require_same(game, {"players": players, "name": name, "seed": seed, "first": first}, deck)
        if (opponents := _resumed_opponents(game, specs, file.path, bots)) != game.opponents:
            set_opponents(game, opponents, bots)
            file.is_current = False
        else:
            _notice_changed_bots(game, bots)
    if record is not None:
        path = Path(record).expanduser()
        if not path.exists():
            file = RecordFile(path)
        elif not (file and path.samefile(file.path)):
            raise InputError(
                f"{path} exists already: go on with --resume, or record to another file"
            )
    controller = Controller(game, bots, file)
    controller.seat_bots()  # One that cannot be loaded is refused now, not in mid-game.
    return GameSeries(controller)


def resume_options(record: Record, path: Path) -> str:
    """The flags with which ``play`` goes on with a saved game."""
    words: list[str | Path] = ["--resume", path]
    for spec in dict.fromkeys(record.opponents):
        if not is_built_in(spec):
            words += ["--opponent", spec_name(spec)]
    return shell_line(words)


def _opponent_specs(
    opponent: Spec | Sequence[Spec] | None, level: int | None, bots: Bots
) -> list[str]:
    if level is None:
        is_list = isinstance(opponent, Sequence) and not isinstance(opponent, str)
        return [] if opponent is None else list(map(bots.add, opponent if is_list else [opponent]))
    if opponent:
        raise InputError("--level chooses the opponents, so leave out either it or --opponent")
    return [LEVELS[whole_number("--level", level, 1, len(LEVELS)) - 1]]


def _new_record(
    bots: Bots,
    specs: list[str],
    players: int | None,
    name: str | None,
    seed: int | None,
    first: int | None,
    deck: CardList | None,
) -> Record:
    players = checked_players(len(specs) + 1 if players is None else players)
    first_seat = None if first is None else whole_number("--first", first, 1, players) - 1
    return deal_record(bots, _one_for_each_seat(specs, players, bots), name, seed, deck, first_seat)


def _require_same(record: Record, given: dict[str, object], deck: CardList | None) -> None:
    saved = (record.num_players, record.name, record.seed, record.first_player + 1)
    for (option, value), stored in zip(given.items(), saved, strict=True):
        if value not in (None, stored):
            raise InputError(f"--{option} cannot change: the saved game has {quoted(stored)}")
    top = distinct_cards(deck or "")
    if top != record.deck[: len(top)]:
        raise InputError("--deck cannot change: the saved game has another deal")


def _resumed_opponents(record: Record, given: list[str], path: Path, bots: Bots) -> tuple[str, ...]:
    """The opponents with which a saved game goes on, given those that the user has named."""
    # Older records have their specs as typed. One counts only once the user has named it too.
    named = {spec_name(spec): spec for spec in given}
    stored = tuple(
        named.get(spec) or (full_spec(spec) if given else spec) for spec in record.opponents
    )
    if len(given) == len(stored) or not set(given) <= set(stored):
        return _one_for_each_seat(given, record.num_players, bots)
    if not all(spec in given or is_built_in(spec) for spec in stored):
        raise InputError(
            "a record never loads files or code by itself: if you trust its opponents, "
            f"go on with {resume_options(record, path)}"
        )
    return stored


def _notice_changed_bots(record: Record, bots: Bots) -> None:
    """Warn of each opponent that is another bot by now, and let the rest of the game say so."""
    if not record.fingerprints or result_of(record).outcome is not Outcome.UNFINISHED:
        return
    before = dict(zip(record.opponents, record.fingerprints[1:], strict=True))
    changed = [spec for spec, old in before.items() if old and not bots[spec].has_fingerprint(old)]
    for spec in changed:
        name = escape_controls(spec_name(spec))
        warnings.warn(f"{name} has changed since this game was saved", stacklevel=1)
    if changed:
        set_opponents(record, record.opponents, bots)


def _one_for_each_seat(specs: list[str], players: int, bots: Bots) -> tuple[str, ...]:
    if len(specs) == 1:
        if players == 1:  # A misspelt name is an error even with no seat for it.
            bots[specs[0]].load(players=players)
        return tuple(specs * (players - 1))
    if len(specs) != players - 1:
        raise InputError(
            f"a table of {players} has {pluralize(players - 1, 'computer seat')}, "
            f"but --opponent was given {len(specs)} times"
        )
    return tuple(specs)
