"""A run's closing evaluation, and ``result.json``."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from fourkind_env.support.documents import field
from fourkind_env.support.errors import InputError

from ..bots.specs import brief
from ..bots.stochastic import NetworkAgent
from ..evaluation.arena import ArenaResult, run_arena
from ..networks.policy_file import Policy
from .folder import RunFolder, reading_json
from .settings import Settings

FORMAT = "fourkind-result"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class TrainResult:
    """Where a run is, and how its bot did against each opponent on unseen deals."""

    folder: Path
    results: list[ArenaResult]
    steps: int


def evaluate(policy: Policy, name: str, settings: Settings) -> list[ArenaResult]:
    """Against each of the run's rivals, or against ``greedy`` after pure self-play."""
    bot, results = NetworkAgent(policy, name), []
    for rival in [None] if settings.players == 1 else settings.rivals or ["greedy"]:
        specs = [bot] if rival is None else [bot, brief(rival)]
        results += run_arena(specs, settings.players, settings.eval_games, settings.seed)
    return results


def write_result(folder: RunFolder, result: TrainResult) -> None:
    rows = [asdict(row) for row in result.results]
    folder.write_json(folder.result, FORMAT, FORMAT_VERSION, steps=result.steps, results=rows)


def read_result(folder: RunFolder) -> TrainResult:
    with reading_json(folder.result, FORMAT, FORMAT_VERSION) as document:
        rows = [_arena_result(row) for row in field(document, "results", list)]
        return TrainResult(folder.path, rows, field(document, "steps", int))


def _arena_result(row: object) -> ArenaResult:
    if not isinstance(row, dict):
        raise InputError("each of its results must be an object")
    values: dict[str, Any] = {}
    for name in (column.name for column in fields(ArenaResult)):
        value = row.get(name)
        if value is None and name in ("opponent", "regret", "regret_interval"):
            values[name] = None
        elif name in ("agent", "opponent", "games"):
            values[name] = field(row, name, int if name == "games" else str)
        elif name.endswith("interval"):
            if len(field(row, name, list)) != 2:
                raise InputError(f"'{name}' must be two numbers")
            values[name] = tuple(field({name: end}, name, float) for end in row[name])
        else:
            values[name] = field(row, name, float)
    return ArenaResult(**values)
