"""The first page: what can be played, a visitor's earlier games, and their progress."""

import contextlib
import functools
from collections.abc import Sequence

from fourkind_env.support.text import pluralize

from ..bots.built_in import LADDER
from ..coach.phrases import cost_in_words
from ..playing.narration import GOAL, describe_results
from ..reports.findings import load_findings
from ..reports.summaries import describe_trend
from .bots import BotCatalog
from .messages import GameRow, Lobby, ProgressRow, StudyForm
from .store import StoredGame
from .study import Study

RECENT = 20  # the latest games, which progress shows one by one


def free_lobby(catalog: BotCatalog, games: Sequence[StoredGame], name: str) -> Lobby:
    title_against = functools.cache(catalog.title_against)
    rows, groups = [], dict[tuple[str, ...], list[StoredGame]]()
    for game in (game for game in games if not game.is_untouched):
        is_stuck = game.goes_on and catalog.find_all(game.opponents) is None
        rows.append(_row(game, title_against(game.opponents), _given_up(game), is_stuck))
        if game.is_finished:
            groups.setdefault(game.lineup, []).append(game)
    # The bot that was last chosen; at first the host's own, or else level 2.
    specs = [bot.spec for bot in catalog.bots]
    wanted = [game.opponents[0].spec for game in games if game.opponents][-1:]
    wanted += [bot.spec for bot in catalog.own if not bot.plays_only_alone]
    return Lobby(
        goal=GOAL,
        name=name,
        games=tuple(reversed(rows)),
        opponents=tuple(bot.label for bot in catalog.bots),
        ladder=len(LADDER),
        chosen_opponent=next((specs.index(spec) for spec in wanted if spec in specs), 1),
        chosen_players=len(games[-1].opponents) + 1 if games else 2,
        progress=tuple(_progress_in(it, title_against(it[-1].opponents)) for it in groups.values()),
    )


def study_lobby(study: Study, games: Sequence[StoredGame], name: str) -> Lobby:
    """It shows nothing of the coach, whatever a report has left beside the games."""
    form = StudyForm("You have played all your games. Thank you!", "")
    if not study.is_complete(games):
        invitation = (
            f"You play {pluralize(study.length, 'game')}, on the same deals as everybody else. "
            "There are no hints, and a move cannot be taken back."
        )
        action = "Go on with" if any(game.goes_on for game in games) else "Start"
        number = 1 + sum(game.is_finished for game in games)
        form = StudyForm(invitation, f"{action} game {number} of {study.length}")
    played = (game for game in reversed(games) if not game.is_untouched)
    return Lobby(
        GOAL, name, tuple(_row(it, study.title_of(it, games)) for it in played), study=form
    )


def _row(
    game: StoredGame, title: str, given_up: float | None = None, is_stuck: bool = False
) -> GameRow:
    outcome: str = game.result.outcome
    details = [pluralize(game.result.rounds, "round" if game.opponents else "turn")]
    if game.result.had_help:
        details.append("with help")
    if given_up is not None:
        details.append(f"{cost_in_words(given_up, not game.opponents)} given up")
    if game.is_spoiled:
        outcome, details = "spoiled", ["a bot failed, so it does not count"]
    elif is_stuck:
        outcome, details = "stopped", ["its opponent is no longer on offer"]
    started = game.started.isoformat() if game.started else None
    return GameRow(game.page_path, title, outcome, ", ".join(details), started)


def _progress_in(games: Sequence[StoredGame], title: str) -> ProgressRow:
    alone, unaided = not games[0].opponents, [game for game in games if not game.result.had_help]
    costs = [cost for cost in map(_given_up, unaided) if cost is not None]
    return ProgressRow(
        title=title,
        score=describe_results([game.result for game in games], alone),
        outcomes=tuple(game.result.outcome for game in unaided[-RECENT:]),
        trend=describe_trend(costs, alone),
    )


def _given_up(game: StoredGame) -> float | None:
    """What the visitor's mistakes cost in a finished game, if a review or a report has said."""
    with contextlib.suppress(OSError):
        if game.is_finished and (findings := load_findings(game.path, game.path.read_bytes())):
            return findings.given_up
    return None
