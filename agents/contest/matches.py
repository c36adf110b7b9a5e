"""One job: a few entries' processes, and the matches that they play in a fixed order."""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, cast

from fourkind_env.batch.agent import Agent
from fourkind_env.support.seeds import derive_seed

from ..evaluation.arena import Arena, ArenaResult, Competitor, DealResults, PlayedBatch
from .child import LoadRequest
from .entry_log import EntryLog, Incident
from .faults import Fault
from .process_agent import ProcessAgent
from .processes import Supervisor

SPARRING_PARTNER = "greedy"
TRIAL_GAMES = 16, 256  # at least and at most; within that, as many as a match has
_TRIAL_SEED = 0x7121A1  # Its deals are the same in every contest, and are not the contest's.


@dataclass(frozen=True, kw_only=True)
class MatchResult(ArenaResult):
    forfeited: float  # the share of games that the agent lost by a fault of its own


class Participant(NamedTuple):
    """An entry or a yardstick."""

    name: str
    source: (
        LoadRequest | str
    )  # A spec is for one whose code is all ours, and which needs no process.
    is_entry: bool = True


@dataclass
class JobContext:
    """What all jobs share."""

    arena: Arena
    seed: int
    supervisor: Supervisor
    on_games: Callable[[int], None]
    out: dict[str, Fault]  # who plays no more, and why


class Job(contextlib.AbstractContextManager["Job"]):
    def __init__(self, ground: JobContext) -> None:
        self.results: dict[tuple[str, str], MatchResult] = {}
        self.conducts: dict[str, EntryLog] = {}
        self.memory = 0  # of the largest process in a trial
        self._ground = ground
        self._contestants: dict[str, ProcessAgent] = {}

    def __exit__(self, *_: object) -> None:
        for name in list(self._contestants):
            self.send_home(name)

    def send_home(self, name: str) -> None:
        if contestant := self._contestants.pop(name, None):
            contestant.close()
            self._conduct(name).absorb(contestant.conduct)

    def trial(self, player: Participant) -> None:
        """A short match that counts for nothing, and finds out whether it is broken throughout."""
        if player.name in self._ground.out or isinstance(player.source, str):
            return
        least, most = TRIAL_GAMES
        games = min(max(self._ground.arena.games, least), most)
        arena = Arena(self._ground.arena.players, games, _TRIAL_SEED)
        partner = Participant(SPARRING_PARTNER, SPARRING_PARTNER, is_entry=False)
        by_deal = self._played(arena, player, partner, is_trial=True)
        contestant = self._contestants[player.name]
        self.memory = max(self.memory, contestant.memory)
        if contestant.gave_up:
            failure = "finish a short trial match" if contestant.is_loaded else "be loaded"
            self._put_out(contestant, contestant.gave_up, f"it could not {failure}")
        elif (by_deal.lost == 1).all() and by_deal.forfeited.mean() > 0.9:
            fault = next(iter(contestant.conduct.incidents.values())).fault
            self._put_out(contestant, fault, "it forfeited a short trial match game after game")

    def match(self, first: Participant, second: Participant) -> None:
        arena, out = self._ground.arena, self._ground.out
        absent = {side.name: out[side.name] for side in (first, second) if side.name in out}
        if absent:
            by_deal = arena.walkover(first.name in absent, second.name in absent)
            for name, fault in absent.items():
                self._conduct(name).add(Incident(fault, None, arena.games))
            self._ground.on_games(arena.games)
        else:
            by_deal = self._played(arena, first, second, is_trial=False)
            for side, lost in (first, by_deal.forfeited), (second, by_deal.opponent_forfeited):
                it = self._contestants.get(side.name) if side.is_entry else None
                if it and it.gave_up and it.was_slow and lost.mean() > 0.5:
                    self._put_out(it, it.gave_up, "it was too slow to finish half of a match")
        self._note(first.name, second.name, by_deal)
        if arena.players == 2 and second.is_entry:
            turned = by_deal.for_opponent()
            self._note(second.name, first.name, by_deal if len(absent) == 2 else turned)

    def _played(
        self, arena: Arena, first: Participant, second: Participant, is_trial: bool
    ) -> DealResults:
        agent = self._seated(first, arena, 0)
        opponent = agent if second is first else self._seated(second, arena, 1)
        witness = _Witness()
        for side, other in [(agent, opponent), (opponent, agent)][: arena.players]:
            if isinstance(side.agent, ProcessAgent):
                seed = _TRIAL_SEED if is_trial else self._ground.seed
                rival = None if other is side else other.name
                purpose = f"rows and ids against {other.name}, {side is agent}, {is_trial}"
                side.agent.begin_match(rival, derive_seed(seed, purpose), counts=not is_trial)
                witness.contestants.append(side.agent)

        def count_games(games: int) -> None:
            self._ground.supervisor.require_running()
            self._ground.on_games(0 if is_trial else games)

        return arena.play_match(agent, opponent, count_games, witness)

    def _seated(self, player: Participant, arena: Arena, number: int) -> Competitor:
        name, source, _ = player
        if isinstance(source, str):
            return arena.enter(source, number)._replace(name=name)
        if name not in self._contestants:
            self._contestants[name] = ProcessAgent(name, source, self._ground.supervisor)
        return Competitor(name, cast(Agent, self._contestants[name]), source.source, "")

    def _put_out(self, contestant: ProcessAgent, fault: Fault, reason: str) -> None:
        self._ground.out[contestant.name] = fault
        contestant.conduct.add(Incident(fault, None))
        contestant.conduct.why_out = reason
        self.send_home(contestant.name)

    def _conduct(self, name: str) -> EntryLog:
        return self.conducts.setdefault(name, EntryLog())

    def _note(self, agent: str, opponent: str, by_deal: DealResults) -> None:
        result = self._ground.arena.summarize(agent, opponent, by_deal)
        forfeited = float(by_deal.forfeited.mean())
        self.results[agent, opponent] = MatchResult(**vars(result), forfeited=forfeited)


class _Witness:
    """Gets the contestants the games in which their faults happened."""

    def __init__(self) -> None:
        self.contestants: list[ProcessAgent] = []

    def begin_match(self) -> None:
        pass

    def observe(self, batch: PlayedBatch) -> bool:
        for contestant in self.contestants:
            contestant.keep_records(batch)
        return True
