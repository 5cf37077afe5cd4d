"""Choosing the network's ends for an alphabet."""

import numpy as np

from downslope.sequences import letters, waveform
from downslope.sequences.alphabets import Alphabet, Sound
from downslope.sequences.network import Ends, Weights
from downslope.sequences.plan import Plan


def ends_for(alphabet: Alphabet) -> Ends:
    if isinstance(alphabet, Sound) and alphabet.is_waveform:
        return waveform.Waveform(alphabet)
    return letters.Letters()


def starting_weights(
    alphabet: Alphabet, symbols: np.ndarray, plan: Plan, earlier: Weights | None, random: np.random.Generator
) -> Weights:
    ends, hidden = ends_for(alphabet), plan.shape.hidden
    if isinstance(ends, waveform.Waveform):
        return earlier or waveform.initial_weights(random, symbols, ends.sound, hidden)
    if earlier:
        return letters.grown(random, earlier, alphabet.size)
    return letters.initial_weights(random, symbols, alphabet.size, hidden, plan.runs)


def decays(weights: Weights) -> dict[str, float]:
    return {name: float(not name.endswith("_bias") and name not in waveform.FIXED) for name in weights}
