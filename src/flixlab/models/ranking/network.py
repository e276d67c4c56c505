"""A one-layer network that learns to order short lists. scikit-learn has no loss over a list."""

import numpy as np

LISTS_PER_STEP = 32
LEARNING_RATE = 0.01
WEIGHT_DECAY = 0.01


def network_scores(layers: list[np.ndarray], features: np.ndarray) -> np.ndarray:
    """v · relu(W z + b), for each row z of `features`."""
    return _hidden(layers, features) @ layers[2]


def list_shares(scores: np.ndarray, listed: np.ndarray) -> np.ndarray:
    """The softmax over each row's listed places."""
    shares = np.exp(scores - scores.max(axis=1, keepdims=True)) * listed
    return shares / np.maximum(shares.sum(axis=1, keepdims=True), 1e-30)


def gradients(
    layers: list[np.ndarray], features: np.ndarray, listed: np.ndarray, targets: np.ndarray
) -> list[np.ndarray]:
    """Of the mean over lists of −Σ target · log(share). `features` is lists × places × inputs.

    A place weighs in the shares by its entry in `listed`: above 1 for one that is costly to list.
    """
    rows = features.reshape(-1, features.shape[2])
    hidden = _hidden(layers, rows)
    shares = list_shares((hidden @ layers[2]).reshape(listed.shape), listed)
    by_score = (shares * targets.sum(axis=1, keepdims=True) - targets).ravel() / len(features)
    # A unit is linear where it is active, so one product gives the slopes of all three layers.
    active = np.greater(hidden, 0, out=hidden)
    by_weight, by_bias = (rows.T * by_score) @ active, by_score @ active
    by_output = (by_weight * layers[0]).sum(axis=0) + by_bias * layers[1]
    return [by_weight * layers[2], by_bias * layers[2], by_output]


def train_network(
    features: np.ndarray, listed: np.ndarray, hits: np.ndarray, units: int, steps: int, seed: int
) -> list[np.ndarray]:
    """Adam, with a learning rate that falls to zero, on the lists that hold a hit."""
    rng = np.random.default_rng(seed)
    inputs = features.shape[2]
    start = [
        rng.normal(0, inputs**-0.5, (inputs, units)),
        np.zeros(units),
        rng.normal(0, 0.1, units),
    ]
    layers = [layer.astype(np.float32) for layer in start]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    # A list counts as the root of its hits, so that the busiest users don't decide alone.
    targets = (hits / np.sqrt(np.maximum(hits.sum(axis=1, keepdims=True), 1))).astype(np.float32)
    useful = np.flatnonzero(hits.any(axis=1))
    for step in range(steps):
        batch = rng.choice(useful, LISTS_PER_STEP)
        slopes = gradients(layers, features[batch], listed[batch], targets[batch])
        for layer, slope, mean, square in zip(layers, slopes, means, squares, strict=True):
            slope += WEIGHT_DECAY * layer
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            layer -= LEARNING_RATE * (1 - step / steps) * mean / (np.sqrt(square) + 1e-8)
            # An unused unit decays towards subnormal numbers, which are slow.
            layer[np.abs(layer) < 1e-8] = 1e-8
    return layers


def _hidden(layers: list[np.ndarray], features: np.ndarray) -> np.ndarray:
    hidden = features @ layers[0]
    hidden += layers[1]
    return hidden.clip(0, np.inf, out=hidden)  # Three times as fast as np.maximum.
