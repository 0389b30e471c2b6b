"""Algorithm 1 of Kucur and Sznitman (2017), written as it is printed: the oracle for `train_sors`."""

import numpy as np


def plain_sors(sensitivity_db: np.ndarray, count: int) -> tuple[list[int], list[np.ndarray]]:
    """The first `count` locations for N fields x M locations, and the matrix D after each."""
    fields = sensitivity_db.T
    order, matrices = [], []
    for _ in range(count):
        tried = {}
        for location in range(len(fields)):
            if location not in order:
                measured = fields[[*order, location]]
                matrix = fields @ measured.T @ np.linalg.inv(measured @ measured.T)
                tried[location] = np.sum((fields - matrix @ measured) ** 2), matrix
        order.append(min(tried, key=lambda location: tried[location][0]))
        matrices.append(tried[order[-1]][1])
    return order, matrices
