"""The bots on offer. No other spec is ever loaded, whatever a stored record says."""

import contextlib
import itertools
import sys
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from http import HTTPStatus
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import Agent, Ids
from fourkind_env.batch.seats import Seat
from fourkind_env.engine.rng import derive_seed
from fourkind_env.game import Game, play_move
from fourkind_env.layout import NUM_ACTIONS, Actions, Masks, Observations
from fourkind_env.records import Record
from fourkind_env.support.errors import AgentError, InputError
from fourkind_env.support.text import join_words

from ..bots.built_in import LADDER, ladder_label
from ..bots.lookahead import MAX_ROUNDS
from ..bots.solver import OPTIMAL
from ..bots.specs import Bot, read_bot, short_names
from ..coach.advice import Opinion
from ..coach.review import bot_opinions
from ..playing.controller import deal_record
from ..playing.display import Insight
from ..playing.review_pages import ReplayPage
from ..playing.review_text import insight_of
from ..processes.child import Fault, Load, Loaded, Question, Setup
from ..processes.parent import BotProcess, Stopped, Supervisor
from .coach_pool import CoachPool
from .messages import STOPPING, Refusal, log_for_host
from .store import StoredBot

MOVE_SECONDS, LOAD_SECONDS = 20, 120
MAX_PROCESSES = 8  # of one bot
_SHARING_SECONDS = 0.5  # for which a game waits for its process, before it moves to another
_MAX_ROWS = 1_024  # more than a seat's moves in a watched game
_NO_IDS = np.zeros(0, dtype=np.int64)


class OfferedBot(Bot):
    """A bot that visitors may meet. If it is the host's code, it plays in processes of its own.

    Attributes:
        name: What records call it. This does not say where the host keeps it.
        label: What the page calls it.
    """

    def __init__(self, bot: Bot, name: str, supervisor: Supervisor) -> None:
        super().__init__(bot.spec, bot.given)
        self._bot, self.name, self.fingerprint = bot, name, bot.fingerprint
        self.earlier_fingerprint = bot.earlier_fingerprint
        self.label = ladder_label(bot.spec) if bot.spec in LADDER else name
        self.runs_user_code, self.plays_only_alone = bot.runs_user_code, bot.spec == OPTIMAL
        self._supervisor, self._numbers = supervisor, itertools.count()
        self._idle: list[BotProcess] = []
        self._in_use, self._returned = 0, threading.Condition()

    def check(self, players: int) -> None:
        """Raise if it cannot be loaded."""
        if isinstance(agent := self.load(0, players=players), RemoteBot):
            agent.sit_down()
            agent.forget(_NO_IDS)

    def _make(self, seed: int | None, players: int | None) -> Agent:
        if self.runs_user_code:
            return RemoteBot(self, Load(next(self._numbers), seed, players))
        return self._bot.load(seed, players=players)

    @contextlib.contextmanager
    def borrow(self, usual: BotProcess | None) -> Iterator[BotProcess]:
        """The usual process or, if another game keeps that busy, any other or a new one."""

        def is_at_hand() -> bool:
            if usual and usual.alive:
                return usual in self._idle
            return bool(self._idle) or not self._in_use

        with self._returned:
            self._returned.wait_for(is_at_hand, _SHARING_SECONDS)
            self._returned.wait_for(lambda: self._in_use < MAX_PROCESSES)
            process = usual if usual in self._idle else next(iter(self._idle), None)
            self._idle = [other for other in self._idle if other is not process]
            self._in_use += 1
        try:
            if process is None:
                setup = Setup(cloudpickle.dumps(self._bot))
                process = BotProcess(self._supervisor, setup, _MAX_ROWS, _show_host)
            yield process
        except Stopped:
            raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, STOPPING) from None
        finally:
            with self._returned:
                self._idle += [process] if process and process.alive else []
                self._in_use -= 1
                self._returned.notify_all()

    def close(self) -> None:
        for process in self._idle:
            process.end()


