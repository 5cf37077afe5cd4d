"""The decisions for one run, made between chunks: go on, keep as best, cut the rate, roll back, or stop."""

import math
from typing import NamedTuple

import numpy as np

from downslope.descent.chunk import State, Trace
from downslope.descent.divergence import Watch
from downslope.descent.problem import Layout, Outcome, Problem, Run
from downslope.descent.schedules import Plateau, rate_factors
from downslope.history import Event, History, StopReason

MOST_ROLLBACKS = 30
RECKLESS = 5  # times the safe rate
FIRST_CUT, REPEAT_CUT = 1 / 3, 1 / 10  # the second when a retry from the same place fails too


class Clock(NamedTuple):
    """Progress by the clock, which stays at zero without a time limit."""

    progress: float = 0.0
    per_step: float = 0.0


class Moment(NamedTuple):
    step: int
    state: State


class Best(NamedTuple):
    loss: float
    step: int
    weights: np.ndarray


class Supervisor:
    def __init__(self, problem: Problem, run: Run, layout: Layout, start: State) -> None:
        self.problem, self.run, self.layout, self.settings = problem, run, layout, run.settings
        self.rate = run.settings.learning_rate
        self.now = self.healthy = Moment(0, start)
        self.best = Best(run.validate(run.params, 0) if run.validate else math.inf, 0, start.weights)
        self.stale_checks = 0
        self.watch: Watch | None = None
        self.plateau = Plateau()
        self.records: list[np.ndarray] = []  # rows of: step, train, validation, rate, norm, weights...
        self.events: list[Event] = []
        self.retrying = self.hurried = False
        self.stop_reason: StopReason | None = None

    def plan(self, clock: Clock) -> tuple[np.ndarray, np.ndarray]:
        """The rate, and the averaging, for each step of the next chunk."""
        ahead = np.arange(self._steps_ahead() + 1)
        steps = self.now.step + ahead
        by_steps = steps / (self.settings.steps or math.inf)
        progress = np.maximum(by_steps, clock.progress + clock.per_step * ahead)
        self.hurried |= len(ahead) > 1 and bool(progress[-1] > by_steps[-1])
        rates = self.rate * rate_factors(self.settings, progress[:-1], progress[1:])
        rates[by_steps[:-1] >= 1] = 0  # a traced run's closing look at its last iterate
        # The average forgets quickly at first, or it would hold on to the random start.
        return rates, np.minimum(self.settings.average, steps[:-1] / (steps[:-1] + 10))

    def review(self, state: State, trace: Trace, rates: np.ndarray) -> State | None:
        """Take in a chunk. Returns the state to go back to, if the run must be rolled back."""
        losses = trace.losses[: trace.count].astype(float)
        if self.watch is None:
            start = losses[0] if self.run.start_loss is None else self.run.start_loss
            self.watch = Watch(start, noisy=not self.problem.traced)
        reckless = self.rate > RECKLESS * (self.settings.safe_rate or math.inf)
        if not (np.isfinite(losses).all() and np.isfinite(state.weights).all()):
            level = math.inf
        elif self.problem.traced:
            level = float(losses[-1])
        else:  # the median forgives the odd batch with an outlier in it
            level = float(losses.mean() if reckless else np.sort(losses)[len(losses) // 2])
        diverged = self.watch.diverged(level, reckless)
        if diverged and self._can_recover():
            return self._roll_back(level)

        if not (diverged or self.watch.relapsed):
            # A state is known to be healthy only once a chunk has run well from it.
            self.healthy, self.retrying = self.now, False
        self._record(trace, rates[: trace.count], state)
        if diverged:
            self.events.append(Event("diverged", self.now.step, level, self.rate, self.rate))
            self.stop_reason = "diverged"
        else:
            self._go_on_or_stop(trace)
        return None

    def stop(self, reason: StopReason) -> None:
        """End the run from outside, with a last look at the newest weights."""
        if self.stop_reason is None:
            self.stop_reason = reason
            if self.records and np.isnan(self.records[-1][-1, 2]):
                self._check()

    def outcome(self) -> Outcome:
        assert self.stop_reason is not None
        rows = np.concatenate(self.records) if self.records else np.zeros((0, 5))
        steps, train, validation, rate, norm = rows[:, :5].T.copy()
        best = self.best
        # Near a minimum losses tie while the gradient still tells the better point.
        if self.stop_reason == "converged" or (self.settings.keep_last and len(rows)):
            best = Best(float(train[-1]), int(steps[-1]), self.now.state.weights)
        history = History(
            steps=steps.astype(np.int64),
            train_loss=train,
            validation_loss=validation if self.run.validate else None,
            rate=rate,
            gradient_norm=norm,
            events=tuple(self.events),
            stop_reason=self.stop_reason,
            best_step=best.step,
            path=rows[:, 5:] if rows.shape[1] > 5 else None,
        )
        return Outcome(self.layout.unflatten(np.array(best.weights)), best.loss, history, self.hurried)

    def _steps_ahead(self) -> int:
        if self.stop_reason:
            return 0
        every = self.settings.check_every or self.problem.chunk
        return int(min(self.problem.chunk, every - self.now.step % every, self._steps_left()))

    def _steps_left(self) -> float:
        return (self.settings.steps or math.inf) + self.problem.traced - self.now.step

    def _record(self, trace: Trace, rates: np.ndarray, state: State) -> None:
        first, count = self.now.step, len(rates)
        self.now = Moment(first + count, state)
        curves = [trace.losses[:count], np.full(count, np.nan), rates, trace.norms[:count]]
        rows = np.column_stack([first + np.arange(count), *curves, trace.path[:count]])
        if not self.problem.traced:
            with np.errstate(invalid="ignore"):
                rows = rows.mean(axis=0, keepdims=True)
            rows[0, 0] = self.now.step
        elif self.run.validate is None and trace.lowest < self.best.loss:
            step = first + int(np.argmax(trace.losses == trace.lowest))
            self.best = Best(float(trace.lowest), step, trace.lowest_weights)
        self.records.append(rows)

    def _go_on_or_stop(self, trace: Trace) -> None:
        settings = self.settings
        if self.now.step % (settings.check_every or self.problem.chunk) == 0 or self._steps_left() == 0:
            loss = self._check()
            if settings.schedule == "plateau" and self.plateau.reached(loss):
                self.events.append(Event("rate_cut", self.now.step, loss, self.rate, self.rate * Plateau.CUT))
                self.rate *= Plateau.CUT
        if settings.tolerance is not None and trace.norms[trace.count - 1] <= settings.tolerance:
            self.stop_reason = "converged"
        elif self._steps_left() == 0:
            self.stop_reason = "steps"
        elif settings.patience is not None and self.stale_checks >= settings.patience:
            self.stop_reason = "patience"

    def _check(self) -> float:
        """Measure the loss that decides, and keep the weights if they are the best so far."""
        record, weights = self.records[-1][-1], self.now.state.average
        if self.run.validate:
            loss = record[2] = self.run.validate(self.layout.unflatten(weights), self.now.step)
        else:
            loss = float(record[1])
        if loss < self.best.loss:
            self.best = Best(loss, self.now.step, weights)
        self.stale_checks = 0 if loss <= self.best.loss else self.stale_checks + 1
        return loss

    def _can_recover(self) -> bool:
        assert self.watch is not None
        rollbacks = sum(event.kind == "rollback" for event in self.events)
        return self.settings.recover and math.isfinite(self.watch.start) and rollbacks < MOST_ROLLBACKS

    def _roll_back(self, level: float) -> State:
        assert self.watch is not None
        rate = min(
            self.rate * (REPEAT_CUT if self.retrying else FIRST_CUT), self.settings.safe_rate or math.inf
        )
        noticed = self.now.step + self._steps_ahead()
        self.events.append(Event("rollback", noticed, level, self.rate, rate))
        self.rate, self.now, self.retrying = rate, self.healthy, True
        self.watch.relapsed = self.stale_checks = 0
        self.plateau = Plateau()
        kept = self.now.step - self.problem.traced
        self.records = [rows for rows in self.records if rows[-1, 0] <= kept]
        return self.now.state
