"""The training loop, from a run's first step or its last checkpoint to its end.

A ``Rollout`` is played and learnt from, on tensors. The ``Trainer`` around it has all that happens
between two of them: the schedules, the snapshots, the logs and the checkpoints.
"""

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator
from statistics import fmean
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from fourkind_env.engine.networks import CompiledNetwork
from fourkind_env.engine.rng import derive_seed
from fourkind_env.engine.rules import WIN, lone_reward, loss_reward
from fourkind_env.layout import Floats, Observations
from fourkind_env.selfplay import seat_advantages
from fourkind_env.support.errors import InputError, catch_user_errors
from fourkind_env.support.interrupts import defer_interrupts
from fourkind_env.support.text import quoted

from ..bots.sampling_agents import SamplingAgent, seeded_torch
from ..bots.specs import read_bot
from ..exports import render_plot
from .cuda_graphs import Graphed, use_card
from .environment import TrainingEnv
from .history import (
    Point,
    TensorBoardLog,
    TrainingProgress,
    curves_in,
    plot_curves,
    read_progress,
    serialize_history,
)
from .learner import DivergenceError, Learner, Outputs
from .loss import Batch, masked, ppo_loss, ppo_terms
from .muon import as_array
from .run import PERIODIC_GAMES, Run, evaluate
from .settings import AUTOMATIC_THREADS, Settings

CHECKPOINT_SECONDS = 10
CURVE_POINTS = 100
SNAPSHOTS_PER_RUN = 40
FINAL_RATE_SHARE = 1 / 50  # of the first learning rate
WARM_UP_SHARE = 0.01  # of the steps
LEAST_MEASUREMENTS = 10  # however slow: the first may compile, and its 0% must not stay on show
MEASURING_SHARE = 0.02  # of the time, up to which there are more
# Beside a central critic the network's own value is still learnt, for the bot's users. Its errors
# are mostly what it cannot know, so they must not drown the rest in the hidden layers.
OWN_VALUE_SHARE = 0.05  # of the value loss's weight

Loss = Callable[[Batch, Tensor, Tensor], Tensor]


