"""Loading a bot from whatever names it."""

from typing import Any

from fourkind_env.batch.agent import Agent

from .specs import SpecLike, parse_spec


def load_agent(
    spec: SpecLike, seed: int | None = None, deterministic: bool = False, statistics: Any = None
) -> Agent:
    """The bot that a spec names.

    Args:
        spec: A built-in bot's name, a run folder, a ``policy.npz``, a Stable-Baselines3 model or
            its ``.zip``, a Python file or its folder, or ``package.module:factory``. All but the
            first three run code, so they must be trusted. A live model is copied as it is now.
        seed: Fixes the bot's random choices.
        deterministic: Whether a bot that samples its moves makes its likeliest one instead.
        statistics: For a model trained under ``VecNormalize``: that wrapper, or its saved file.
    """
    return parse_spec(spec).load(seed, deterministic=deterministic, statistics=statistics)
