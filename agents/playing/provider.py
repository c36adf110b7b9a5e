"""Our bots and our coach, as a game with a person in it gets them."""

from fourkind_env.batch.agent import Agent
from fourkind_env.games.provider import BotProvider

from ..bots.built_in import LEVELS
from ..bots.shipped import CHAMPION
from ..bots.specs import parse_spec
from ..coach.master_coach import MasterCoach

DEFAULT_OPPONENT = CHAMPION


# These are no lambdas, so that a game can be pickled.


def _load_bot(spec: str, players: int, seed: int) -> Agent:
    return parse_spec(spec).load(seed, players=players)


def _name_of(spec: str) -> str:
    return parse_spec(spec).name


def _fingerprint_of(spec: str) -> str:
    return parse_spec(spec).fingerprint()


BOT_PROVIDER = BotProvider(
    load_bot=_load_bot,
    name_of=_name_of,
    fingerprint_of=_fingerprint_of,
    coach_against=MasterCoach,
    levels=LEVELS,
    others={"Champion": DEFAULT_OPPONENT},
)
