"""How often `diagnose` names a fault that was put into a training run, and how often it cries wolf.

    python benchmarks/diagnosis.py [--seed 1000] [--problems 30]

Every run trains a real network in a plain Optax loop that shares nothing with downslope. Its label is the
way it was set up; no run is dropped or relabelled for how its curve turned out.
"""

import argparse
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax
from sklearn import datasets
from sklearn.decomposition import PCA

from downslope import diagnose

STEPS, VALIDATE_EVERY = 2000, 10
INPUTS, WIDTH, OUTPUTS = 16, 32, 10
ROWS, HELD_OUT = 20_000, 500
TIME = np.arange(STEPS) / STEPS
SCHEDULES = {
    "constant": np.ones(STEPS),
    "warm-up and cosine": np.minimum(TIME / 0.1, 1) * (1 + np.cos(np.pi * TIME)) / 2,
    "cyclic": 0.1 + 1.4 * (1 - np.abs(TIME * 10 % 2 - 1)),
    "warm restarts": (1 + np.cos(np.pi * (TIME * 4 % 1))) / 2,
    "step decay": 0.1 ** np.floor(TIME * 3),
}
OPTIMIZERS = {"adam": optax.scale_by_adam(), "rmsprop": optax.scale_by_rms(), "momentum": optax.trace(0.9)}
TASKS = ("clusters", "friedman", "digits", "linear", "shells", "likelihood")
KINDS = ("diverged", "oscillating", "too_slow", "stalled", "overfitting", "stopped_too_soon")


@dataclass(frozen=True)
class Setup:
    x: np.ndarray  # the first HELD_OUT rows validate
    y: np.ndarray
    classes: int | None
    loss: str  # "entropy", "squares", or "gaussian", which goes negative
    optimizer: str
    batch: int
    seed: int
    rates: np.ndarray | None = None  # for every step
    rows: int = ROWS - HELD_OUT  # trained on
    relu: bool = True
    bias: float = 0.0  # of the hidden units at the start


def draw_problem(task, rng):
    seed, classes = int(rng.integers(2**31)), None
    if task == "clusters":
        classes = int(rng.choice([2, 3, 5]))
        x, y = datasets.make_classification(
            ROWS, INPUTS, n_informative=8, n_classes=classes, random_state=seed
        )
    elif task == "shells":
        classes = int(rng.choice([2, 4]))
        x, y = datasets.make_gaussian_quantiles(
            n_samples=ROWS, n_features=4, n_classes=classes, random_state=seed
        )
        x = np.hstack([x, rng.normal(size=(ROWS, INPUTS - 4))])
    elif task == "digits":  # noisy copies, with none of a validation image among the training rows
        images, labels = datasets.load_digits(return_X_y=True)
        order, classes = rng.permutation(len(labels)), 10
        picks = np.append(order[:HELD_OUT], rng.choice(order[HELD_OUT:], ROWS - HELD_OUT))
        x, y = PCA(INPUTS, random_state=0).fit_transform(images)[picks], labels[picks]
        x += rng.normal(0, 5, x.shape)
    elif task == "linear":
        x, y = datasets.make_regression(ROWS, INPUTS, noise=rng.uniform(10, 100), random_state=seed)
    else:
        x, y = datasets.make_friedman1(ROWS, INPUTS, noise=rng.uniform(0.3, 2), random_state=seed)
    loss = "entropy" if classes else "gaussian" if task == "likelihood" else "squares"
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), y if classes else (y - y.mean()) / y.std()
    optimizer, batch = str(rng.choice(["adam", "momentum"])), int(rng.choice([16, 64, 256]))
    return Setup(x.astype("f4"), y.astype("f4"), classes, loss, optimizer, batch, seed)


