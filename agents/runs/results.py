"""A run's closing evaluation, and ``result.json``."""

import contextlib
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from fourkind_env.support.documents import convert
from fourkind_env.support.errors import InputError

from ..bots.loading import Spec
from ..bots.stochastic import NetworkAgent
from ..evaluation.arena import ArenaResult, run_arena
from ..networks.policy_file import Policy, load_policy
from .folder import RunFolder, reading_json
from .settings import YARDSTICK, Settings, as_typed

FORMAT = "fourkind-result"
FORMAT_VERSION = 1
YARDSTICK_GAMES = 400  # few, since they are played again and again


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


def closing_games(settings: Settings) -> dict[str, int]:
    """By opponent: the run's rivals, or ``greedy`` after pure self-play, then its yardsticks."""
    rivals = [YARDSTICK] if settings.players == 1 else settings.rivals or [YARDSTICK]
    others = [spec for spec in settings.yardsticks if spec not in rivals]
    few = min(settings.eval_games, YARDSTICK_GAMES)
    return dict.fromkeys(rivals, settings.eval_games) | dict.fromkeys(others, few)


def measure(
    policy: Policy, name: str, rival: Spec, players: int, games: int, seed: int
) -> ArenaResult:
    """On deals that the seed fixes, and that training never sees. Alone, no rival plays."""
    bot = NetworkAgent(policy, name, seed)
    [result] = run_arena([bot] if players == 1 else [bot, rival], players, games, seed)
    named = players > 1 and isinstance(rival, str)
    return replace(result, opponent=as_typed(rival)) if named else result


def evaluate(policy: Policy, name: str, settings: Settings) -> list[ArenaResult]:
    return [
        measure(policy, name, rival, settings.players, games, settings.seed)
        for rival, games in closing_games(settings).items()
    ]


def current_result(folder: RunFolder, settings: Settings) -> TrainResult | None:
    """What ``result.json`` says, if that is of this policy and as these settings would measure."""
    if not (folder.result.exists() and folder.policy.exists()):
        return None
    stored, wanted = read_result(folder), closing_games(settings)
    if stored.steps != load_policy(folder.policy).steps or len(stored.results) != len(wanted):
        return None
    for row, (spec, games) in zip(stored.results, wanted.items(), strict=True):
        # A name is stored as it was typed, and games are rounded up to two or more whole deals.
        is_it = spec in settings.rivals or Path(row.opponent or spec).name == Path(spec).name
        if not is_it or not games <= row.games < games + 2 * settings.players:
            return None
    return stored


def finished_result(folder: RunFolder, settings: Settings) -> TrainResult | None:
    """The result of a run that has nothing left to do. A damaged one is simply made again."""
    with contextlib.suppress(InputError):
        if (result := current_result(folder, settings)) and result.steps >= settings.steps:
            return result
    return None


def write_result(folder: RunFolder, result: TrainResult) -> None:
    rows = [asdict(row) for row in result.results]
    folder.write_json(folder.result, FORMAT, FORMAT_VERSION, steps=result.steps, results=rows)


def read_result(folder: RunFolder) -> TrainResult:
    with reading_json(folder.result, FORMAT, FORMAT_VERSION) as document:
        stored = convert(document, _StoredResult)
    return TrainResult(folder.path, stored.results, stored.steps)
