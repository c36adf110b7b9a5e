"""``score``: which bots each of its arguments stands for, and whom they met in training."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from fourkind_env.support.errors import InputError
from fourkind_env.support.names import distinct_names
from fourkind_env.support.progress import Progress, ignore_progress
from fourkind_env.support.text import join_words

from ..bots.specs import BuiltIn, PolicyFile, Sb3File, Spec, SpecLike, parse_spec
from ..evaluation import suite
from ..evaluation.scores import Method, Scores, score_methods
from ..networks.policy_file import load_policy
from .comparing import differences_in_method
from .folder import RunFolder
from .provenance import provenance_of
from .run import read_run

_POLICY, _MODEL = ".npz", ".zip"


def score(
    bots: SpecLike | Sequence[SpecLike],
    players: int = 2,
    games: int = suite.DEFAULT_GAMES,
    seed: int | None = None,
    on_progress: Progress | None = None,
) -> Scores:
    """Play bots against the suite's rivals, and return what ``fourkind score --json`` prints.

    Args:
        bots: One bot, or a list of them. A group of runs, a folder of policy files or of models,
            and an inner list each count as the seeds of one method.
        players: 2 to 4. The bot takes one seat, and each rival in turn takes all the others.
        games: How many are played against each rival, rounded up to a multiple of ``players``.
        seed: For other deals than the suite's own.
        on_progress: Receives the games played so far, and their total.
    """
    arena = suite.suite_arena(players, games, seed)
    methods = [_read_method(bot) for bot in (bots if isinstance(bots, list | tuple) else [bots])]
    if not methods:
        raise InputError("there is no bot to score")
    names = distinct_names((method.name for method in methods), "{} ({})")
    methods = [method._replace(name=name) for method, name in zip(methods, names, strict=True)]
    return score_methods(arena, methods, on_progress or ignore_progress)


def _read_method(given: SpecLike | Sequence[SpecLike]) -> Method:
    if isinstance(given, list | tuple):
        members = [parse_spec(bot) for bot in given]
        if not members:
            raise InputError("a list of seeds is empty")
        name = members[0].given if len(members) == 1 else f"{members[0].given} and others"
    else:
        spec = parse_spec(given)
        name, members = spec.given, _members_of(spec)
    for member in members:
        if not member.exists:
            member.load()  # This raises the usual error, before any game is played.
    members = _without_copies(members)
    _warn_if_not_one_method(name, members)
    notes = dict.fromkeys(note for member in members for note in _unmet_rivals_met(member))
    return Method(name, members, list(notes))


def _members_of(spec: Spec) -> list[Spec]:
    """The spec itself, unless it names a folder of bots."""
    if not isinstance(spec, PolicyFile) or not Path(spec.text).is_dir():
        return [spec]
    folder = RunFolder(spec.file.parent)
    if folder.is_group():
        runs = [member.path for member in folder.members().values() if _has_finished(member)]
        if not runs:
            raise InputError(f"no run of the group {folder.path} has finished")
        return [parse_spec(run) for run in runs]
    if folder.is_run() or folder.search.exists() or Path(spec.given).name == folder.policy.name:
        return [spec]
    files = _bot_files_in(folder.path)
    if folder.policy in files:
        if others := [file.name for file in files if file != folder.policy]:
            _warn(f"{folder.path} means its {folder.policy.name} alone, not {join_words(others)}")
        return [spec]
    inner = (_only_bot_in(path) for path in _visible_in(folder.path) if path.is_dir())
    members = [parse_spec(path) for path in (*files, *inner) if path]
    if not members:
        raise InputError(f"{folder.path} holds no run, no policy file (.npz) and no model (.zip)")
    if len(by_kind := {type(member): member.given for member in members}) > 1:
        raise InputError(
            f"{folder.path} holds both policy files and models, which may be the same bots twice: "
            f"move out either those like {' or those like '.join(by_kind.values())}"
        )
    return members


def _only_bot_in(folder: Path) -> Path | None:
    """The bot in one seed's folder: its policy.npz, or else its only model or policy file."""
    if RunFolder(folder).policy.exists():
        return folder
    files = _bot_files_in(folder)
    # SB3 keeps an evaluations.npz beside its best model.
    candidates = [file for file in files if file.suffix.lower() == _MODEL] or files
    if len(candidates) == 1:
        return candidates[0]
    if candidates or RunFolder(folder).is_group() or RunFolder(folder).is_run():
        _warn(f"{folder} does not hold exactly one bot, so it does not count as a seed")
    return None


def _bot_files_in(folder: Path) -> list[Path]:
    suffixes = (_POLICY, _MODEL)
    return [p for p in _visible_in(folder) if p.suffix.lower() in suffixes and not p.is_dir()]


def _visible_in(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from error


def _has_finished(folder: RunFolder) -> bool:
    steps = load_policy(folder.policy).steps if folder.policy.exists() else 0
    if steps < read_run(folder).settings.steps:
        _warn(f"{folder.path} has not finished, so no mean counts it")
        return False
    return True


def _without_copies(members: list[Spec]) -> list[Spec]:
    """A copy would pass for one more seed, and make the interval too narrow."""
    by_fingerprint: dict[str, Spec] = {}
    for member in members:
        first = by_fingerprint.setdefault(member.fingerprint(), member)
        if first is not member:
            _warn(f"{first.given} and {member.given} are the same bot, so they count once")
    return list(by_fingerprint.values())


def _warn_if_not_one_method(name: str, members: list[Spec]) -> None:
    folders = [RunFolder(Path(spec.text)) for spec in members if isinstance(spec, PolicyFile)]
    runs = [read_run(folder) for folder in folders if len(members) > 1 and folder.is_run()]
    if differing := differences_in_method(runs):
        _warn(f"the runs of {name} count as seeds, but differ in {join_words(differing)}")


def _unmet_rivals_met(bot: Spec) -> list[str]:
    """A note for each unmet rival that the bot is, or that its own files show that it has met."""
    unmet = {BuiltIn(rival).fingerprint(): rival for rival in suite.UNMET}
    if bot.fingerprint() in unmet:
        return ["is one of the unmet rivals"]
    if not isinstance(bot, PolicyFile | Sb3File):
        return []
    provenance = provenance_of(Path(bot.text))
    ways = {"trained against": provenance.trained_against, "began from": provenance.began_from}
    return [
        f"{way} {unmet[other.fingerprint]}"
        for way, others in ways.items()
        for other in others
        if other.fingerprint in unmet
    ]


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=1)
