"""Our networks: their architectures, their file, and running them without torch."""

import io
import math
import os
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.lib import format as npy
from numpy.typing import ArrayLike, NDArray

from fourkind_env import compact
from fourkind_env.engine.networks import (
    COMPACT,
    KINDS,
    MLP,
    NO_LOGIT,
    POOLS,
    RANK,
    CompiledNetwork,
    place_logits,
)
from fourkind_env.game import checked_players
from fourkind_env.layout import (
    DISCARD,
    ENV_ID,
    LAYOUT_VERSION,
    NUM_ACTIONS,
    OBSERVATION_SIZE,
    ROW_SIZE,
    TABLE_SIZE,
    Floats,
    Observations,
)
from fourkind_env.observations import checked_observations, require_possible, table_sizes
from fourkind_env.support.documents import read_document, serialize_document
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.files import read_limited, write_new
from fourkind_env.support.text import quoted

Array: TypeAlias = Any  # a NumPy array or a torch tensor

MAX_WIDTH = 512
MAX_DEPTH = 8


@dataclass(frozen=True)
class Architecture:
    """One of three kinds of network.

    ``compact`` is a plain one on the compact view for so many ``seats``. The others read
    ``FourKind-v0``: ``rank`` treats the 13 ranks alike, and ``mlp`` is the stock ``MlpPolicy``.
    """

    kind: str
    width: int
    depth: int
    seats: int | None = None

    def shapes(self) -> dict[str, tuple[int, int]]:
        """Each linear layer's outputs and inputs."""
        width = self.width
        if self.kind != RANK:
            features, actions = OBSERVATION_SIZE, NUM_ACTIONS
            if self.seats:
                features, actions = compact.shape(self.seats)
            inputs = [features] + [width] * (self.depth - 1)
            hidden = {f"hidden{index}": (width, size) for index, size in enumerate(inputs)}
            last = (
                {"actions": (actions, width)}
                if self.kind == MLP
                else {"outputs": (actions + 1, width)}
            )
            return hidden | last
        pooled = POOLS * width + TABLE_SIZE
        shapes = {"embed": (width, ROW_SIZE)}
        for block in range(self.depth):
            shapes[f"context{block}"] = (width, pooled)
            shapes[f"spread{block}"] = shapes[f"mix{block}"] = (width, width)
        heads = {"take": (DISCARD, 2 * width), "discard": (1, width), "value": (1, 2 * width)}
        return shapes | {"summary": (2 * width, pooled)} | heads

    def inputs_within(self, wider: "Architecture", layer: str) -> list[int]:
        """Where a layer's inputs are in a wider network, whose first units stand for ours."""
        if not layer.startswith(("context", "summary")):
            return list(range(self.shapes()[layer][1]))
        sums = [pool * wider.width + unit for pool in range(POOLS) for unit in range(self.width)]
        return sums + [POOLS * wider.width + feature for feature in range(TABLE_SIZE)]


# policy.npz: a network's weights with JSON metadata, and never a pickle.


POLICY_NAME = "policy.npz"
OWN_POLICY_NAME = "policy.zip"  # an SB3 model, in the place of that for a network of any other kind
FORMAT = "fourkind-policy"
FORMAT_VERSION = 2  # Version 1 has no compact networks.
MAX_BYTES = 128 << 20  # packed or unpacked; the largest architecture takes 72 MB
MAX_ARRAYS = 256

