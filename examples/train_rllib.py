"""Masked PPO on Ray RLlib, with remote env runners. `make rllib` builds its environment.

.venv-rllib/bin/python examples/train_rllib.py                   # a local Ray, on loopback
.venv-rllib/bin/python examples/train_rllib.py --address auto    # a cluster with fourkind installed
"""

import argparse
import os
import site
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import gymnasium
import numpy as np

from fourkind_agents import load_agent, run_arena, save_policy
from fourkind_env import Agent, InputError
from fourkind_env.wrappers import DictObservation

BATCH = 8192  # steps in an iteration


class OwnDeals(DictObservation):
    """RLlib seeds env i of runner r with seed + r + i, so runners would share their deals."""

    def __init__(self, config: Any) -> None:
        super().__init__(gymnasium.make("fourkind_env:FourKindCompact-v0", **config))
        self._runner = config.worker_index

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        if seed is not None:
            seed = int(np.random.default_rng([seed, self._runner]).integers(2**63))
        return super().reset(seed=seed, options=options)


def start_local_ray(home: Path, cpus: int) -> None:
    """Start Ray on loopback, with no dashboard and no look for a cloud around it."""
    # Ray reads this when it is imported. Despite its name, it holds on Linux too.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    # Even with usage statistics off, Ray asks the clouds' metadata servers where it is running,
    # unless its home folder has a cluster file.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    folders = {"HOME": str(home), "USERPROFILE": str(home), "PYTHONUSERBASE": site.getuserbase()}
    with mock.patch.dict(os.environ, folders):
        ray.init(address="local", num_cpus=cpus, num_gpus=0, include_dashboard=False)


def configured(iterations: int, runners: int, opponent: Agent) -> Any:
    """The opponent travels as a loaded bot, since other nodes may not have its file."""
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
    from ray.tune.registry import register_env

    register_env("fourkind", OwnDeals)
    network = {"fcnet_hiddens": [64, 64], "fcnet_activation": "relu", "vf_share_layers": False}
    return (
        PPOConfig()
        # An illegal move raises, and a runner that fails ends the training.
        .environment("fourkind", env_config={"opponents": opponent, "on_illegal": "raise"})
        .fault_tolerance(restart_failed_env_runners=False)
        .env_runners(num_env_runners=runners, num_envs_per_env_runner=16, sample_timeout_s=None)
        .rl_module(rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule, model_config=network))
        .training(train_batch_size_per_learner=BATCH, minibatch_size=512, num_epochs=3)
        .training(lr=[[0, 2e-3], [iterations * BATCH, 2e-4]], gamma=0.99, lambda_=0.8)
        .training(entropy_coeff=0.005, use_kl_loss=False, grad_clip=0.5)
        .reporting(metrics_num_episodes_for_smoothing=300)
        .debugging(seed=0)
    )


def train(iterations: int, runners: int, opponent: Agent) -> list[Any]:
    """Return the weights and biases of the policy's layers."""
    algorithm = configured(iterations, runners, opponent).build_algo()
    for _ in range(iterations):
        sampled = algorithm.train()["env_runners"]
        steps, mean = sampled["num_env_steps_sampled_lifetime"], sampled.get("episode_return_mean")
        if mean is not None:
            print(f"{steps:9,.0f} steps, mean return {mean:+.3f}", flush=True)
    state = algorithm.get_module().get_state()
    algorithm.stop()
    parts = ("encoder.actor_encoder.", "pi.net.")
    return [array for part in parts for name, array in state.items() if name.startswith(part)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Masked PPO for fourkind on Ray RLlib.")
    parser.add_argument("--address", help="a Ray cluster (default: start a local Ray)")
    parser.add_argument("--runners", type=int, default=2, help="remote env runners (default: 2)")
    parser.add_argument("--iterations", type=int, default=40, help="of 8,192 steps (default: 40)")
    parser.add_argument("--opponent", default="greedy", help="any spec (default: greedy)")
    parser.add_argument("--out", type=Path, default="policy.npz", help="(default: policy.npz)")
    parser.add_argument("-f", "--f", help=argparse.SUPPRESS)  # A notebook's kernel has this one.
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"{arguments.out} exists already")
    try:
        opponent = load_agent(arguments.opponent, seed=0)
    except InputError as error:
        parser.error(str(error))
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    with tempfile.TemporaryDirectory() as home:
        if not arguments.address:
            start_local_ray(Path(home), cpus=arguments.runners + 1)
        import ray

        if arguments.address:
            ray.init(address=arguments.address)
        try:
            layers = train(arguments.iterations, arguments.runners, opponent)
        finally:
            ray.shutdown()
    save_policy(arguments.out, layers)
    [result] = run_arena([arguments.out, arguments.opponent], games=10_000, seed=0)
    print(f"{arguments.out} wins {result.win:.1%} against {arguments.opponent}.")


if __name__ == "__main__":
    main()
