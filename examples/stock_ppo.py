"""Stock MaskablePPO, with no wrapper. Play the result: fourkind play --opponent my_bot.zip"""

import sys
from pathlib import Path

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy  # SB3's own ignores masks.
from stable_baselines3.common.env_util import make_vec_env

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
env = make_vec_env("fourkind_env:FourKind-v0", n_envs=8, env_kwargs={"on_illegal": "raise"})
model = MaskablePPO("MlpPolicy", env, n_steps=128, batch_size=256).learn(steps)
print("mean reward:", evaluate_policy(model, env, n_eval_episodes=100)[0])
with Path("my_bot.zip").open("xb") as file:  # "x": never overwrite an earlier bot.
    model.save(file)
