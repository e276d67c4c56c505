"""Graclus's two loops over a graph in CSR form. Each step uses the last, so both are serial."""

import numpy as np

from flixlab.models.compiled import kernel


@kernel()
def match(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    degrees: np.ndarray,
    order: np.ndarray,
    partners: np.ndarray,
    waiting: np.ndarray,
) -> None:
    """Pair each vertex x with the free neighbour y of greatest w / d_x + w / d_y.

    Films are far fewer than users, so many a user finds none free. Two such vertices pair up if
    their best neighbour is the same. `partners` and `waiting`, one longer, come filled with -1.
    """
    for vertex in order:
        if partners[vertex] >= 0:
            continue
        free, taken, best_free, best_taken = -1, -1, 0.0, 0.0
        for edge in range(starts[vertex], starts[vertex + 1]):
            other = neighbours[edge]
            if other == vertex:
                continue
            score = weights[edge] / degrees[vertex] + weights[edge] / degrees[other]
            if partners[other] < 0 and score > best_free:
                free, best_free = other, score
            if score > best_taken:
                taken, best_taken = other, score
        if free < 0:
            free = waiting[taken]
            waiting[taken] = vertex if free < 0 else -1
        partners[vertex] = vertex if free < 0 else free
        partners[partners[vertex]] = vertex


@kernel()
def move(
    starts: np.ndarray,
    neighbours: np.ndarray,
    weights: np.ndarray,
    degrees: np.ndarray,
    sizes: np.ndarray,
    labels: np.ndarray,
    inner: np.ndarray,
    volumes: np.ndarray,
    members: np.ndarray,
    limit: float,
    price: float,
    links: np.ndarray,
) -> None:
    """One pass of incremental weighted kernel k-means: each vertex joins the best linked cluster.

    A cluster is worth `inner` ÷ `volumes`, which is 1 less its term of the normalised cut, less
    `price` for each of its `members` over `limit`. All three follow the moves. `links` is
    zeroed scratch, one for each cluster.
    """
    for vertex in range(len(labels)):
        own, degree, size, loop = labels[vertex], degrees[vertex], sizes[vertex], 0.0
        if members[own] == size:
            continue
        first, count = starts[vertex], starts[vertex + 1] - starts[vertex]
        for edge in range(np.uint64(first), np.uint64(first + count)):
            other = np.uint32(neighbours[edge])
            if other == vertex:
                loop = weights[edge]
            else:
                links[np.uint32(labels[other])] += weights[edge]
        inner[own] -= 2 * links[own] + loop
        volumes[own] -= degree
        members[own] -= size
        best, greatest, added = own, -np.inf, 0.0
        # Its own cluster first, then the linked ones: by number or by edge, whichever are fewer.
        for slot in range(-1, min(count, len(links))):
            cluster = own
            if slot >= 0:
                cluster = slot if count >= len(links) else labels[neighbours[first + slot]]
                if links[cluster] == 0:
                    continue
            more, links[cluster] = 2 * links[cluster] + loop, 0
            gain = (inner[cluster] + more) / (volumes[cluster] + degree)
            gain -= inner[cluster] / volumes[cluster]
            gain -= price * min(max(members[cluster] + size - limit, 0), size)
            if gain > greatest:
                best, greatest, added = cluster, gain, more
        labels[vertex] = best
        inner[best] += added
        volumes[best] += degree
        members[best] += size
