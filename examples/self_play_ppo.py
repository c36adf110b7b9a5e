"""Self-play PPO in plain torch. Play the result: fourkind play --opponent policy.npz"""

import argparse
from pathlib import Path

import torch
from torch import Tensor, nn

from fourkind_agents import run_arena, save_policy
from fourkind_env.selfplay import SelfPlayEnv, seat_advantages

PLAYERS, TABLES, ROLLOUT, MINIBATCH = 2, 1024, 16, 2048
RATE, ENTROPY, BARRIER, CLIP, GAMMA, LAMBDA = 4e-3, 0.02, 0.6, 0.2, 0.999, 0.9


def forward(network: nn.Module, seen: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
    """The moves' log-probabilities, and the positions' values."""
    outputs = network(seen)
    return outputs[:, :-1].masked_fill(~legal, -1e8).log_softmax(dim=1), outputs[:, -1]


def loss_of(network: nn.Module, minibatch: list[Tensor], bonus: float) -> Tensor:
    seen, legal, action, old_log, advantage, target = minibatch
    logs, value = forward(network, seen, legal)
    ratio = (logs.gather(1, action)[:, 0] - old_log).exp()
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
    # Entropy stops pushing once a move is very rare, and self-play can then settle on never
    # blocking. The barrier, the legal moves' mean log-probability, does not stop.
    weights = BARRIER * legal / legal.sum(dim=1, keepdim=True) - logs.exp()
    return ((value - target) ** 2 / 2 - gain - bonus * (weights * logs).sum(dim=1)).mean()


def train(steps: int, seed: int) -> nn.Module:
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # The network is too small for a second thread to pay.
    tables = SelfPlayEnv(TABLES, PLAYERS, compact=True)
    observations, info = tables.reset(seed=seed * TABLES)  # Table i gets this seed plus i.
    features, choices = observations.shape[1], info["action_mask"].shape[1]
    hidden = nn.Linear(features, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()
    network = nn.Sequential(*hidden, nn.Linear(64, choices + 1))
    optimizer = torch.optim.Adam(network.parameters(), RATE, eps=1e-5, fused=True)
    seen = torch.empty(ROLLOUT, TABLES, features)

    for done in range(0, steps, TABLES * ROLLOUT):
        remaining = 1 - done / steps
        optimizer.param_groups[0]["lr"] = RATE * remaining
        positions, moves = [], []
        with torch.no_grad():
            for step in range(ROLLOUT + 1):
                view, legal = torch.from_numpy(observations), torch.tensor(info["action_mask"] == 1)
                logs, value = forward(network, view, legal)
                positions.append((torch.from_numpy(info["seat"]), value))
                if step == ROLLOUT:
                    break
                seen[step], action = view, torch.multinomial(logs.exp(), 1)
                observations, rewards, won, cut_off, info = tables.step(action[:, 0].numpy())
                # A game that is cut off is nearly always a deadlock, so it counts as over.
                outcome = torch.tensor(rewards).float(), torch.tensor(won | cut_off)
                moves.append((legal, action, logs.gather(1, action)[:, 0], *outcome))
        seats, values = map(torch.stack, zip(*positions, strict=True))
        *choices_made, earned, ended = map(torch.stack, zip(*moves, strict=True))
        # The next row is often a rival's, so each seat needs a trajectory of its own.
        advantages = seat_advantages(seats, values, earned, ended, GAMMA, LAMBDA)

        columns = [seen, *choices_made, advantages, advantages + values[:-1]]
        usable = advantages.flatten().nonzero()[:, 0]  # A waiting seat's last move has none yet.
        for rows in usable[torch.randperm(len(usable))].chunk(TABLES * ROLLOUT // MINIBATCH):
            minibatch = [column.flatten(0, 1).index_select(0, rows) for column in columns]
            optimizer.zero_grad()
            torch.autograd.backward(loss_of(network, minibatch, ENTROPY * (0.1 + 0.9 * remaining)))
            nn.utils.clip_grad_norm_(network.parameters(), 0.5)
            optimizer.step()
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=6_000_000, help="(default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="(default: %(default)s)")
    parser.add_argument("--out", type=Path, default="policy.npz", help="(default: %(default)s)")
    parser.add_argument("-f", "--f", help=argparse.SUPPRESS)  # A notebook's kernel has this one.
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists already")
    if not arguments.out.parent.is_dir():
        parser.error(f"there is no folder {arguments.out.parent}")
    network = train(arguments.steps, arguments.seed)
    save_policy(arguments.out, list(network.state_dict().values()), PLAYERS)
    [result] = run_arena([arguments.out, "greedy"], PLAYERS, games=10_000, seed=0)
    print(f"It wins {result.win:.1%} against greedy, which it has never met.")


if __name__ == "__main__":
    main()
