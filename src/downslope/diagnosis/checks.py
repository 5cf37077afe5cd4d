"""One check per kind of fault. Each compares a change with the run's own progress and its own noise."""

import math

import numpy as np

from downslope.diagnosis.curves import Curves
from downslope.diagnosis.shape import Shape
from downslope.findings import Finding

LOWER_RATE = "Divide the learning rate by 3 to 10."


def diverged(curves: Curves, train: Shape) -> Finding | None:
    lowest = float(train.levels.min())
    exploded = train.end > train.start + max(abs(train.start) / 2, train.gain, 4 * train.noise(0, 0.1))
    if not exploded:
        return None
    step = train.steps[np.argmin(train.losses)]
    message = f"The loss grew from {lowest:.4g} after {curves.at(step)} to {train.end:.4g} at the end."
    return Finding("diverged", message, LOWER_RATE, int(step))


def no_progress(curves: Curves, train: Shape) -> Finding | None:
    whole, error = train.fall(0, 1)
    if train.start - train.end > 0.1 * abs(train.start):
        return None
    step = int(train.steps[-1])
    moved = f"The loss went only from {train.start:.4g} to {train.end:.4g} by {curves.at(step)}"
    tiny_rate = curves.rate is not None and curves.rate.max() < 1e-4
    if tiny_rate or (whole > 3 * error and train.fall(0.25, 0.75)[0] > 0.3 * whole):
        return Finding("too_slow", f"{moved}.", "Multiply the learning rate by 10 or more.", step)
    if train.start - train.end > 4 * train.noise(0, 1):
        return None
    return Finding("stalled", f"{moved}.", "Check that the labels match the inputs.", step)


def overfitting(curves: Curves, validation: Shape) -> Finding | None:
    lowest = int(np.argmin(validation.losses))
    best, step = validation.losses[lowest], validation.steps[lowest]
    if validation.end - best <= max(0.1 * validation.gain, 5 * validation.noise(0, 1)):
        return None
    message = f"Validation loss rose from {best:.4g} at {curves.at(step)} to {validation.end:.4g}."
    return Finding("overfitting", message, f"Stop at {curves.at(step)}.", int(step))


def stopped_too_soon(curves: Curves, shape: Shape) -> Finding | None:
    fall, error = shape.fall(0.75, 1)
    if fall <= max(0.1 * shape.gain, 3 * error) or math.isclose(shape.gain, 0):
        return None
    step = int(shape.steps[-1])
    message = f"The loss was still falling at {curves.at(step)}: by {fall:.3g} in the last quarter."
    return Finding("stopped_too_soon", message, "Train for longer.", step)
