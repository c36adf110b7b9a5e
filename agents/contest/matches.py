"""One thread's job in a contest: a few bots' processes, and their matches in a fixed order."""

import collections
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fourkind_env.games.record_format import serialize_record
from fourkind_env.support.seeds import derive_seed

from ..bots.specs import Bot, read_bot
from ..evaluation.arena import Arena, ArenaResult, Competitor, DealResults, PlayedBatch
from ..evaluation.saving import record_game
from .entry_log import EntryLog, Incident
from .faults import Fault
from .process_seat import ProcessSeat
from .processes import Supervisor
from .protocol import LoadRequest

USUAL_OPPONENT = "greedy"  # in the trial, and for an entry that is checked alone
_MIN_TRIAL_GAMES, _MAX_TRIAL_GAMES = 16, 256  # Within these, it has as many as a match.
_TRIAL_SEED = 0x7121A1  # Its deals are the same in every contest, and are not the contest's.

Pair = tuple[str, str]  # the names of a match's first bot and of its opponent


@dataclass(frozen=True, kw_only=True)
class MatchResult(ArenaResult):
    """The arena's result, and the share of games that the agent lost by a fault of its own."""

    forfeited: float


class Participant(NamedTuple):
    """An entry, or a bot of ``--against``."""

    name: str
    spec: str
    fingerprint: str = ""
    request: LoadRequest | None = None  # None if its code is all ours, so that it needs no process
    is_entry: bool = False
    bot: Bot | None = None  # that plays if there is no request


@dataclass
class JobContext:
    """What all the jobs of a contest share."""

    arena: Arena
    supervisor: Supervisor
    on_games: Callable[[int], None]
    out: dict[str, Fault]  # the entries that play no more, and why
    games_to_save: dict[Pair, int] = field(default_factory=dict)


class Job(contextlib.AbstractContextManager["Job"]):
    """Plays trials and matches. A bot's process lasts until it is unloaded, or the job ends."""

    def __init__(self, context: JobContext) -> None:
        self.results: dict[Pair, MatchResult] = {}
        self.logs: dict[str, EntryLog] = collections.defaultdict(EntryLog)
        self.largest_process = 0  # bytes, after a trial
        self._context = context
        self._agents: dict[str, ProcessSeat] = {}

    def __exit__(self, *_: object) -> None:
        for name in list(self._agents):
            self.unload(name)

    def unload(self, name: str) -> None:
        if agent := self._agents.pop(name, None):
            agent.close()

    def play_trial(self, bot: Participant) -> None:
        """Play a short match that counts for nothing, and take out a bot that is wholly broken."""
        if bot.name in self._context.out or bot.request is None:
            return
        games = min(max(self._context.arena.games, _MIN_TRIAL_GAMES), _MAX_TRIAL_GAMES)
        arena = Arena(self._context.arena.players, games, _TRIAL_SEED)
        usual = Participant(USUAL_OPPONENT, USUAL_OPPONENT, bot=read_bot(USUAL_OPPONENT))
        deals = self._play(arena, bot, usual, is_trial=True)
        agent, log = self._agents[bot.name], self.logs[bot.name]
        self.largest_process = max(self.largest_process, agent.resident_bytes)
        if agent.gave_up:
            failure = "finish a short trial match" if agent.is_loaded else "be loaded"
            self._take_out(bot.name, agent.gave_up, f"it could not {failure}")
        elif (deals.lost == 1).all() and deals.forfeited.mean() > 0.9:
            fault = next(iter(log.incidents.values())).fault
            self._take_out(bot.name, fault, "it forfeited a short trial match game after game")
        else:
            log.trial_moves = agent.moves_digest

    def play_match(self, first: Participant, second: Participant) -> None:
        """Add the first bot's result, and with two players that of the second too."""
        arena, out = self._context.arena, self._context.out
        absent = {bot.name: out[bot.name] for bot in (first, second) if bot.name in out}
        if absent:
            deals = arena.walkover(first.name in absent, second.name in absent)
            for name, fault in absent.items():
                self.logs[name].add_incident(Incident(fault, games=arena.games))
            self._context.on_games(arena.games)
        else:
            deals = self._play(arena, first, second, is_trial=False)
            self._take_out_if_slow(first, deals.forfeited.mean())
            self._take_out_if_slow(second, deals.opponent_forfeited.mean())
        self._add_result(first.name, second.name, deals)
        if arena.players == 2 and second.is_entry:
            both_lost = len(absent) == 2
            self._add_result(second.name, first.name, deals if both_lost else deals.for_opponent())

    def _play(
        self, arena: Arena, first: Participant, second: Participant, is_trial: bool
    ) -> DealResults:
        is_alone = arena.players == 1
        competitors, observer = [], _Observer(self.logs)
        for number, (bot, rival) in enumerate([(first, second), (second, first)][: arena.players]):
            if bot.request is None:
                assert bot.bot
                competitors.append(arena.enter(bot.bot, number, name=bot.name))
                continue
            if bot.name not in self._agents:
                log = self.logs[bot.name]
                self._agents[bot.name] = ProcessSeat(bot.request, self._context.supervisor, log)
            agent = self._agents[bot.name]
            seed = derive_seed(arena.seed, f"side {number}")
            agent.begin_match(None if is_alone else rival.name, seed, is_trial)
            competitors.append(Competitor(bot.name, agent, bot.spec, bot.fingerprint))
            observer.agents.append(agent)
            if not is_trial and (bot is first or arena.players == 2):
                wanted = self._context.games_to_save.get((bot.name, rival.name), 0)
                observer.games_to_save[bot.name] = wanted

        def count_games(games: int) -> None:
            self._context.supervisor.require_running()
            self._context.on_games(0 if is_trial else games)

        return arena.play_match(competitors[0], competitors[-1], count_games, observer)

    def _take_out_if_slow(self, bot: Participant, forfeited: float) -> None:
        agent = self._agents.get(bot.name)
        if bot.is_entry and agent and agent.gave_up and agent.was_slow and forfeited > 0.5:
            self._take_out(bot.name, agent.gave_up, "it was too slow to finish half of a match")

    def _take_out(self, name: str, fault: Fault, reason: str) -> None:
        self._context.out[name] = fault
        self.logs[name].add_incident(Incident(fault))
        self.logs[name].why_out = reason
        self.unload(name)

    def _add_result(self, agent: str, opponent: str, deals: DealResults) -> None:
        result = self._context.arena.summarize(agent, opponent, deals)
        forfeited = float(deals.forfeited.mean())
        self.results[agent, opponent] = MatchResult(**vars(result), forfeited=forfeited)


class _Observer:
    """Records a match's games: those with new faults, and the first that were played out."""

    def __init__(self, logs: dict[str, EntryLog]) -> None:
        self.agents: list[ProcessSeat] = []
        self.games_to_save: dict[str, int] = {}  # by entry
        self._logs = logs

    def begin_match(self) -> None:
        pass

    def observe(self, batch: PlayedBatch) -> bool:
        for agent in self.agents:
            agent.record_incidents(batch)
        played_out = np.flatnonzero(batch.results.forfeited + batch.results.opponent_forfeited == 0)
        for name, wanted in self.games_to_save.items():
            seats = batch.seats if name == batch.agent.name else 1 - batch.seats
            records = [
                record_game(batch, at, int(seats[at])) for at in played_out[:wanted].tolist()
            ]
            self._logs[name].saved_games += map(serialize_record, records)
            self.games_to_save[name] -= len(records)
        return True
