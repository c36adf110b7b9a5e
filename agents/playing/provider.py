"""Our bots and our coach, as a game with a person in it gets them."""

from functools import partial

from fourkind_env.batch.agent import Agent
from fourkind_env.games.provider import BotProvider

from ..bots.built_in import DEFAULT_RIVAL, LADDER, ladder_label
from ..bots.specs import Bots
from ..coach.master_coach import MasterCoach


def provider_for(bots: Bots) -> BotProvider:
    return BotProvider(
        load_bot=partial(_load_bot, bots),
        describe_bot=partial(_describe_bot, bots),
        coach_against=MasterCoach,
        ladder={spec: ladder_label(spec) for spec in LADDER},
        default_rival=DEFAULT_RIVAL,
    )


# These are no lambdas, so that a game can be pickled.


def _load_bot(bots: Bots, spec: str, players: int, seed: int) -> Agent:
    return bots[spec].load(seed, players=players)


def _describe_bot(bots: Bots, spec: str) -> tuple[str, str]:
    return bots[spec].name, bots[spec].fingerprint
