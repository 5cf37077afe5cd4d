"""Finished jobs on disk, so that a search that was killed can go on where it was."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from downslope import storage
from downslope.errors import InputError
from downslope.files import PathLike, check_outputs
from downslope.provenance import versions
from downslope.search.trials import Job, Trial

KIND = "checkpoint"


class Checkpoints:
    """A file is named after its pack and all that it `depends_on`, so nothing stale ever matches."""

    def __init__(self, folder: PathLike, trial_type: type[Trial], depends_on: Iterable[object]) -> None:
        self.folder, self.trial_type = Path(folder), trial_type
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot keep checkpoints in {folder}: {error.strerror}.") from error
        check_outputs([self.folder / "trial"])
        self.digest = hashlib.sha256(repr(versions()).encode())
        for array in map(np.ascontiguousarray, depends_on):
            self.digest.update(repr(array.shape).encode())
            self.digest.update(array.data)

    def load(self, pack: Sequence[Job]) -> list[Trial] | None:
        with suppress(InputError):  # absent or damaged: the pack runs again
            return [storage.load(self._path(pack, job), KIND, self.trial_type) for job in pack]
        return None

    def save(self, pack: Sequence[Job], trials: Sequence[Trial]) -> None:
        for job, trial in zip(pack, trials, strict=True):
            if not trial.cut_short:
                storage.save(self._path(pack, job), KIND, trial)

    def _path(self, pack: Sequence[Job], job: Job) -> Path:
        digest = self.digest.copy()
        digest.update(repr((*pack, job)).encode())
        return self.folder / f"{digest.hexdigest()[:32]}.trial"