class RemoteBot:
    """An Agent for one seat, whose moves are chosen in one of its bot's processes.

    If it remembers, it keeps what it was shown, so that it can go on in another process.
    """

    def __init__(self, offered: OfferedBot, request: Load) -> None:
        self.name, self._offered, self._request = offered.spec, offered, request
        self._process: BotProcess | None = None
        self._loaded: Loaded | None = None
        self._shown: list[tuple[Observations, Masks, Ids]] = []

    def __getattr__(self, method: str) -> Any:
        """``probabilities`` and ``values``, if the bot has them."""
        if not (self._loaded and method in self._loaded.methods):
            raise AttributeError(method)
        return partial(self._tell, method)

    def act(self, observations: Observations, masks: Masks, ids: Ids = _NO_IDS) -> Actions:
        with self._seated() as process:
            actions = self._ask(process, "act", observations, masks, ids)
        if self._loaded and self._loaded.takes_ids:
            self._shown.append((observations, masks, ids))
        return actions

    def forget(self, ids: Ids) -> None:
        """The game is decided or put away, so a failure here is only the host's concern."""
        usual, self._process, self._shown = self._process, None, []
        if not (usual and usual.alive):
            return
        with contextlib.suppress(Refusal), self._offered.borrow(usual) as process:
            if process is usual:
                process.allow(MOVE_SECONDS)
                masks = np.zeros((0, NUM_ACTIONS), dtype=np.int8)
                reply = process.ask(Question(self._request.agent, "close", masks, _NO_IDS, ids))
                if isinstance(reply, Fault):
                    log_for_host(f"the bot '{self.name}' failed to forget a game: {reply.message}")

    def sit_down(self) -> None:
        with self._seated():
            pass

    @contextlib.contextmanager
    def _seated(self) -> Iterator[BotProcess]:
        with self._offered.borrow(self._process) as process:
            if process is not self._process:
                if isinstance(loaded := process.load(self._request, LOAD_SECONDS), Fault):
                    raise InputError(loaded.message.removeprefix("while loading: "))
                self._loaded = loaded
                for position in self._shown:
                    self._ask(process, "act", *position)
                self._process = process
            yield process

    def _tell(self, method: str, observations: Observations, *masks: Masks) -> NDArray[Any]:
        legal = masks[0] if masks else np.ones((len(observations), NUM_ACTIONS), dtype=np.int8)
        with self._seated() as process:
            numbers = self._ask(process, method, observations, legal, _NO_IDS)
        return numbers.reshape(len(observations), -1)

    def _ask(
        self, process: BotProcess, method: str, observations: Observations, masks: Masks, ids: Ids
    ) -> NDArray[Any]:
        process.observations[: len(observations)] = observations
        process.allow(MOVE_SECONDS)
        reply = process.ask(Question(self._request.agent, method, masks, ids, _NO_IDS))
        if isinstance(reply, Fault):
            raise AgentError(f"the bot '{self.name}' failed: {reply.message}")
        return reply


