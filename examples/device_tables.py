"""Actor-critic in plain torch, on tables that live where the network does.

    python examples/device_tables.py --device cuda --tables 16384

No number leaves the device, but for the line that is printed now and then.
"""

import argparse
from typing import Any

import gymnasium
import torch
from torch import nn

STEPS, GAE_LAMBDA = 16, 0.8

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
parser.add_argument("--tables", type=int, default=256)
parser.add_argument("--updates", type=int, default=600)
arguments = parser.parse_args()

torch.manual_seed(0)
envs: Any = gymnasium.make_vec(
    "fourkind_env:FourKindCompact-v0", arguments.tables, opponents="greedy", device=arguments.device
)
features, outputs = envs.single_observation_space.shape[0], envs.single_action_space.n + 1
network = nn.Sequential(
    nn.Linear(features, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, outputs)
).to(arguments.device)
optimizer = torch.optim.Adam(network.parameters(), lr=3e-3)
wins, games = torch.zeros(2, device=arguments.device)

observations, info = envs.reset(seed=0)
for update in range(1, arguments.updates + 1):
    rollout = []
    for _ in range(STEPS):
        output = network(observations)
        logits, values = output[:, :-1].masked_fill(info["action_mask"] == 0, -1e9), output[:, -1]
        log_chances = logits.log_softmax(1)
        # The likeliest after Gumbel noise is a sample, and needs no check that waits for the card.
        actions = (log_chances.detach() - torch.empty_like(logits).exponential_().log()).argmax(1)
        observations, rewards, terminated, truncated, info = envs.step(actions)
        ended = terminated | truncated
        rollout.append((log_chances, actions, values, rewards.float(), ended))
        wins, games = wins + info["final_info"]["is_success"].sum(), games + ended.sum()

    next_values = network(observations)[:, -1].detach()
    advantages, losses = torch.zeros_like(next_values), []
    for log_chances, actions, values, rewards, ended in reversed(rollout):
        advantages = rewards - values.detach() + ~ended * (next_values + GAE_LAMBDA * advantages)
        next_values = values.detach()
        entropy = -(log_chances.exp() * log_chances).sum(1)
        gain = log_chances.gather(1, actions[:, None])[:, 0] * advantages + 0.002 * entropy
        losses.append(0.5 * (values - next_values - advantages) ** 2 - gain)
    optimizer.zero_grad()
    torch.autograd.backward(torch.cat(losses).mean())
    optimizer.step()

    if update % 100 == 0:
        print(f"{update * STEPS * arguments.tables:,} steps: won {float(wins / games):.0%}")
        wins, games = torch.zeros(2, device=arguments.device)
