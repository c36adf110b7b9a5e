"""Stock MaskablePPO, with no wrapper. Play the result: fourkind play --opponent my_bot.zip"""

import argparse
import sys
from pathlib import Path

from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from fourkind_agents import run_arena

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("steps", nargs="?", type=int, default=200_000)
parser.add_argument("-f", "--f", help=argparse.SUPPRESS)  # A notebook's kernel has this one.
steps = parser.parse_args().steps
if (out := Path("my_bot.zip")).exists():
    sys.exit(f"{out} exists already")
env = make_vec_env("fourkind_env:FourKindCompact-v0", n_envs=8, env_kwargs={"on_illegal": "raise"})
model = MaskablePPO("MlpPolicy", env, n_steps=128, batch_size=256, seed=0).learn(steps)
model.save(out)
[result] = run_arena([model, "greedy"], games=10_000, seed=0)
print(f"It wins {result.win:.1%} against greedy.")
