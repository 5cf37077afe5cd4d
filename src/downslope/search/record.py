"""What a search leaves behind: the score, and how each candidate fared."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from downslope.history import History
from downslope.search.trials import Candidate

AnyCandidate = TypeVar("AnyCandidate", bound=Candidate)


@dataclass(frozen=True)
class CandidateScore(Generic[AnyCandidate]):
    candidate: AnyCandidate
    position: int  # in the order that the candidates were listed
    fold_scores: np.ndarray  # at the stopping point that the other folds chose; NaN for a fold not run
    share: float  # of the final prediction
    size: int  # weights in one model
    seconds: float  # of training, over all its models

    @property
    def folds(self) -> int:
        return int(np.isfinite(self.fold_scores).sum())

    @property
    def score(self) -> float:
        return float(np.nanmean(self.fold_scores))

    @property
    def standard_error(self) -> float:
        return standard_error(self.fold_scores)


@dataclass(frozen=True)
class CrossValidation(Generic[AnyCandidate]):
    scheme: str  # how the rows were split, in words
    score: float
    fold_scores: np.ndarray
    fold_map: np.ndarray  # see Splits.map
    candidates: tuple[CandidateScore[AnyCandidate], ...]  # finalists by score, then those that lost the race
    raced: bool
    histories: tuple[History, ...]  # of the best candidate, in fold order

    @property
    def best(self) -> CandidateScore[AnyCandidate]:
        return self.candidates[0]

    @property
    def standard_error(self) -> float:
        return standard_error(self.fold_scores)

    @property
    def failed(self) -> bool:
        """Whether a run of the best candidate diverged and was not recovered."""
        return any(history.stop_reason == "diverged" for history in self.histories)


def standard_error(fold_scores: np.ndarray) -> float:
    """Of the mean over folds; NaN for a single fold."""
    scores = fold_scores[np.isfinite(fold_scores)]
    return float(np.std(scores, ddof=1) / np.sqrt(len(scores))) if len(scores) > 1 else float("nan")
