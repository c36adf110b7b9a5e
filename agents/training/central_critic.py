"""The central critic, which knows facts that the seat to move does not.

One observation may be nearly won or nearly lost, according to who the rivals are and what they
hold. A critic that cannot tell these apart misjudges the moves that lead there. So in training the
last hidden layer also feeds a *head*, whose outputs say what each fact is worth in this position.
The central value is the sum of each fact times its worth. The bot never sees a fact, and the head
is no part of it.
"""

from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from fourkind_env.support.compiling import kernel_decorator

from ..networks.kernels import Floats
from ..runs.recipes import CENTRAL
from ..runs.settings import Settings

MAX_KINDS_OF_TABLE = 16  # Further opponents share these, so that the head stays small.
# The network's own value is still learnt, for the bot's users. Its errors are mostly what it cannot
# know, so they must not drown the rest in the hidden layers. Adam moves its own weights regardless.
OWN_VALUE_SHARE = 0.05  # of the value loss's weight
# Many facts hold at once and their steps add up, so the full rate would make the value jitter.
HEAD_RATE_SHARE = 0.15

# A pair or a triple is free, or another copy is with the seat to move, or with somebody else.
_STATES = 3
_FREE, _HELD_BY_MOVER, _HELD_BY_OTHER = range(_STATES)
_FACTS_PER_HAND = 2 * _STATES

kernel = kernel_decorator([Path(__file__)])


def count_facts(settings: Settings) -> int:
    """How many facts a run's critic knows. A plain critic knows none."""
    if settings.critic != CENTRAL:
        return 0
    kinds = len(set(settings.opponent)) + bool(settings.mixed_share)
    return _first_kind(settings.players) + min(kinds, MAX_KINDS_OF_TABLE)


def facts_at(
    hands: NDArray[np.int8], elapsed: NDArray[np.float64], kinds: NDArray[np.int64], count: int
) -> Floats:
    """For each table: the groups in each hand, the time, and a one-hot of its kind.

    Args:
        hands: As the environment's ``hands()`` gives them.
        elapsed: The share of ``max_rounds`` that each game has used.
        kinds: The number of each table's opponent.
        count: What ``count_facts`` gives.
    """
    facts, first_kind = np.zeros((len(hands), count), np.float32), _first_kind(hands.shape[1])
    _count_groups(hands, facts)
    facts[:, first_kind - 1] = elapsed
    facts[np.arange(len(hands)), first_kind + kinds % MAX_KINDS_OF_TABLE] = 1
    return facts


def new_head(settings: Settings) -> torch.nn.Linear | None:
    """A head that values every position at 0, or None for a plain critic."""
    if not (count := count_facts(settings)):
        return None
    head = torch.nn.Linear(settings.width, count)
    for parameter in head.parameters():
        torch.nn.init.zeros_(parameter)
    return head


@torch.no_grad()
def copy_own_value(last_layer: torch.nn.Module, head: torch.nn.Linear, players: int) -> None:
    """Make a new head value every position as the network does, whatever its kind of table."""
    for name, parameter in head.named_parameters():
        parameter[_first_kind(players) :] = last_layer.get_parameter(name)[-1]


def critic_values(outputs: Floats, facts: Floats) -> Floats:
    """The critic's values. The outputs end in the head's, or else in the network's own value."""
    if count := facts.shape[1]:
        return np.asarray(np.einsum("ij,ij->i", outputs[:, -count:], facts))
    return outputs[:, -1]


def add_head_gradients(
    gradients: Floats, outputs: Floats, facts: Floats, returns: Floats, vf_coef: float
) -> None:
    """Put the central value's squared error into PPO's gradients. A plain critic adds nothing."""
    if count := facts.shape[1]:
        errors = critic_values(outputs, facts) - returns
        gradients[:, -count - 1] *= OWN_VALUE_SHARE
        gradients[:, -count:] = vf_coef * ((2 / len(errors) * errors)[:, None] * facts)


def _first_kind(players: int) -> int:
    """Where the kinds of table begin among the facts: after the hands and the time."""
    return _FACTS_PER_HAND * players + 1


@kernel
def _count_groups(hands: NDArray[np.int8], facts: Floats) -> None:
    tables, players, ranks = hands.shape
    for table in range(tables):
        for rank in range(ranks):
            in_hands = 0
            for seat in range(players):
                in_hands += hands[table, seat, rank]
            if in_hands < 2:
                continue
            for seat in range(players):
                copies = hands[table, seat, rank]
                if copies >= 2:
                    state = _FREE if copies == in_hands else _HELD_BY_OTHER
                    if seat and hands[table, 0, rank]:
                        state = _HELD_BY_MOVER
                    facts[table, seat * _FACTS_PER_HAND + (copies > 2) * _STATES + state] += 1
