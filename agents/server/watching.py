"""Bots playing one another with open hands, each move beside the coach's view of it."""

from collections.abc import Sequence

from fourkind_env.batch.agent import SeatedAgent
from fourkind_env.games.advice import Opinion
from fourkind_env.games.controller import ask_bot
from fourkind_env.games.provider import BotProvider
from fourkind_env.games.series import deal_record
from fourkind_env.model.game import Game
from fourkind_env.model.move import play_move
from fourkind_env.presenting.display import Insight
from fourkind_env.presenting.replay import ReplayPage
from fourkind_env.presenting.verdicts import insight_of
from fourkind_env.support.seeds import derive_seed

from ..bots.lookahead import MAX_ROUNDS
from ..coach.opinions import bot_opinions
from .catalog import BotCatalog


def play_bot_game(catalog: BotCatalog, provider: BotProvider, specs: Sequence[str]) -> ReplayPage:
    """Play a whole game at once. The coach is asked only about the moves that are looked at."""
    players = len(specs)
    record = deal_record(provider, tuple(specs[1:]), catalog.labels[specs[0]])
    record.bot, record.rivals = specs[0], tuple(catalog.labels[spec] for spec in specs[1:])
    bots = [
        provider.load_bot(spec, players, derive_seed(record.seed, f"seat {n}"))
        for n, spec in enumerate(specs)
    ]
    seated, game = [SeatedAgent(bot, 1, 1) for bot in bots], record.deal()
    while game.winner is None and game.turns < MAX_ROUNDS * players:
        record.moves.append(play_move(game, ask_bot(seated[game.current_player], game)))
    opinions: dict[int, Opinion] = {}
    for seat, bot in enumerate(seated):
        bot.leave()
        opinions |= bot_opinions(record, seat, bot.agent, record.names[seat])
    insights: dict[int, Insight] = {}

    def insight_at(made: int, position: Game) -> Insight:
        if made not in insights:
            seat = position.current_player
            coach = provider.coach_against((*specs[seat + 1 :], *specs[:seat]))
            advice = coach.advise(position.observation(), position.action_mask())
            insights[made] = insight_of(
                position, record.moves[made].action, opinions[made + 1], advice
            )
        return insights[made]

    return ReplayPage(record, open_hands=True, insight_at=insight_at)
