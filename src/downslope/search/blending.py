"""The shares of a blend, and where its members should stop, from their held-out predictions."""

from collections.abc import Callable, Sequence

import numpy as np

Loss = Callable[[np.ndarray], np.ndarray]  # (options, rows, outputs) predictions -> (options,)


def greedy_shares(members: np.ndarray, loss: Loss, picks: int, pull: float = 0.0) -> np.ndarray:
    """Selection with replacement (Caruana et al., 2004), with a `pull` towards equal shares."""
    counts, total = np.zeros(len(members)), np.zeros_like(members[0])
    lowest, best = np.inf, np.eye(len(members))[0]
    for count in range(1, picks + 1):
        losses = loss((total + members) / count)
        losses += np.abs(losses) * pull * (counts @ counts + 2 * counts + 1) / count**2
        pick = int(np.argmin(losses))
        counts[pick] += 1
        total += members[pick]
        if losses[pick] < lowest:
            lowest, best = losses[pick], counts / count
    return best


def joint_checks(members: Sequence[np.ndarray], shares: Sequence[float], loss: Loss) -> list[int]:
    """Each member has (checks, rows, outputs), from its own best check on.

    Averaging removes some of what a network overfits, so a blend wants longer runs than one alone does.
    """
    checks = [0] * len(members)
    for place in [*range(len(members))] * 2:
        parts = [share * each[check] for share, each, check in zip(shares, members, checks, strict=True)]
        checks[place] = int(np.argmin(loss(sum(parts) - parts[place] + shares[place] * members[place])))
    return checks
