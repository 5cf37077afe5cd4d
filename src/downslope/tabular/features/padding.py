"""Rounding shapes up, so that folds and similar tables share compiled programs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from downslope.tabular.features.encoder import Encoded, FeatureScaling
from downslope.tabular.features.encoding import Basis


def bucket(size: int, least: int) -> int:
    """Round up to a multiple of `least`, and otherwise by at most a quarter."""
    step = max(least, 2 ** (size.bit_length() - 3))
    return max(-(-size // step) * step, least)


def of_one_shape(folds: Sequence[Encoded], step: int) -> list[Encoded]:
    """Give all folds the same numbers of pairs, components and features, by adding idle ones."""
    width = bucket(max(len(fold.scaling.gain) for fold in folds), step)
    pairs = max(len(fold.encoding.pairs) for fold in folds)
    components = max(len(fold.encoding.whitening) for fold in folds)

    def pad(array: np.ndarray, length: int = width) -> np.ndarray:
        return np.concatenate([array, np.zeros((length - len(array), *array.shape[1:]), array.dtype)])

    padded = []
    for old, (mean, gain, variance), extra in folds:
        columns = len(old.centre) + pairs - len(old.pairs)
        is_component = old.basis.source >= len(old.centre)
        source = old.basis.source + is_component * np.int32(pairs - len(old.pairs))
        encoding = replace(
            old,
            pairs=pad(old.pairs, pairs),
            centre=pad(old.centre, columns),
            inverse_scale=pad(old.inverse_scale, columns),
            softness=pad(old.softness, columns),
            logged=pad(old.logged, columns),
            whitening=pad(pad(old.whitening.T, columns).T, components),
            basis=Basis(*map(pad, old.basis._replace(source=source))),
        )
        padded.append(Encoded(encoding, FeatureScaling(pad(mean), pad(gain), variance), extra))
    return padded
