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


def make_env(config: dict[str, Any]) -> Any:
    import gymnasium

    from fourkind_env.wrappers import DictObservation

    return DictObservation(gymnasium.make("fourkind_env:FourKind-v0", **config))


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


def train(iterations: int, runners: int, opponent: str) -> None:
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
    from ray.tune.registry import register_env

    register_env("fourkind", make_env)
    network = {"fcnet_hiddens": [128, 128], "fcnet_activation": "relu"}
    algorithm = (
        PPOConfig()
        # An illegal move raises, and a runner that fails ends the training.
        .environment("fourkind", env_config={"opponents": opponent, "on_illegal": "raise"})
        .fault_tolerance(restart_failed_env_runners=False)
        .env_runners(num_env_runners=runners, num_envs_per_env_runner=16)
        .rl_module(rl_module_spec=RLModuleSpec(ActionMaskingTorchRLModule, model_config=network))
        .training(train_batch_size_per_learner=8192, minibatch_size=256, num_epochs=3)
        .training(lr=1e-3, gamma=0.98, lambda_=0.9, entropy_coeff=0.005)
        .reporting(metrics_num_episodes_for_smoothing=300)
        .debugging(seed=0)
        .build_algo()
    )
    for _ in range(iterations):
        sampled = algorithm.train()["env_runners"]
        steps, mean = sampled["num_env_steps_sampled_lifetime"], sampled.get("episode_return_mean")
        if mean is not None:
            print(f"{steps:9,.0f} steps, mean return {mean:+.3f}", flush=True)
    algorithm.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description="Masked PPO for fourkind on Ray RLlib.")
    parser.add_argument("--address", help="a Ray cluster (default: start a local Ray)")
    parser.add_argument("--runners", type=int, default=2, help="remote env runners (default: 2)")
    parser.add_argument("--iterations", type=int, default=25, help="of 8,192 steps (default: 25)")
    parser.add_argument("--opponent", default="random", help="a heuristic (default: random)")
    arguments = parser.parse_args()
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    with tempfile.TemporaryDirectory() as home:
        if not arguments.address:
            start_local_ray(Path(home), cpus=arguments.runners + 1)
        import ray

        if arguments.address:
            ray.init(address=arguments.address)
        try:
            train(arguments.iterations, arguments.runners, arguments.opponent)
        finally:
            ray.shutdown()


if __name__ == "__main__":
    main()
