"""Runs under ``make rllib``, whose environment has Ray."""

import importlib.util
import json
import re
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from cluster import ADDRESS, HEAD, SECOND, run_isolated, start_two_nodes
from helpers import ROOT, python

from fourkind_agents import load_agent, run_arena
from fourkind_agents.bots.built_in import shipped_file

RLLIB, SWEEP = (ROOT / "examples" / name for name in ("train_rllib.py", "ray_sweep.py"))

needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs Ray: make rllib")
pytestmark = [pytest.mark.timeout(1800), pytest.mark.slow]


def train_on_a_local_ray():
    python(RLLIB, timeout=1200)


@needs_ray
def test_it_writes_a_policy_that_beats_greedy(tmp_path):
    """The example's environments raise on an illegal move, which would end it with an error."""
    run_isolated(train_on_a_local_ray, tmp_path)
    assert run_arena([tmp_path / "policy.npz", "greedy"], seed=1)[0].win > 0.7
    played = python(ROOT / "play.py", "--opponent", tmp_path / "policy.npz", input="2\n" * 6)
    assert "I will discard" in played.stdout


def test_runners_with_neighbouring_seeds_share_no_deals():
    make_env, deals = runpy.run_path(RLLIB)["OwnDeals"], set()
    for runner in (1, 2):
        env = make_env(type("Context", (dict,), {"worker_index": runner})())
        for index in range(16):
            env.reset(seed=runner + index)
            deals.add(env.unwrapped.game.draw_pile)
    assert len(deals) == 32


def train_on_two_nodes():
    start_two_nodes()
    rival = shutil.copy(shipped_file("master", 2), Path("rival.npz").absolute())
    flags = "--address", ADDRESS, "--iterations", 1, "--opponent", rival
    printed = python(RLLIB, *flags, timeout=1200).stdout
    [mean_return] = re.findall(r"steps, mean return (\S+)", printed)
    assert float(mean_return) < -0.5, "the runners played whole games, and master won them"

    import ray

    def first_deals(runner):
        runner.sample(num_timesteps=1)
        games = [env.unwrapped.game for env in runner.env.unwrapped.envs]
        return ray.util.get_node_ip_address(), [str(game.draw_pile[-20:]) for game in games]

    with ray.init(address=ADDRESS):
        algorithm = runpy.run_path(RLLIB)["configured"](1, 2, load_agent("greedy")).build_algo()
        found = algorithm.env_runner_group.foreach_env_runner(first_deals, local_env_runner=False)
    Path("deals.json").write_text(json.dumps(dict(found)))


@needs_ray
def test_on_two_nodes_it_trains_against_a_file_that_they_lack_and_they_share_no_deals(tmp_path):
    run_isolated(train_on_two_nodes, tmp_path)
    deals = json.loads((tmp_path / "deals.json").read_text())
    assert sorted(deals) == [HEAD, SECOND]
    assert len({*deals[HEAD], *deals[SECOND]}) == 32


def sweep_and_kill_a_worker():
    start_two_nodes()
    words = [SWEEP, "--address", ADDRESS, "--seeds", "2", "--steps", "20000"]
    sweep = subprocess.Popen([sys.executable, *words], stderr=subprocess.PIPE, text=True)
    workers = []
    while len(workers) < 2:  # one on each node; the namespace shows only our own processes
        assert sweep.poll() is None, sweep.stderr.read()
        time.sleep(0.1)
        running = psutil.process_iter(["cmdline"])
        workers = [it for it in running if "ray::packed_run" in (it.info["cmdline"] or ())]
    workers[0].kill()
    complaints = sweep.communicate()[1]
    kept = [str(path) for path in Path().glob("sweep/*/*")]
    again = python(*words).stdout
    Path("first.json").write_text(json.dumps([sweep.returncode, complaints, kept, again]))


@needs_ray
def test_a_sweep_brings_its_runs_back_and_a_killed_worker_costs_only_its_own(tmp_path):
    run_isolated(sweep_and_kill_a_worker, tmp_path)
    status, complaints, kept, again = json.loads((tmp_path / "first.json").read_text())
    runs = {f"sweep/{name}/seed-{seed}" for name in ("barrier", "no-barrier") for seed in (0, 1)}
    [lost] = runs - set(kept)
    assert status == 1
    assert f"{lost} is lost: The worker died" in complaints
    assert [line for line in again.splitlines() if "is back" in line] == [f"{lost} is back."]
    groups = ["sweep/barrier", "sweep/no-barrier"]
    printed = python("-m", "fourkind_agents", "compare", *groups, "--json", cwd=tmp_path).stdout
    assert [group["runs"] for group in json.loads(printed)["groups"]] == [2, 2]
