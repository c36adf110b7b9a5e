"""What a bot makes of the positions of a game."""

import numpy as np

from fourkind_env.batch.agent import Agent, SeatedAgent
from fourkind_env.games.advice import Opinion
from fourkind_env.games.records import Record
from fourkind_env.layout import NUM_ACTIONS, Masks, Observations
from fourkind_env.support.errors import AgentError
from fourkind_env.support.user_code import catch_user_errors

_POLLS = 100  # A bot that tells no probabilities is asked so many times.


def bot_opinions(record: Record, seat: int, bot: Agent, name: str) -> dict[int, Opinion]:
    """A bot's opinion before each of a seat's moves, by the move's number."""
    steps = enumerate(zip(record.moves, record.positions(), strict=False), start=1)
    games = {number: game for number, (move, game) in steps if move.seat == seat}
    if not games:
        return {}
    observations = np.array([game.observation() for game in games.values()])
    masks = np.array([game.action_mask() for game in games.values()])
    with catch_user_errors(lambda text: AgentError(f"the bot '{name}' {text}")):
        values = bot.values(observations) if hasattr(bot, "values") else None
        told = bot.probabilities(observations, masks) if hasattr(bot, "probabilities") else None
    chances = (
        _polled(SeatedAgent(bot, _POLLS, 1, name), observations, masks) if told is None else told
    )
    return {
        number: Opinion(
            name,
            {action: float(chances[row][action]) for action in np.flatnonzero(masks[row]).tolist()},
            None if values is None else float(values[row]),
        )
        for row, number in enumerate(games)
    }


def _polled(guest: SeatedAgent, observations: Observations, masks: Masks) -> list[Observations]:
    """In the order of play, as so many games side by side, for the sake of bots that remember."""
    places, shares = (np.arange(_POLLS), np.zeros(_POLLS, dtype=np.int64)), []
    for position in zip(observations, masks, strict=True):
        seen, legal = (np.tile(row, (_POLLS, 1)) for row in position)
        counts = np.bincount(guest.ask(seen, legal, places), minlength=NUM_ACTIONS)
        shares.append((counts / _POLLS).astype(np.float32))
    guest.leave()
    return shares
