"""Which symbols are held out, and the batches that training reads from the rest."""

from typing import Any, NamedTuple

import numpy as np

from downslope.sequences.record import Shape

MOST_HELD_OUT = 2**15
MOST_STRETCHES = 64
SHORTEST_STRETCH = 128
RESTART_EVERY = 64  # windows, on average; so the blank state that scoring starts from is a familiar one


class Stretches(NamedTuple):
    starts: np.ndarray
    ends: np.ndarray

    def positions(self) -> np.ndarray:
        return np.concatenate([np.arange(start, end) for start, end in zip(*self, strict=True)])


class Batch(NamedTuple):
    symbols: Any  # (context + window, rows)
    carried: Any  # (rows, 1): 0 where a row's state starts afresh
    dropout: Any  # (rows, hidden): factors for the states on their way out, the same all through the window


def held_out(length: int) -> Stretches:
    """Evenly spread stretches. They depend on the length alone, so a resumed run holds out the same ones."""
    total = min(length // 10, MOST_HELD_OUT)
    ends = _cuts(length, total // SHORTEST_STRETCH)[1:]
    return Stretches(ends - total // len(ends), ends)


def covering(start: int, end: int) -> Stretches:
    """Stretches that hold each position once, to be scored side by side."""
    cuts = start + _cuts(end - start, (end - start) // 1024)
    return Stretches(cuts[:-1], cuts[1:])


def without(symbols: np.ndarray, stretches: Stretches) -> np.ndarray:
    gaps = zip([0, *stretches.ends], [*stretches.starts, len(symbols)], strict=True)
    return np.concatenate([symbols[start:end] for start, end in gaps])


class Reader:
    """Rows that go round the symbols as a ring, each window starting where the row's last one ended."""

    def __init__(self, symbols: np.ndarray, shape: Shape, context: int, random: np.random.Generator) -> None:
        self.symbols, self.shape, self.random = symbols, shape, random
        self.offsets = np.arange(-context, shape.window)[:, None]
        self.places = random.integers(len(symbols)) + np.arange(shape.batch) * len(symbols) // shape.batch

    def draw(self, count: int) -> Batch:
        window, rows, dropout = self.shape.window, self.shape.batch, self.shape.dropout
        positions = self.places + window * np.arange(count)[:, None, None] + self.offsets
        self.places = self.places + window * count
        return Batch(
            self.symbols[positions % len(self.symbols)].astype(np.int32),
            self._kept((count, rows, 1), 1 / RESTART_EVERY),
            self._kept((count, rows, self.shape.hidden), dropout) / np.float32(1 - dropout),
        )

    def _kept(self, shape: tuple[int, ...], dropped: float) -> np.ndarray:
        return (self.random.random(shape, np.float32) >= dropped).astype(np.float32)


def _cuts(length: int, wanted: int) -> np.ndarray:
    """Boundaries of equal parts. Their number is a power of two, so that few shapes are compiled."""
    parts = 2 ** (min(max(wanted, 1), MOST_STRETCHES).bit_length() - 1)
    return np.arange(parts + 1) * length // parts
