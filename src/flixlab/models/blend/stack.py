"""The stack: a ridge regression of held-out errors on evidence, with weights that vary by pair."""

from typing import NamedTuple

import numpy as np

from flixlab.models.lanes import LANES

# The first rows of the evidence. Every weight is a linear function of them.
GATES = 4
GATE_SCALE = 0.3
# Standardised evidence is cut off here, so that no odd pair can get a wild correction.
LIMIT = 5
PENALTIES = np.geomspace(300, 3e8, 19)


class Stack(NamedTuple):
    """correction = Σ_g gate_g × (z @ weights[:, g]), after Sill et al.'s feature-weighted stack."""

    damping: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, facts: np.ndarray, sums: np.ndarray, errors: np.ndarray) -> "Stack":
        """`facts` comes from `Panel.facts`, and `sums` from `Neighbours.sums`."""
        damping = sums[LANES : 2 * LANES].mean(axis=1) + np.float32(1e-12)
        evidence = _evidence(facts, sums, damping)
        centre, spread = evidence.mean(axis=1, keepdims=True), evidence.std(axis=1, keepdims=True)
        # Evidence that never varied gets no say, whatever it holds later.
        spread[spread < 1e-5] = np.inf
        scores, gates = _standardise(evidence, centre, spread)
        design = (gates[:, None] * scores).reshape(-1, len(errors))
        return cls(damping, centre, spread, _ridge(design, errors).reshape(len(gates), -1))

    def correction(self, facts: np.ndarray, sums: np.ndarray) -> np.ndarray:
        scores, gates = _standardise(_evidence(facts, sums, self.damping), self.centre, self.spread)
        return np.einsum("gp,gp->p", gates, self.weights @ scores)


def _evidence(facts: np.ndarray, sums: np.ndarray, damping: np.ndarray) -> np.ndarray:
    """Features × pairs: the facts, then each kernel's shrunk mean residual and its support."""
    total, mass, day_total, day_mass = sums.reshape(4, LANES, -1)
    damping = damping[:, None]
    share, day_share = 1 / (mass + damping), 1 / (day_mass + damping)
    return np.vstack([facts, total * share, mass * share, day_total * day_share])


def _standardise(
    evidence: np.ndarray, centre: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The scores and the gates, each with a first row of ones."""
    scores = np.ones((len(evidence) + 1, evidence.shape[1]), np.float32)
    np.subtract(evidence, centre, out=scores[1:])
    scores[1:] /= spread
    scores.clip(-LIMIT, LIMIT, out=scores)
    return scores, np.vstack([scores[:1], GATE_SCALE * scores[1 : GATES + 1]])


def _ridge(design: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Ridge weights for features × rows, at the penalty that makes the errors most likely."""
    squares, axes = np.linalg.eigh((design @ design.T).astype(np.float64))
    squares, pulls = squares.clip(0), design @ errors @ axes
    left = errors @ errors - (pulls**2 / (squares + PENALTIES[:, None])).sum(axis=1)
    cost = len(errors) * np.log(left + 1e-12) + np.log1p(squares / PENALTIES[:, None]).sum(axis=1)
    return (axes @ (pulls / (squares + PENALTIES[cost.argmin()]))).astype(np.float32)