@partial(jax.jit, static_argnums=(0, 1))
def _train(loss_name, optimizer, params, x, y, batches, rates, classes, relu):
    def loss(params, rows):
        out = x[rows]
        for weights, bias in params[:-1]:
            out = out @ weights + bias
            out = jnp.where(relu, jax.nn.relu(out), jnp.tanh(out))
        out = out @ params[-1][0] + params[-1][1]
        if loss_name == "entropy":
            logits = jnp.where(jnp.arange(OUTPUTS) < classes, out, -1e9)
            return optax.softmax_cross_entropy_with_integer_labels(logits, y[rows].astype(int)).mean()
        if loss_name == "gaussian":
            sd = 0.05 + jax.nn.softplus(out[:, 1] + 1)
            return jnp.mean(((out[:, 0] - y[rows]) / sd) ** 2 / 2 + jnp.log(sd))
        return jnp.mean((out[:, 0] - y[rows]) ** 2)

    direction = OPTIMIZERS[optimizer]

    def step(state, orders):
        (params, moments), (rows, rate) = state, orders
        value, gradient = jax.value_and_grad(loss)(params, rows)
        update, moments = direction.update(gradient, moments)
        return (jax.tree.map(lambda old, change: old - rate * change, params, update), moments), value

    def stretch(state, orders):
        state, losses = jax.lax.scan(step, state, orders)
        return state, (losses, loss(state[0], jnp.arange(HELD_OUT)))

    orders = batches.reshape(-1, VALIDATE_EVERY, batches.shape[1]), rates.reshape(-1, VALIDATE_EVERY)
    return jax.lax.scan(stretch, (params, direction.init(params)), orders)[1]


def train(setup):
    """The loss of every batch, and the validation loss after every tenth."""
    rng = np.random.default_rng(setup.seed)
    shapes = [(INPUTS, WIDTH), (WIDTH, WIDTH), (WIDTH, OUTPUTS)]
    params = [  # PyTorch's default initialisation
        (rng.uniform(-1, 1, shape).astype("f4") * shape[0] ** -0.5, np.full(shape[1], bias, "f4"))
        for shape, bias in zip(shapes, (setup.bias, setup.bias, 0), strict=True)
    ]
    batches = HELD_OUT + rng.integers(setup.rows, size=(STEPS, setup.batch))
    arrays = params, setup.x, setup.y, batches, setup.rates.astype("f4"), setup.classes or 0, setup.relu
    losses, validation = _train(setup.loss, setup.optimizer, *arrays)
    return np.asarray(losses, float).ravel(), np.asarray(validation, float)