class Rollout:
    """``n_steps`` moves at each table, and the update from them. Its tensors are used again.

    Those with a few numbers for each move have a row for each number: torch is quick along rows.
    """

    def __init__(self, env: TrainingEnv, learner: Learner, settings: Settings) -> None:
        self._env, self._learner, self._settings = env, learner, settings
        steps, tables = settings.n_steps, settings.num_envs
        # Moves are shuffled in blocks of neighbouring tables, whose games are as unrelated as any.
        self._block = math.gcd(tables, settings.batch_size, max(1, settings.batch_size // 128), 32)
        blocks = settings.rollout_size // self._block
        with learner.device:
            self.ent_coef = torch.zeros(())
            self._orders = torch.empty(settings.n_epochs, blocks, dtype=torch.int64)
            self._origins = torch.empty_like(self._orders[0])  # the first order's inverse
            self._uniforms = torch.empty(steps, tables)
            self._observations = torch.empty(blocks, self._block, env.observations.shape[1])
            self._masks = torch.empty(learner.num_actions, steps, tables, dtype=torch.bool)
            self._actions = torch.empty(steps, tables, dtype=torch.int64)
            self._probabilities, self._scores = torch.empty(2, steps, tables)
            self._rewards = torch.empty(steps, tables, settings.players)
            self._terminated, self._truncated = torch.empty(2, steps, tables, dtype=torch.bool)
            # These have a step more, for the position after the last move.
            self._seats = torch.empty(steps + 1, tables, dtype=torch.int8)
            self._facts = torch.empty(env.facts.shape[1], steps + 1, tables)
            self._outputs = torch.empty(learner.num_outputs, steps + 1, tables)
            self._games, self._totals = torch.zeros(2, tables)  # since the last ``take_scores``

    def draw(self, generator: torch.Generator | None) -> None:
        """Draw all that is random in the next rollout."""
        self._uniforms.uniform_(1e-9, 1, generator=generator)
        for order in self._orders:
            torch.randperm(len(order), generator=generator, out=order)
        self._origins[self._orders[0]] = torch.arange(len(order), device=order.device)

    @torch.inference_mode()
    def play(self) -> None:
        env, network = self._env, self._learner.passes.for_play()
        # Observations go straight to their shuffled places, since they are the bulk of all copying.
        observations = as_array(self._observations)
        places = as_array(self._orders[0].view(self._settings.n_steps, -1))
        for step in range(self._settings.n_steps + 1):
            self._outputs[:, step] = network(env.observations).T
            self._seats[step], self._facts[:, step] = env.seats, env.facts.T
            if step == self._settings.n_steps:
                break
            observations[places[step]] = as_array(env.observations).reshape(
                -1, *observations.shape[1:]
            )
            self._masks[:, step] = env.masks.T
            logits = self._outputs[: len(self._masks), step]
            probabilities = masked(logits, self._masks[:, step]).softmax(0)
            so_far = probabilities.cumsum(0)
            self._actions[step] = actions = (so_far < self._uniforms[step] * so_far[-1]).sum(0)
            self._probabilities[step] = probabilities.gather(0, actions[None])[0]
            rewards, self._terminated[step], self._truncated[step], scores = env.step(actions)
            self._rewards[step], self._scores[step] = rewards, scores

    def learn(self, loss_of: Loss) -> None:
        settings, learner = self._settings, self._learner
        self._estimate_advantages()
        moves = [self._facts[:, :-1], self._masks, self._actions, self._probabilities.log()]
        moves += [self._advantages, self._returns]
        moves = [
            numbers.reshape(*numbers.shape[:-2], *self._observations.shape[:2]) for numbers in moves
        ]
        origins, self._minibatches = self._origins, list[tuple[Batch, Outputs]]()
        for epoch, order in enumerate(self._orders):
            for start in range(0, len(order), size := settings.batch_size // self._block):
                places = order[start : start + size] if epoch else slice(start, start + size)
                observations = self._observations[places].flatten(0, 1)
                facts, masks, *rest = (
                    it.index_select(-2, origins[places]).flatten(-2) for it in moves
                )
                batch = Batch._make((observations, masks.T, *rest, settings, self.ent_coef))

                outputs = learner.read(learner.passes.forward(observations), facts)
                loss = loss_of(batch, outputs.logits, outputs.values)
                if len(facts):
                    own_error = torch.nn.functional.mse_loss(outputs.own_values, batch.returns)
                    loss = loss.add(own_error, alpha=OWN_VALUE_SHARE * settings.vf_coef)
                learner.step(loss)

                batch = batch._replace(observations=self._observations[0, :0])
                self._minibatches.append((batch, Outputs._make(map(Tensor.detach, outputs))))

    def _estimate_advantages(self) -> None:
        settings = self._settings
        values = self._learner.read(self._outputs.flatten(1), self._facts.flatten(1)).values
        # A critic that learns from its own guesses could otherwise talk itself beyond all rewards.
        values = values.clamp(*_payable(settings)).view(self._seats.shape)
        # A game that is cut off counts as over, since nearly all of those are deadlocks.
        ended = self._terminated | self._truncated
        rewards = self._rewards - settings.unfinished_cost * self._truncated[:, :, None]
        trajectories = map(as_array, (self._seats, values, rewards, ended))
        rates = {"gamma": settings.gamma, "gae_lambda": settings.gae_lambda}
        self._advantages = torch.as_tensor(seat_advantages(*trajectories, **rates))
        self._returns = self._advantages + values[:-1]
        self._games += ended.sum(0)
        self._totals += (self._scores * ended).sum(0)

    def is_finite(self) -> bool:
        return bool(self._outputs.sum().isfinite())

    def take_scores(self) -> dict[str, float]:
        """Seat 0's share of wins against each opponent since the last call; alone, its turns."""
        games, totals = self._games.cpu().numpy(), self._totals.cpu().numpy()
        scores = {
            label: float(totals[tables].sum() / games[tables].sum())
            for label, tables in self._env.tables_by_label.items()
            if games[tables].any()
        }
        self._games[:] = self._totals[:] = 0
        return scores

    def metrics(self) -> dict[str, float]:
        """How the last update went, in PPO's terms."""
        rows = []
        for batch, outputs in self._minibatches:
            terms = ppo_terms(batch, outputs.logits, outputs.values)
            ratio = terms.pop("ratio")
            terms["approx_kl"] = (ratio - 1 - ratio.log()).mean()
            terms["clip_fraction"] = ((ratio - 1).abs() > self._settings.clip_range).float().mean()
            rows.append(terms)
        means = {name: fmean(float(row[name]) for row in rows) for name in rows[0]}
        return means | {
            "explained_variance": float(1 - self._advantages.var() / self._returns.var())
        }


class Trainer:
    def __init__(self, run: Run) -> None:
        self._run, self._settings, self._folder = run, run.settings, run.folder
        self._steps, self._history = 0, list[Point]()
        with self._explain_failed_resume():
            if self._folder.has_trained():
                self._steps, self._history = read_progress(self._folder)
            self._seed = derive_seed(run.settings.seed, f"from step {self._steps}")  # for new deals
            with _limit_threads(1), self._explain_numeric_failures():
                self._learner = Learner(run, self._seed)
        self._is_on_card = self._learner.device.type == "cuda"
        self._saved_at, self._seconds_measuring = -float("inf"), 0.0

    def train(self, on_progress: TrainingProgress | None) -> None:
        """Train to the end. Whatever else stops it, the steps that it has made are saved."""
        first_step = self._steps
        with (
            _limit_threads(self._settings.threads),
            use_card(self._learner.device) if self._is_on_card else contextlib.nullcontext(),
            self._explain_numeric_failures(),
            np.errstate(all="ignore"),  # Overflows are reported once, as a run that has diverged.
        ):
            try:
                self._loop(on_progress)
            except DivergenceError:
                raise
            except BaseException as error:
                if self._steps > first_step or isinstance(error, KeyboardInterrupt):
                    with contextlib.suppress(type(error)):  # The first is the one to report.
                        self._save_checkpoint()
                        self._save_curve()
                raise
            self._save_checkpoint()
            self._save_curve()

    def _loop(self, on_progress: TrainingProgress | None) -> None:
        run, settings, learner = self._run, self._settings, self._learner
        snapshots = Snapshots(run, learner, self._steps, self._seed)
        env = TrainingEnv(
            settings, run.bots, snapshots, self._seed, learner.device, self._is_on_card
        )
        rollout = Rollout(env, learner, settings)
        generator = torch.Generator(learner.device).manual_seed(self._seed)
        play: Callable[[], None] = rollout.play
        learn: Callable[[], None] = functools.partial(rollout.learn, self._loss())
        if env.on_device:
            play = Graphed(play, "rollout")
        if self._is_on_card:
            learn = Graphed(learn, "update")
        log = TensorBoardLog(self._folder.tensorboard, self._steps, settings.players)
        # Once glibc has freed a block this large, it stops handing smaller ones back to the system.
        np.empty(30 << 20, dtype=np.uint8)
        scores: dict[str, float] = {}
        self._began = time.perf_counter()
        with contextlib.closing(log), contextlib.closing(env):
            while self._steps < settings.steps:
                began, rates = time.perf_counter(), self._scheduled_rates()
                learner.set_rates(**rates)
                rollout.ent_coef.fill_(rates["ent_coef"])
                snapshots.prepare_rollout(self._steps)
                env.refresh_snapshot()

                rollout.draw(generator)
                play()
                if not rollout.is_finite():
                    raise DivergenceError
                with self._seeded_for_user_code():
                    learn()
                self._steps += settings.rollout_size

                fps = settings.rollout_size / (time.perf_counter() - began)
                if not scores or self._has_passed_a_part(CURVE_POINTS):
                    point = self._new_point(rollout, rates | {"fps": fps}, scores)
                    log.add(point, {"clip_range": settings.clip_range})
                    scores |= point.get("measured", {}) | point["scores"]
                if self._has_passed_a_part(settings.keep):
                    run.keep(self._steps, *learner.serialize_bot(self._steps))
                if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                    self._save_checkpoint()
                if on_progress:
                    on_progress(self._steps, settings.steps, dict(scores))

    def _scheduled_rates(self) -> dict[str, float]:
        settings, done = self._settings, self._steps / self._settings.steps
        share = 1 - done + done * FINAL_RATE_SHARE
        if settings.init and self._is_on_card:  # Its bold first steps would undo what is known.
            share *= min(1, (done + settings.rollout_size / settings.steps) / WARM_UP_SHARE)
        return {
            "learning_rate": settings.learning_rate * share,
            "ent_coef": (1 - done) * settings.ent_coef + done * settings.final_ent_coef,
        }

    def _has_passed_a_part(self, parts: int) -> bool:
        """Whether the last rollout has ended one of so many equal parts of the run."""
        total, before = self._settings.steps, self._steps - self._settings.rollout_size
        return before * parts // total < self._steps * parts // total

    def _loss(self) -> Loss:
        if not self._settings.loss:
            return ppo_loss
        function = self._run.bots[self._settings.loss].function()

        def checked_loss(batch: Batch, logits: Tensor, values: Tensor) -> Tensor:
            with catch_user_errors(lambda text: InputError(f"the loss raised {text}")):
                loss = function(batch, logits, values)
            if not (isinstance(loss, Tensor) and loss.numel() == 1 and loss.requires_grad):
                raise InputError(
                    "the loss must be one number that torch has worked out from the logits or the "
                    f"values, and not {quoted(loss)}"
                )
            return loss.sum()

        return checked_loss

    def _seeded_for_user_code(self) -> contextlib.AbstractContextManager[None]:
        """Dropout, say, draws from torch's global generator."""
        if not (self._settings.network or self._settings.loss):
            return contextlib.nullcontext()
        seed = derive_seed(self._seed, f"update at {self._steps}")
        if self._is_on_card:
            torch.cuda.manual_seed(seed)
        return seeded_torch(seed)

    def _new_point(
        self, rollout: Rollout, metrics: dict[str, float], scores: dict[str, float]
    ) -> Point:
        """Add a point to the history. ``scores`` gains any rival with no finished game so far."""
        settings = self._settings
        point = Point(
            steps=self._steps, scores=rollout.take_scores(), metrics=rollout.metrics() | metrics
        )
        self._history.append(point)
        has_time = self._seconds_measuring <= MEASURING_SHARE * (time.perf_counter() - self._began)
        if has_time or self._has_passed_a_part(LEAST_MEASUREMENTS):
            point["measured"] = self._measure(settings.eval_opponents)
        known = {*scores, *point["scores"], *point.get("measured", {})}
        rivals = settings.rivals if settings.players > 1 else settings.baseline
        scores |= self._measure([spec for spec in rivals if spec not in known])
        return point

    def _measure(self, specs: list[str]) -> dict[str, float]:
        """The share of wins against each, or alone the turns, on deals that stay the same."""
        if not specs:
            return {}
        began, players = time.perf_counter(), self._settings.players
        bot, seed = (
            read_bot(self._learner.frozen_bot()),
            derive_seed(self._settings.seed, "evaluation"),
        )
        results = {
            it: evaluate(bot, self._run.bots[it], players, PERIODIC_GAMES, seed) for it in specs
        }
        self._seconds_measuring += time.perf_counter() - began
        return {spec: it.win if players > 1 else it.mean_rounds for spec, it in results.items()}

    def _save_checkpoint(self) -> None:
        """A bot that was finished before the run was made longer plays on until the new end."""
        folder, learner = self._folder, self._learner
        finished = self._run.config.finished_steps if folder.bot.exists() else 0
        with defer_interrupts():
            folder.write(folder.model, learner.serialize_checkpoint(self._steps, self._history))
            if not finished or self._steps >= self._settings.steps:
                if finished and finished not in folder.kept_bots():
                    self._run.keep(finished, folder.bot.name, folder.bot.read_bytes())
                name, content = learner.serialize_bot(self._steps)
                folder.write(folder.path / name, content)
            folder.write(folder.metrics, serialize_history(self._history, self._settings.players))
        self._saved_at = time.monotonic()

    def _save_curve(self) -> None:
        alone = self._settings.players == 1
        lines = {
            "alone" if alone else f"against {name}": [curve]
            for name, curve in curves_in(self._history).items()
        }
        picture = render_plot(lambda axes: plot_curves(axes, lines, alone))
        self._folder.write(self._folder.curve, picture)

    @contextlib.contextmanager
    def _explain_failed_resume(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if not self._folder.has_trained():
                raise
            raise InputError(
                f"cannot resume: {error}; a new run with --init {self._folder.bot} keeps "
                "its weights"
            ) from error

    @contextlib.contextmanager
    def _explain_numeric_failures(self) -> Iterator[None]:
        try:
            yield
        except DivergenceError:
            raise InputError(
                f"training diverged by step {self._steps:,}: the network's numbers are no longer "
                "finite; start a new run with a lower --learning-rate"
            ) from None
        except (MemoryError, RuntimeError) as error:
            # For torch, memory that the processor lacks is a plain RuntimeError.
            if isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate" in str(error):
                raise InputError(
                    "these settings need more memory than there is: "
                    "lower --num-envs, --n-steps, --batch-size or --width"
                ) from None
            raise


class Snapshots(SamplingAgent):
    """The learner's past selves, so that it stays good against its old styles.

    They are files in ``pool``, named by their steps. Any from after the checkpoint are dropped.
    """

    def __init__(self, run: Run, learner: Learner, steps: int, seed: int) -> None:
        super().__init__("a past snapshot", None)
        self._run, self._learner, self._draws = run, learner, np.random.default_rng(seed)
        self._current: Any = learner.frozen_bot()
        self._bots: dict[int, Any] = {}  # by their steps
        for path in sorted(run.folder.snapshots.glob("[0-9]*.*")):
            if (bot := read_bot(path)).steps <= steps:
                self._bots[bot.steps] = bot.load()
            else:
                path.unlink()

    def prepare_rollout(self, steps: int) -> None:
        """Take a snapshot if one is due, and become a random one of them all."""
        folder, settings = self._run.folder, self._run.settings
        if not settings.has_snapshots:
            return
        if not self._bots or steps - max(self._bots) >= settings.steps / SNAPSHOTS_PER_RUN:
            name, content = self._learner.serialize_bot(steps)
            folder.write((folder.snapshots / name).with_stem(f"{steps:014d}"), content)
            self._bots[steps] = self._learner.frozen_bot()
        self._current = list(self._bots.values())[self._draws.integers(len(self._bots))]

    def logits(self, observations: Observations) -> Floats:
        return np.asarray(self._current.logits(observations))

    def network_for(self, players: int) -> CompiledNetwork | None:
        return self._current.network_for(players)  # type: ignore[no-any-return]


def _payable(settings: Settings) -> tuple[float, float]:
    """The least and the most that the rest of a game can pay a seat."""
    if settings.players == 1:
        return lone_reward(False, settings.max_rounds) - settings.unfinished_cost, WIN
    return min(loss_reward(settings.players), -settings.unfinished_cost), WIN


@contextlib.contextmanager
def _limit_threads(count: int) -> Iterator[None]:
    """Set torch's threads, and keep NumPy's from competing with them, for the block alone."""
    before = torch.get_num_threads()
    torch.set_num_threads(count or min(AUTOMATIC_THREADS, before))
    try:
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(before)
