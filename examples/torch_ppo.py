"""Masked PPO in plain torch. Play the result: fourkind play --opponent my_policy.npz"""

import argparse
import sys
from pathlib import Path

import gymnasium
import torch
from torch import Tensor, nn

from fourkind_agents import run_arena, save_policy

TABLES, ROLLOUT, MINIBATCH = 512, 16, 1024
RATE, ENTROPY, CLIP, GAMMA, LAMBDA = 4e-3, 0.03, 0.2, 0.999, 0.9

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("steps", nargs="?", type=int, default=3_000_000)
parser.add_argument("-f", "--f", help=argparse.SUPPRESS)  # A notebook's kernel has this one.
steps = parser.parse_args().steps
if (out := Path("my_policy.npz")).exists():
    sys.exit(f"{out} exists already")
updates = steps // (TABLES * ROLLOUT)
torch.manual_seed(0)
torch.set_num_threads(1)  # The network is too small for a second thread to pay.
envs = gymnasium.make_vec(
    "fourkind_env:FourKindCompact-v0", TABLES, autoreset_mode="SameStep", on_illegal="raise"
)
observations, info = envs.reset(seed=0)
features, choices = observations.shape[1], info["action_mask"].shape[1]
network = nn.Sequential(
    nn.Linear(features, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, choices + 1)
)
optimizer = torch.optim.Adam(network.parameters(), RATE, eps=1e-5, fused=True)


def forward(seen: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
    """The moves' log-probabilities, and the positions' values."""
    outputs = network(seen)
    return outputs[:, :-1].masked_fill(~legal, -1e8).log_softmax(dim=1), outputs[:, -1]


for update in range(updates):
    remaining = 1 - update / updates
    optimizer.param_groups[0]["lr"] = RATE * remaining

    moves = []
    with torch.no_grad():
        for _ in range(ROLLOUT):
            seen, legal = torch.from_numpy(observations), torch.from_numpy(info["action_mask"] == 1)
            logs, value = forward(seen, legal)
            action = torch.multinomial(logs.exp(), 1)
            observations, reward, won_or_lost, cut_off, info = envs.step(action[:, 0].numpy())
            # A game that is cut off is nearly always a deadlock, so it counts as over.
            outcome = torch.tensor(reward).float(), torch.tensor(won_or_lost | cut_off)
            moves.append((seen, legal, action, logs.gather(1, action)[:, 0], value, *outcome))
        *inputs, values, rewards, ended = map(torch.stack, zip(*moves, strict=True))
        advantages, running = torch.zeros_like(values), torch.zeros(TABLES)
        later = network(torch.from_numpy(observations))[:, -1]
        for step in reversed(range(ROLLOUT)):
            ahead = GAMMA * (later + LAMBDA * running) * ~ended[step]
            advantages[step] = running = rewards[step] + ahead - values[step]
            later = values[step]

    columns = [column.flatten(0, 1) for column in (*inputs, advantages, advantages + values)]
    for rows in torch.randperm(TABLES * ROLLOUT).reshape(-1, MINIBATCH):
        seen, legal, action, old_log, advantage, target = (column[rows] for column in columns)
        logs, value = forward(seen, legal)
        ratio = (logs.gather(1, action)[:, 0] - old_log).exp()
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
        gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
        entropy = -(logs.exp() * logs).sum(dim=1)
        loss = ((value - target) ** 2 / 2 - gain - ENTROPY * remaining * entropy).mean()
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimizer.step()

save_policy(out, list(network.state_dict().values()))
[result] = run_arena([out, "greedy"], games=10_000, seed=0)
print(f"It wins {result.win:.1%} against greedy.")