class BotCatalog:
    """The ladder, and after it the host's own bots."""

    def __init__(self, given: Sequence[str]) -> None:
        own = list(map(read_bot, given))
        bots = {bot.spec: bot for bot in (*map(read_bot, LADDER), *own)}
        names = short_names([bot.name for bot in bots.values()])
        self._open = contextlib.ExitStack()
        supervisor = Supervisor()
        if any(bot.runs_user_code for bot in own):
            self._open.enter_context(supervisor)
        self.bots = [
            OfferedBot(*pair, supervisor) for pair in zip(bots.values(), names, strict=True)
        ]
        self._by_spec = {bot.spec: bot for bot in self.bots}
        self.own = [self._by_spec[bot.spec] for bot in own]

    def at_a_table(self, indices: Sequence[int], players: int) -> tuple[OfferedBot, ...]:
        if not all(0 <= index < len(self.bots) for index in indices):
            raise Refusal(HTTPStatus.BAD_REQUEST, "That bot is not on offer.")
        bots = tuple(self.bots[index] for index in indices)
        if players > 1 and any(bot.plays_only_alone for bot in bots):
            raise Refusal(HTTPStatus.BAD_REQUEST, f"'{OPTIMAL}' only plays alone: watch it so.")
        return bots

    def find_all(self, opponents: Sequence[StoredBot]) -> tuple[OfferedBot, ...] | None:
        """A stored game's opponents, if they are all still on offer."""
        bots = tuple(filter(None, (self._find(*opponent) for opponent in opponents)))
        return bots if len(bots) == len(opponents) else None

    def title_against(self, opponents: Sequence[StoredBot]) -> str:
        counts = Counter(self._label_of(*opponent) for opponent in opponents)
        kinds = [
            f"{count} \N{MULTIPLICATION SIGN} {label}" if count > 1 else label
            for label, count in counts.items()
        ]
        return f"Against {join_words(kinds)}" if kinds else "Alone"

    def _find(self, spec: str, fingerprint: str) -> OfferedBot | None:
        """The bot of a stored game, wherever it lies now. Without a fingerprint, the spec tells."""
        if not fingerprint:
            return self._by_spec.get(spec)
        likeliest_first = sorted(self.bots, key=lambda bot: bot.spec != spec)
        return next((it for it in likeliest_first if it.has_fingerprint(fingerprint)), None)

    def _label_of(self, spec: str, fingerprint: str) -> str:
        """What the page calls the bot of a stored game, on offer or not."""
        if bot := self._find(spec, fingerprint):
            return bot.label
        return f"an earlier {self.name_of(spec)}" if spec in self._by_spec else self.name_of(spec)

    def name_of(self, spec: str) -> str:
        return bot.name if (bot := self._by_spec.get(spec)) else short_names([spec])[0]

    def without_paths(self, record: Record) -> Record:
        """The record as a visitor may have it: it does not say where the host keeps its bots."""
        opponents = tuple(map(self.name_of, record.opponents))
        if record.bot:
            return replace(record, bot=self.name_of(record.bot), opponents=opponents)
        return replace(record, opponents=opponents, rivals=opponents)

    def close(self) -> None:
        self._open.close()
        for bot in self.bots:
            bot.close()


def play_bot_game(bots: Sequence[OfferedBot], coaches: CoachPool) -> ReplayPage:
    """Play a whole game at once. The coach is asked only about the moves that are looked at."""
    specs = tuple(bot.spec for bot in bots)
    record = deal_record(dict(zip(specs, bots, strict=True)), specs[1:], bots[0].label)
    record.bot, record.rivals = specs[0], tuple(bot.label for bot in bots[1:])
    record.fingerprints = tuple(bot.fingerprint for bot in bots)
    agents = [
        bot.load(derive_seed(record.seed, f"seat {seat}"), players=len(bots))
        for seat, bot in enumerate(bots)
    ]
    _play_out(record, agents)
    opinions: dict[int, Opinion] = {}
    for seat, (agent, name) in enumerate(zip(agents, record.names, strict=True)):
        opinions |= bot_opinions(record, seat, agent, name)
        if isinstance(agent, RemoteBot):
            agent.forget(_NO_IDS)
    insights: dict[int, Insight] = {}

    def insight_at(made: int, position: Game) -> Insight:
        if made not in insights:
            seat = position.current_player
            coach = coaches.coach_against((*specs[seat + 1 :], *specs[:seat]))
            advice = coach.advise(position.observation(), position.action_mask())
            action = record.moves[made].action
            insights[made] = insight_of(position, action, opinions[made + 1], advice)
        return insights[made]

    return ReplayPage(record, open_hands=True, insight_at=insight_at)


def _play_out(record: Record, agents: Sequence[Agent]) -> None:
    """Add the bots' moves to an empty record, until one wins or the game is cut off."""
    seated, game = [Seat(agent) for agent in agents], record.deal()
    try:
        while game.winner is None and game.turns < MAX_ROUNDS * len(agents):
            record.moves.append(play_move(game, seated[game.current_player].ask_in(game)))
    finally:
        for bot in seated:
            bot.leave()


def _show_host(printed: bytes) -> None:
    sys.stderr.write(printed.decode(errors="replace"))
