"""``policy.npz``: a network's weights with JSON metadata, and never a pickle."""

import io
import math
import zipfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from fourkind_env.layout import ENV_ID, LAYOUT_VERSION
from fourkind_env.model.game import checked_players
from fourkind_env.support.documents import read_document, serialize_document
from fourkind_env.support.errors import InputError, whole_number
from fourkind_env.support.files import read_limited
from fourkind_env.support.text import quoted

from .architecture import COMPACT, KINDS, MAX_DEPTH, MAX_WIDTH, Architecture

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