Weights = dict[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Policy:
    """A network's architecture and weights, and how it was trained."""

    architecture: Architecture
    weights: Weights
    players: tuple[int, ...]  # the table sizes it was trained for
    command: str = ""
    steps: int = 0


@dataclass(frozen=True)
class _Metadata:
    env_id: str
    observation_layout: int
    architecture: dict[str, Any]
    players: list[int]
    command: str
    steps: int


def serialize_policy(policy: Policy) -> bytes:
    """The content of the policy's file."""
    metadata = _Metadata(
        ENV_ID,
        LAYOUT_VERSION,
        asdict(policy.architecture),
        list(policy.players),
        policy.command,
        policy.steps,
    )
    document = serialize_document(FORMAT, FORMAT_VERSION, metadata).decode()
    content = io.BytesIO()
    np.savez_compressed(content, allow_pickle=False, metadata=document, **policy.weights)
    return content.getvalue()


def is_within_bounds(array: NDArray[Any]) -> bool:
    """Whether all its numbers are finite, and small enough to be weights."""
    return bool((np.abs(array) < np.float32(1e6)).all())


def load_policy(path: Path) -> Policy:
    content = read_limited(path, "policy file", MAX_BYTES)
    try:
        return _policy_from(_unpack(content))
    except InputError as error:
        raise InputError(f"cannot use the policy file {path}: {error}") from error


def _unpack(content: bytes) -> dict[str, NDArray[Any]]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            if len(members) > MAX_ARRAYS or sum(item.file_size for item in members) > MAX_BYTES:
                raise InputError(f"it unpacks to over {MAX_BYTES >> 20} MB or {MAX_ARRAYS} arrays")
            return {item.filename.removesuffix(".npy"): _read(archive, item) for item in members}
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib and NumPy each raise errors of their own.
        raise InputError("it is damaged, or not an .npz file") from error


def _read(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    """One array of the archive. Unlike ``np.load``, it never allocates on a header's word."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("it is packed in a way that NumPy never uses")
    with archive.open(member) as file:
        old_header = npy.read_magic(file) == (1, 0)
        read_header = npy.read_array_header_1_0 if old_header else npy.read_array_header_2_0
        shape, fortran_order, dtype = read_header(file)
        if dtype.hasobject:
            raise InputError("it holds pickled objects")
        flat = np.frombuffer(file.read(member.file_size), dtype, count=math.prod(shape))
    return flat.reshape(shape, order="F" if fortran_order else "C")


def _policy_from(arrays: dict[str, NDArray[Any]]) -> Policy:
    text = arrays.pop("metadata", None)
    if text is None or text.dtype.kind != "U" or text.shape != ():
        raise InputError("it has no fourkind metadata")
    document = text.tobytes().decode("utf-32-le", "replace")
    metadata = read_document(document, FORMAT, FORMAT_VERSION, _Metadata)
    if (metadata.env_id, metadata.observation_layout) != (ENV_ID, LAYOUT_VERSION):
        raise InputError(
            f"it was made for {quoted(metadata.env_id)} with observation layout "
            f"{quoted(metadata.observation_layout)}, not for {ENV_ID} with layout {LAYOUT_VERSION}"
        )
    architecture = checked_architecture(metadata.architecture)
    players = tuple(map(checked_players, metadata.players))
    weights = checked_weights(arrays, architecture)
    return Policy(architecture, weights, players, metadata.command, metadata.steps)


def checked_architecture(entry: dict[str, Any]) -> Architecture:
    if entry.get("kind") not in KINDS:
        raise InputError(f"its kind of network, {quoted(entry.get('kind'))}, is unknown")
    return Architecture(
        entry["kind"],
        whole_number("its width", entry.get("width"), 1, MAX_WIDTH),
        whole_number("its depth", entry.get("depth"), 1, MAX_DEPTH),
        checked_players(entry.get("seats")) if entry["kind"] == COMPACT else None,
    )


def checked_weights(arrays: dict[str, NDArray[Any]], architecture: Architecture) -> Weights:
    weights = {}
    for layer, shape in architecture.shapes().items():
        for name, expected in ((f"{layer}.weight", shape), (f"{layer}.bias", shape[:1])):
            array = arrays.get(name)
            if array is None or array.shape != expected or array.dtype.kind != "f":
                raise InputError(f"{name} is missing, or is not floats in the shape {expected}")
            if not is_within_bounds(array):
                raise InputError(f"{name} holds numbers that are huge or not finite")
            weights[name] = array.astype(np.float32)
    return weights


# To and from torch's modules, with no import of torch.


def architecture_of(network: Any) -> Architecture | None:
    """The architecture of one of our policies, or of an ``MlpPolicy`` whose layers are alike."""
    if isinstance(ours := getattr(network, "architecture", None), Architecture):
        return ours
    modules = list(getattr(getattr(network, "mlp_extractor", None), "policy_net", []))
    kinds = [type(module).__name__ for module in modules]
    if (
        kinds
        and kinds == ["Linear", "Tanh"] * (len(kinds) // 2)
        and type(network.pi_features_extractor).__name__ == "FlattenExtractor"
        and len({layer.out_features for layer in modules[::2]}) == 1
        and (modules[0].in_features, network.action_net.out_features)
        == (OBSERVATION_SIZE, NUM_ACTIONS)
    ):
        return Architecture(MLP, modules[0].out_features, len(modules) // 2)
    return None


def weights_of(network: Any) -> Weights:
    return {name: tensor.cpu().numpy().copy() for name, tensor in _tensors(network).items()}


def load_weights_into(policy: Policy, network: Any) -> None:
    """Make a network, which may be wider, play as the policy does.

    Its extra units keep their random weights, and nothing listens to them yet.
    """
    tensors, size = _tensors(network), architecture_of(network)
    assert size
    for layer, (outputs, _) in policy.architecture.shapes().items():
        weight, bias = (tensors[f"{layer}.{part}"][:outputs] for part in ("weight", "bias"))
        inputs = policy.architecture.inputs_within(size, layer)
        weight.zero_()[:, inputs] = weight.new_tensor(policy.weights[f"{layer}.weight"])
        bias.copy_(bias.new_tensor(policy.weights[f"{layer}.bias"]))


def _tensors(network: Any) -> dict[str, Any]:
    """The tensors that a policy file holds, under its names for them."""
    if hasattr(network, "architecture"):
        return dict(network.layers.state_dict())
    hidden = list(network.mlp_extractor.policy_net)[::2]
    layers = {f"hidden{index}": layer for index, layer in enumerate(hidden)}
    return {
        f"{name}.{part}": tensor
        for name, layer in (layers | {"actions": network.action_net}).items()
        for part, tensor in layer.state_dict().items()
    }


def save_policy(
    path: str | os.PathLike[str], arrays: Sequence[ArrayLike], players: int = 2
) -> None:
    """Write a ReLU network on ``FourKindCompact-v0`` as a ``policy.npz``. No file is overwritten.

    ``arrays`` are each layer's weight and then its bias, as in the ``state_dict()`` of a torch
    ``Sequential``. The hidden layers have one width. The last gives the logits, and maybe a value.
    """
    given, target = [np.asarray(array, dtype=np.float32) for array in arrays], Path(path)
    if len(given) < 4 or len(given) % 2 or not all(array.ndim for array in given):
        raise InputError("a policy needs a weight and a bias for each of two or more layers")
    size = {"kind": COMPACT, "width": len(given[0]), "depth": len(given) // 2 - 1, "seats": players}
    architecture = checked_architecture(size)
    if len(given[-1]) == compact.shape(players)[1]:  # Playing needs no value.
        given[-2:] = (np.concatenate([array, np.zeros_like(array[:1])]) for array in given[-2:])
    names = [f"{layer}.{part}" for layer in architecture.shapes() for part in ("weight", "bias")]
    weights = checked_weights(dict(zip(names, given, strict=True)), architecture)
    try:
        write_new(target, serialize_policy(Policy(architecture, weights, (players,))))
    except FileExistsError:
        raise InputError(f"{target} exists already") from None


# At play.


class Network:
    """A policy's network, ready to run on observations."""

    def __init__(self, policy: Policy) -> None:
        self.policy, size, weights = policy, policy.architecture, policy.weights
        layers = [(weights[f"{name}.weight"], weights[f"{name}.bias"]) for name in size.shapes()]
        self.compiled = CompiledNetwork(layers, size.kind, size.seats)
        # An mlp's file has no critic, and others may have zeros for it.
        self.has_values = size.kind != MLP and bool(layers[-1][0][-1].any())

    def logits(self, observations: Observations) -> Floats:
        """The logit of each of ``FourKind-v0``'s actions, before masking."""
        return self._run(observations)[0]

    def values(self, observations: Observations) -> Floats:
        """The reward that it expects for the seat to move, if it ``has_values``."""
        return self._run(observations)[1][:, 0]

    def _run(self, observations: Observations) -> tuple[Floats, Floats]:
        """The logits, and the columns after them."""
        if self.compiled.seats:
            return through_compact_view(self.compiled, observations, self.compiled.seats)
        require_possible(observations := checked_observations(observations))
        outputs = self.compiled(observations)
        return outputs[:, :NUM_ACTIONS], outputs[:, NUM_ACTIONS:]


def through_compact_view(
    network: Callable[[Array], Array], observations: Array, seats: int
) -> tuple[Array, Array]:
    """The logits for all 17 actions, and the columns that the network gives after its logits.

    The network gets the features as a NumPy array. It may answer with a torch tensor, and then
    these are tensors too, which carry its gradient.
    """
    shape = len(observations), NUM_ACTIONS
    features, _, actions = compact.encode(observations, np.zeros(shape, dtype=np.bool_), seats)
    outputs, count = network(features), actions.shape[1]
    if isinstance(outputs, np.ndarray):
        place_logits(outputs, actions, logits := np.full(shape, NO_LOGIT, dtype=np.float32))
    else:
        columns = outputs.new_tensor(actions, dtype=int)
        logits = outputs.new_full(shape, NO_LOGIT).scatter(1, columns, outputs[:, :count])
    return logits, outputs[:, count:]


def by_table_size(run: Callable[[int, Observations], Floats], observations: Observations) -> Floats:
    """What ``run(players, observations)`` gives for each table size's positions, in their order."""
    sizes = table_sizes(observations)
    present = np.flatnonzero(np.bincount(sizes)).tolist() or [2]
    if len(present) == 1:
        return run(present[0], observations)
    results = [run(players, observations[sizes == players]) for players in present]
    return np.concatenate(results)[sizes.argsort(kind="stable").argsort()]
