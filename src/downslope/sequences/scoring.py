"""The loss on stretches of symbols."""

import jax
import numpy as np

from downslope.descent.programs import compiled
from downslope.sequences.ends import ends_for
from downslope.sequences.network import Ends, Weights, blank_state, window_losses
from downslope.sequences.record import FittedSequence
from downslope.sequences.streams import Stretches, covering

WINDOW = 32


def mean_loss(ends: Ends, weights: Weights, symbols: np.ndarray, stretches: Stretches) -> float:
    """Each stretch is approached through the window before it, which sets the state and is not scored."""
    lengths = stretches.ends - stretches.starts
    state, total = blank_state(weights, len(lengths)), 0.0
    weights = jax.device_put(weights)
    for done in range(-WINDOW, lengths.max(), WINDOW):
        offsets = done + np.arange(-ends.context, WINDOW)[:, None]
        arguments = weights, state, symbols.take(stretches.starts + offsets, mode="clip").astype(np.int32)
        losses, state = compiled(window_losses, (ends,), *arguments, store=True)(*arguments)
        if done >= 0:
            total += np.asarray(losses).sum(where=offsets[ends.context :] < lengths, dtype=float)
    return float(total / lengths.sum())


def loss_on(record: FittedSequence, symbols: np.ndarray) -> float:
    """Nats per symbol over every one of `symbols`."""
    joined = np.concatenate([record.lead_in, symbols])
    stretches = covering(len(record.lead_in), len(joined))
    return mean_loss(ends_for(record.alphabet), record.weights, joined, stretches)
