"""Bots playing one another with open hands, each move beside the coach's view of it."""

from collections.abc import Sequence

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.seats import Seat
from fourkind_env.games.advice import Opinion
from fourkind_env.games.records import Record
from fourkind_env.games.series import deal_record
from fourkind_env.model.game import Game
from fourkind_env.model.move import play_move
from fourkind_env.presenting.display import Insight
from fourkind_env.presenting.insight import insight_of
from fourkind_env.presenting.replay import ReplayPage
from fourkind_env.support.seeds import derive_seed

from ..bots.lookahead import MAX_ROUNDS
from ..coach.opinions import bot_opinions
from .bot_worker import RemoteBot
from .catalog import OfferedBot
from .games import CoachAgainst, provider_of


def play_bot_game(bots: Sequence[OfferedBot], coach_against: CoachAgainst) -> ReplayPage:
    """Play a whole game at once. The coach is asked only about the moves that are looked at."""
    specs = tuple(bot.spec for bot in bots)
    provider = provider_of(zip(specs, bots, strict=True), coach_against)
    record = deal_record(provider, specs[1:], bots[0].label)
    record.bot, record.rivals = specs[0], tuple(bot.label for bot in bots[1:])
    record.fingerprints = tuple(offered.bot.fingerprint for offered in bots)
    agents = [
        bot.load(len(bots), derive_seed(record.seed, f"seat {seat}"))
        for seat, bot in enumerate(bots)
    ]
    _play_out(record, agents)
    opinions: dict[int, Opinion] = {}
    for seat, (agent, name) in enumerate(zip(agents, record.names, strict=True)):
        if isinstance(agent, RemoteBot):
            opinions |= agent.opinions(record, seat, name)
        else:
            opinions |= bot_opinions(record, seat, agent, name)
    insights: dict[int, Insight] = {}

    def insight_at(made: int, position: Game) -> Insight:
        if made not in insights:
            seat = position.current_player
            coach = coach_against((*specs[seat + 1 :], *specs[:seat]))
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
