"""A run's closing evaluation, and ``result.json``."""

import contextlib
import os
from dataclasses import dataclass, replace
from pathlib import Path

from fourkind_env.model.rewards import lone_reward, mean_reward
from fourkind_env.support.errors import InputError

from ..bots.specs import Bot, read_bot, spec_name
from ..evaluation.arena import ArenaResult, run_arena
from .folder import read_stored
from .run import Run
from .settings import DEFAULT_OPPONENT, Settings

FORMAT = "fourkind-result"
FORMAT_VERSION = 2  # Version 1 has no fingerprints.
PERIODIC_GAMES = 400  # against an eval opponent: few, since they are played again and again
_LAST_CONFIG_WITH_VERSION_1 = 3


@dataclass(frozen=True)
class TrainResult:
    """Where a run is, and how its bot did against each opponent on unseen deals."""

    folder: Path
    results: list[ArenaResult]
    steps: int


@dataclass(frozen=True)
class _StoredResult:
    steps: int
    results: list[ArenaResult]
    policy_fingerprint: str | None = None
    opponent_fingerprints: list[str] | None = None  # one for each result


def closing_games(settings: Settings) -> dict[str, int]:
    """The games by opponent: the run's rivals, or else ``greedy``, and then its eval opponents."""
    rivals = settings.rivals if settings.rivals and settings.players > 1 else [DEFAULT_OPPONENT]
    others = [spec for spec in settings.eval_opponents if spec not in rivals]
    few = min(settings.eval_games, PERIODIC_GAMES)
    return dict.fromkeys(rivals, settings.eval_games) | dict.fromkeys(others, few)


def evaluate(bot: Bot, opponent: Bot, players: int, games: int, seed: int) -> ArenaResult:
    """Play on deals that the seed fixes, and that training never sees. Alone, no opponent plays."""
    [result] = run_arena([bot] if players == 1 else [bot, opponent], players, games, seed)
    return _name_opponent(result, opponent.spec)


def evaluate_run(run: Run) -> TrainResult:
    """Play the closing games of the policy that the run has just saved, and store the result."""
    folder, settings, bot = run.folder, run.settings, read_bot(run.folder.path)
    games_by_spec = closing_games(settings)
    results = [
        evaluate(bot, run.bots[spec], settings.players, games, settings.seed)
        for spec, games in games_by_spec.items()
    ]
    opponents = [run.identity_of(spec) for spec in games_by_spec]
    stored = _StoredResult(bot.steps, results, bot.fingerprint, opponents)
    folder.write_document(folder.result, FORMAT, FORMAT_VERSION, stored)
    return TrainResult(folder.path, results, bot.steps)


def current_results(run: Run, bot: Bot) -> dict[str, ArenaResult]:
    """By spec, the stored results that still hold for the run's bot and closing games."""
    folder, players = run.folder, run.settings.players
    if not folder.result.exists():
        return {}
    with read_stored(folder.result, FORMAT, FORMAT_VERSION, _StoredResult) as stored:
        if stored.policy_fingerprint not in (None, bot.fingerprint) or stored.steps != bot.steps:
            return {}
    opponents = stored.opponent_fingerprints or _infer_opponents(run, stored.results)
    return {
        spec: _with_reward(_name_opponent(result, spec), players)
        for spec, games in closing_games(run.settings).items()
        for opponent, result in zip(opponents, stored.results, strict=False)
        # The arena rounds games up to two or more whole deals.
        if opponent == run.identity_of(spec) and games <= result.games < games + 2 * players
    }


def finished_result(run: Run) -> TrainResult | None:
    """The result of a run that has nothing left to do. A damaged one is simply made again."""
    with contextlib.suppress(InputError):
        results = current_results(run, bot := read_bot(run.folder.policy))
        if results.keys() == closing_games(run.settings).keys() and bot.steps >= run.settings.steps:
            return TrainResult(run.folder.path, list(results.values()), bot.steps)
    return None


def _infer_opponents(run: Run, results: list[ArenaResult]) -> list[str]:
    """Whom each result of version 1 was against, or "" where that is not certain.

    A run's rivals never change, but its eval opponents may have. A result names them only as they
    were typed, which settles it as long as the config is still the one that it was stored with.
    """
    config_is_as_old = run.folder.config_version() <= _LAST_CONFIG_WITH_VERSION_1
    opponents = []
    for spec, result in zip(closing_games(run.settings), results, strict=False):
        typed = os.path.normpath(result.opponent or spec)
        is_certain = spec in run.settings.rivals or typed == os.path.normpath(spec)
        is_likely = config_is_as_old and spec.endswith(os.sep + typed)
        opponents.append(run.identity_of(spec) if is_certain or is_likely else "")
    return opponents


def _name_opponent(result: ArenaResult, spec: str) -> ArenaResult:
    return result if result.opponent is None else replace(result, opponent=spec_name(spec))


def _with_reward(result: ArenaResult, players: int) -> ArenaResult:
    """Results of version 1 have no reward. It follows from their shares, but its interval not."""
    if result.reward is not None:
        return result
    if players == 1:
        return replace(result, reward=float(lone_reward(result.win, result.mean_rounds)))
    return replace(result, reward=float(mean_reward(result.win, result.loss, players)))
