"""What a bot makes of the positions of a game."""

import warnings

import numpy as np
from numpy.typing import NDArray

from fourkind_env.batch.agent import Agent
from fourkind_env.batch.seats import Seat
from fourkind_env.layout import NUM_ACTIONS, Masks, Observations
from fourkind_env.records import Record
from fourkind_env.support.errors import AgentError, catch_user_errors
from fourkind_env.support.text import escape_controls

from .advice import Opinion

Numbers = NDArray[np.float64]

_POLLS = 100  # A bot that tells no probabilities is asked so many times.


def bot_opinions(record: Record, seat: int, bot: Agent, name: str) -> dict[int, Opinion]:
    """A bot's opinion before each of a seat's moves, by the move's number.

    Its ``probabilities`` and ``values`` are optional, and a bot may use those names for something
    else. So where they give nothing that fits, there is a warning and the opinions do without.
    """
    steps = enumerate(zip(record.moves, record.positions(), strict=False), start=1)
    games = {number: game for number, (move, game) in steps if move.seat == seat}
    if not games:
        return {}
    observations = np.array([game.observation() for game in games.values()])
    masks = np.array([game.action_mask() for game in games.values()])
    values = _told_values(bot, name, observations)
    chances = _told_probabilities(bot, name, observations, masks)
    if chances is None:
        chances = _poll(Seat(bot, name), observations, masks)
    return {
        number: Opinion(
            name,
            {action: float(chances[row, action]) for action in np.flatnonzero(masks[row]).tolist()},
            None if values is None else float(values[row]),
        )
        for row, number in enumerate(games)
    }


def _told_values(bot: Agent, name: str, observations: Observations) -> Numbers | None:
    """The bot's value for each position, if it tells them."""
    values = _call_optional(bot, name, "values", observations)
    if values is None:
        return None
    if values.shape in ((len(observations),), (len(observations), 1)) and np.isfinite(values).all():
        return values.ravel()
    _warn_unused(name, "values", "it must give one finite number for each position")
    return None


def _told_probabilities(
    bot: Agent, name: str, observations: Observations, masks: Masks
) -> Numbers | None:
    """The bot's probabilities among the legal actions, if it tells them."""
    told = _call_optional(bot, name, "probabilities", observations, masks)
    if told is None:
        return None
    if told.shape == masks.shape:
        legal = np.where(masks, told, 0)
        totals = legal.sum(axis=1, keepdims=True)
        if np.isfinite(totals).all() and (totals > 0).all() and (legal >= 0).all():
            return np.asarray(legal / totals)
    _warn_unused(name, "probabilities", "it must give a probability for each legal action")
    return None


def _call_optional(
    bot: Agent, name: str, method: str, *arrays: NDArray[np.generic]
) -> Numbers | None:
    """The numbers that a method returns. None if the bot has no such method, or it fails."""
    try:
        with catch_user_errors(AgentError):
            if callable(function := getattr(bot, method, None)):
                return np.asarray(function(*(array.copy() for array in arrays)), dtype=np.float64)
    except AgentError as error:
        _warn_unused(name, method, f"it led to {error}")
    return None


def _warn_unused(name: str, method: str, cause: str) -> None:
    warnings.warn(
        escape_controls(f"'{method}' of the bot '{name}' is not used: {cause}"), stacklevel=1
    )


def _poll(bot: Seat, observations: Observations, masks: Masks) -> Numbers:
    """How often the bot chooses each action.

    The positions come in the order of play, as so many games side by side, for bots that remember.
    """
    places, counts = range(_POLLS), []
    for position in zip(observations, masks, strict=True):
        seen, legal = (np.tile(row, (_POLLS, 1)) for row in position)
        counts.append(np.bincount(bot.ask(seen, legal, places), minlength=NUM_ACTIONS))
    bot.dismiss()
    return np.array(counts) / _POLLS
