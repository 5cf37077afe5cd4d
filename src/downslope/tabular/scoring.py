"""From a finished search to the score, the baselines and the table of candidates."""

import numpy as np

from downslope.tabular.candidates import Candidate
from downslope.tabular.dataset import Dataset
from downslope.tabular.record import Tried, Validation
from downslope.tabular.search import Found
from downslope.tabular.selection import SHARPNESSES
from downslope.tabular.study import Study
from downslope.tabular.target import class_shares, row_losses, sharpened

MAP_STRETCHES = 60
MAP_FOLDS = 30


def baseline_predictions(found: Found) -> dict[str, np.ndarray]:
    """For each held-out entry, in the study's units."""
    jury, study = found.jury, found.jury.study
    constant = np.zeros_like(found.blended)
    for fold, span in jury.spans.items():
        train = study.folds[fold].train
        actual, weights = study.rows.actual[train], study.rows.weights[train]
        if study.classes:
            constant[span] = class_shares(actual, weights, study.classes)
        else:
            constant[span] = study.in_study_units(np.average(actual, axis=0, weights=weights))
    if study.classes:  # the model gets a temperature, so its rival must too
        variants = (sharpened(constant, sharpness) for sharpness in SHARPNESSES[[0, -1]])
        constant = min(variants, key=lambda each: row_losses(each, jury.actual) @ jury.weights)
    return {"constant": constant, "linear": found.alone[study.baseline]}


def validation_of(
    dataset: Dataset, found: Found, baselines: dict[str, np.ndarray], scheme: str
) -> Validation:
    jury, study = found.jury, found.jury.study
    actual = dataset.rows.actual[jury.rows]

    def score(predicted: np.ndarray) -> float:
        return dataset.target.score(study.in_target_units(predicted), actual, jury.weights)

    drawn = [study.folds[fold] for fold in list(jury.spans)[:MAP_FOLDS]]
    order = np.arange(len(dataset)) if dataset.times is None else np.argsort(dataset.times, kind="stable")
    stretch = np.argsort(order) * min(MAP_STRETCHES, len(dataset)) // len(dataset)
    sizes = np.bincount(stretch)
    return Validation(
        scheme=scheme,
        score=score(found.blended),
        fold_scores=_fold_scores(dataset, found, found.blended),
        baselines={name: score(predicted) for name, predicted in baselines.items()},
        rows=dataset.rows.positions[jury.rows],
        folds=jury.folds.astype(np.int32),
        actual=actual,
        predicted=study.in_target_units(found.blended),
        weights=jury.weights,
        held_out_map=np.array(
            [np.bincount(stretch[f.held_out], minlength=len(sizes)) / sizes for f in drawn]
        ),
        trained_map=np.array([np.bincount(stretch[f.train], minlength=len(sizes)) / sizes for f in drawn]),
    )


def tried_of(dataset: Dataset, found: Found, candidates: tuple[Candidate, ...]) -> tuple[Tried, ...]:
    """Finalists by score, then those that lost the race."""
    study = found.jury.study
    tried = []
    for position, candidate in enumerate(candidates):
        if candidate in found.alone:
            trials = [trial for fold in found.jury.spans for trial in found.trials[candidate].get(fold, ())]
            each = Tried(
                candidate=candidate,
                position=position,
                fold_scores=_fold_scores(dataset, found, found.alone[candidate]),
                share=found.choice.shares.get(candidate, 0.0),
                weights=_weights(study, candidate),
                seconds=sum(trial.seconds for trial in trials),
                histories=tuple(trial.history for trial in trials if trial.history),
            )
            tried += [each] if each.folds else []
    return tuple(sorted(tried, key=lambda each: (each.candidate not in found.finalists, each.score)))


def _fold_scores(dataset: Dataset, found: Found, predicted: np.ndarray) -> np.ndarray:
    jury = found.jury
    predicted, actual = jury.study.in_target_units(predicted), dataset.rows.actual[jury.rows]
    return np.array(
        [dataset.target.score(predicted[s], actual[s], jury.weights[s]) for s in jury.spans.values()]
    )


def _weights(study: Study, candidate: Candidate) -> int:
    encoding, emphasis = study.encodings[candidate.scheme][0]
    sizes = np.array([np.count_nonzero(emphasis.gain), *candidate.hidden, encoding.target_scale.size])
    return int((sizes[:-1] + 1) @ sizes[1:])
