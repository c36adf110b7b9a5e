"""Our bots and our coach, as a game with a person in it gets them."""

from fourkind_env.games.provider import BotProvider

from ..bots.loading import load_for_table
from ..bots.shipped import CHAMPION
from ..bots.specs import LEVELS, brief
from ..coach.master_coach import MasterCoach

DEFAULT_OPPONENT = CHAMPION
BOT_PROVIDER = BotProvider(
    load_for_table, brief, MasterCoach, LEVELS, {"Champion": DEFAULT_OPPONENT}
)
