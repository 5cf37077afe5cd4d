"""Finished jobs on disk, so that a search that was killed can go on where it was."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from downslope import storage
from downslope.errors import InputError
from downslope.files import PathLike, check_outputs
from downslope.provenance import versions
from downslope.tabular.candidates import Candidate
from downslope.tabular.study import Job, Study, Trial

KIND = "checkpoint"


class Checkpoints:
    """A file is named after all that its result depends on, so other data or settings never match it."""

    def __init__(self, folder: PathLike, study: Study) -> None:
        self.folder = Path(folder)
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot keep checkpoints in {folder}: {error.strerror}.") from error
        check_outputs([self.folder / "trial"])
        switches = [value for value in vars(study).values() if isinstance(value, int | Candidate)]
        self.digest = hashlib.sha256(repr((switches, versions())).encode())
        sides = [side for fold in study.folds for side in (fold.train, fold.held_out)]
        for array in (*vars(study.rows).values(), study.levels, study.units, *sides):
            self.digest.update(repr(array.shape).encode())
            self.digest.update(np.ascontiguousarray(array).data)

    def load(self, pack: Sequence[Job]) -> list[Trial] | None:
        with suppress(InputError):  # absent or damaged: the pack runs again
            return [storage.load(self._path(pack, job), KIND, Trial) for job in pack]
        return None

    def save(self, pack: Sequence[Job], trials: Sequence[Trial]) -> None:
        for job, trial in zip(pack, trials, strict=True):
            if not trial.cut_short:
                storage.save(self._path(pack, job), KIND, trial)

    def _path(self, pack: Sequence[Job], job: Job) -> Path:
        digest = self.digest.copy()
        digest.update(repr((*pack, job)).encode())
        return self.folder / f"{digest.hexdigest()[:32]}.trial"