def tuned(problem):
    """At the constant rate with the lowest validation loss over the second half of a run."""
    top = 0.03 if problem.optimizer == "adam" else 0.1
    setups = [replace(problem, rates=np.full(STEPS, top / 3**power)) for power in range(5)]
    scores = [np.mean(train(setup)[1][STEPS // VALIDATE_EVERY // 2 :]) for setup in setups]
    return setups[np.nanargmin(scores)]


def experiments(good, rng):
    """Yield (label, how it was made, setup, steps kept)."""
    rates, adam = good.rates, good.optimizer == "adam"
    for name, factors in SCHEDULES.items():
        yield "healthy", name, replace(good, rates=rates * factors), STEPS

    sgd = replace(good, optimizer="momentum")
    yield "diverged", "rate far too high", replace(sgd, rates=np.full(STEPS, rng.uniform(20, 100))), STEPS
    jump = np.where(rng.uniform(0.3, 0.8) > TIME, rates, rng.uniform(300, 1000))
    yield "diverged", "rate jumps late", replace(good, rates=jump), STEPS

    # With steps of a set size, tanh units neither die nor overflow, so a high rate keeps the loss bouncing.
    # Adam recovers from these rates on the regressions, so RMSprop stands in for it there.
    optimizer = "adam" if good.classes else "rmsprop"
    high = replace(good, optimizer=optimizer, relu=False, rates=np.full(STEPS, rng.uniform(0.3, 1)))
    yield "oscillating", "rate of 0.3 to 1", high, STEPS

    slow = np.full(STEPS, 10 ** rng.uniform(-6, -5) * (1 if adam else 3))
    yield "too_slow", "rate near 1e-6 to 1e-5", replace(good, rates=slow), STEPS

    yield "stalled", "labels shuffled", replace(good, y=rng.permutation(good.y)), STEPS
    yield "stalled", "units dead", replace(good, bias=-10.0), STEPS

    rows = int(rng.choice([100, 200, 400]))
    y, wrong = good.y.copy(), HELD_OUT + np.flatnonzero(rng.random(rows) < 0.25)
    y[wrong] = rng.choice(good.y, len(wrong))
    memorising = replace(good, y=y, rows=rows, optimizer="adam", rates=np.full(STEPS, 0.003))
    yield "overfitting", "few rows, a quarter mislabelled", memorising, STEPS

    # Cut where the whole run's validation loss had made 40 to 70% of its fall.
    gentle = replace(good, rates=rates / 10)
    fall = (validation := train(gentle)[1])[0] - validation
    checks = np.argmax(fall >= rng.uniform(0.4, 0.7) * fall.max())
    yield "stopped_too_soon", "cut short", gentle, max(int(checks), 5) * VALIDATE_EVERY


def logged(setup, steps, rng, validated):
    """`diagnose`'s arguments, as one of the usual loggers would have written the run."""
    losses, validation = train(setup)
    losses, validation = losses[:steps], validation[: steps // VALIDATE_EVERY]
    style = str(
        rng.choice(["every step", "every tenth step", "epoch means"] if steps >= 200 else ["every step"])
    )
    kept = np.arange(0, steps, VALIDATE_EVERY if style == "every tenth step" else 1)
    if style == "epoch means":
        checks = max(len(validation) // int(rng.choice([20, 50, 100])), 1)
        length = checks * VALIDATE_EVERY
        kept, validation = np.arange(length - 1, steps, length), validation[checks - 1 :: checks]
        losses = losses[: len(kept) * length].reshape(-1, length).mean(axis=1)
    else:
        losses = losses[kept]
    scale = 1.0 if setup.classes or rng.random() < 0.5 else 10 ** rng.uniform(-6, 6)
    return style, {
        "train_losses": losses * scale,
        "validation_losses": validation * scale if validated or rng.random() < 0.6 else None,
        "rates": setup.rates[kept] if rng.random() < 0.5 else None,
        "classes": setup.classes if rng.random() < 0.5 else None,
    }


def labelled_runs(seed, problems):
    for number in range(problems):
        rng, task = np.random.default_rng([seed, number]), TASKS[number % len(TASKS)]
        good = tuned(draw_problem(task, rng))
        for label, how, setup, steps in experiments(good, rng):
            style, log = logged(setup, steps, rng, validated=label == "overfitting")
            yield label, f"{how}; {task}, {setup.optimizer}, batch {setup.batch}, {style}", log


def report(runs):
    total, named, flagged = Counter(), Counter(), Counter()
    for label, description, log in runs:
        kinds = [finding.kind for finding in diagnose(**log)]
        total[label] += 1
        named[label] += label in kinds
        flagged[label] += bool(kinds)
        if (label not in kinds) if label in KINDS else kinds:
            print(f"{label} ({description}): {', '.join(kinds) or 'silent'}")

    print("\n| Set up as | Runs | Named rightly | Any finding |\n|---|---|---|---|")
    for counter in (total, named, flagged):
        counter["all faults"] = sum(counter[kind] for kind in KINDS)
    for label in (*KINDS, "all faults", "healthy"):
        hits, alarms = (f"{each[label]} ({each[label] / total[label]:.1%})" for each in (named, flagged))
        print(f"| {label} | {total[label]} | {'' if label == 'healthy' else hits} | {alarms} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000, help="the checks were tuned on seeds below 1000")
    parser.add_argument("--problems", type=int, default=30, help="each gives 13 runs")
    arguments = parser.parse_args()
    report(labelled_runs(arguments.seed, arguments.problems))
