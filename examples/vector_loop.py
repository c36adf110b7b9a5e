"""A masked loop on the native vector environment, under two of Gymnasium's wrappers."""

import gymnasium
import numpy as np
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics

tables = gymnasium.make_vec("fourkind_env:FourKind-v0", num_envs=256, on_illegal="raise")
statistics = RecordEpisodeStatistics(tables)
envs = NormalizeObservation(statistics)
rng = np.random.default_rng(0)

observations, info = envs.reset(seed=0)
for _ in range(200):
    masks = info["action_mask"]  # Wrappers forward no methods, so the masks travel in info.
    actions = np.where(masks, rng.random(masks.shape), -1).argmax(axis=1)
    observations, rewards, terminated, truncated, info = envs.step(actions)

print(f"{statistics.episode_count} episodes, mean return {np.mean(statistics.return_queue):.2f}")
