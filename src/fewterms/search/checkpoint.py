"""A search's progress as plain arrays, for `warm_start` and for a file that outlives the process."""

import hashlib
import io
import zipfile
from os import PathLike
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from fewterms.atomic import replacing
from fewterms.kernels import jit
from fewterms.kernels.layout import HEAD, SLOT, Records
from fewterms.model import Loss
from fewterms.model.data import Data
from fewterms.search.archive import Candidate
from fewterms.search.consensus import Consensus
from fewterms.search.run import State


class Checkpoint(NamedTuple):
    fingerprint: str  # of the data and the settings
    loss: Loss = Loss()
    outliers: tuple[int, ...] = ()  # indices into the data
    state: State | None = None  # None before the search has begun

    def save(self, path: str | PathLike[str]) -> None:
        assert self.state is not None
        candidates = self.state.candidates
        arrays = {
            "fingerprint": np.array(self.fingerprint),
            "loss": np.array([self.loss.log, self.loss.penalty, self.loss.threshold or 0.0]),
            "outliers": np.array(self.outliers, np.int64),
            "progress": np.array([self.state.stage, self.state.effort]),
            "consensus": np.array(self.state.consensus or []),
            "heads": np.array([one.head for one in candidates], HEAD),
            "slots": np.concatenate([one.slots for one in candidates], dtype=SLOT),
        }
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)


def load(path: str | PathLike[str], expected: str) -> Checkpoint:
    """The checkpoint at a path, or an empty one if there is no file yet."""
    if not Path(path).exists():
        return Checkpoint(expected)
    with Path(path).open("rb") as file:
        try:
            found, heads, slots, loss, progress, consensus, outliers = _arrays(file)
        except Exception:  # a damaged archive raises errors of many classes, one for each field that it can lie in
            raise ValueError(f"{path} is not a fewterms checkpoint, or is damaged; name another file") from None
    if str(found) != expected:
        raise ValueError(
            f"the checkpoint {path} is from other data, another seed, other settings or another version; "
            "name another file"
        )
    parts = np.split(slots.astype(SLOT), heads["count"].cumsum()[:-1])
    candidates = [Candidate(np.inf, head, part) for head, part in zip(heads.astype(HEAD), parts, strict=True)]
    (log, penalty, threshold), (stage, effort) = loss.tolist(), progress.tolist()
    state = State(int(stage), effort, candidates, Consensus(*consensus) if len(consensus) else None)
    return Checkpoint(expected, Loss(bool(log), int(penalty), threshold or None), tuple(outliers.tolist()), state)


def _arrays(file: BinaryIO) -> list[Records]:
    """Each array is read whole before it is parsed, since only then does the archive compare its checksum."""
    names = "fingerprint", "heads", "slots", "loss", "progress", "consensus", "outliers"
    with zipfile.ZipFile(file) as archive:
        return [np.load(io.BytesIO(archive.read(f"{name}.npy"))) for name in names]


def fingerprint(data: Data, *settings: object) -> str:
    """A digest of all that a candidate's numbers depend on, this package's own source among it."""
    digest = hashlib.sha256(repr((data.inputs, data.target, settings, jit.digest(Path(__file__).parent))).encode())
    for values in (*data.columns.values(), data.y, data.weights, data.groups):
        if values is not None:
            digest.update(repr(values.tolist()).encode() if values.dtype == object else values.tobytes())
    return digest.hexdigest()
