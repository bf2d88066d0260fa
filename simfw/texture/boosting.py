"""Least-squares boosted regression trees, as plain arrays.

Selecting features inside a cross-validation takes thousands of fits to a few dozen patches, where scikit-learn's
overhead per tree would be nearly all of the time.
"""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from simfw.compute.jit import kernel
from simfw.parameters import Floats, Integers, Parameters


class Boosting(Parameters):
    trees: Annotated[int, Field(ge=1, le=2000)] = 50
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 0.1
    depth: Annotated[int, Field(ge=1, le=8)] = 2
    smallest_leaf: Annotated[int, Field(ge=1)] = 3


class Trees(NamedTuple):
    """Complete binary trees. The root is node 1; from node k, a value goes to 2k, or above the threshold to 2k + 1."""

    columns: Integers  # (tree, node)
    thresholds: Floats  # (tree, node); infinite where a node does not split
    leaves: Floats  # (tree, leaf); a prediction is the sum over the trees

    def predict(self, values: Floats) -> Floats:
        """For each row of (sample, column)."""
        return _predict(np.ascontiguousarray(values, float), *self)


def boost(values: Floats, targets: Floats, settings: Boosting) -> Trees:
    """Start from the mean, and fit each tree to what is left (Friedman 2001). ``values`` is (sample, column)."""
    by_column, shape = np.ascontiguousarray(values.T, float), (settings.trees, 2**settings.depth)
    trees = Trees(np.zeros(shape, np.int64), np.full(shape, np.inf), np.zeros(shape))
    order, level = by_column.argsort(axis=1, kind="stable"), targets.mean()
    _grow(by_column, order, targets - level, settings.learning_rate, settings.smallest_leaf, *trees)
    trees.leaves[0] += level
    return trees


@kernel
def _grow(
    values: Floats,
    order: Integers,
    residuals: Floats,
    learning_rate: float,
    smallest_leaf: int,
    columns: Integers,
    thresholds: Floats,
    leaves: Floats,
) -> None:
    samples, width = len(residuals), leaves.shape[1]
    node, totals = np.empty(samples, np.int64), np.empty((2, 2 * width))
    for tree in range(len(leaves)):
        node[:], totals[:], first = 1, 0.0, 1
        while True:
            for k in range(samples):
                totals[0, node[k]] += 1
                totals[1, node[k]] += residuals[k]
            if first == width:
                break
            _split_level(values, order, residuals, node, totals, smallest_leaf, columns[tree], thresholds[tree])
            for k in range(samples):
                node[k] = 2 * node[k] + (values[columns[tree, node[k]], k] > thresholds[tree, node[k]])
            first *= 2
        for k in range(samples):
            leaves[tree, node[k] - width] = learning_rate * totals[1, node[k]] / totals[0, node[k]]
            residuals[k] -= leaves[tree, node[k] - width]


@kernel
def _split_level(
    values: Floats,
    order: Integers,
    residuals: Floats,
    node: Integers,
    totals: Floats,
    smallest_leaf: int,
    columns: Integers,
    thresholds: Floats,
) -> None:
    """Give each node the split that removes most squared error: (n s_left − n_left s)² / (n n_left n_right)."""
    state = np.zeros((4, len(columns)))
    best, count, total, previous = state[0], state[1], state[2], state[3]
    for column in range(len(values)):
        count[:], total[:] = 0.0, 0.0
        for k in order[column]:
            at, value = node[k], values[column, k]
            left, right = count[at], totals[0, at] - count[at]
            if min(left, right) >= smallest_leaf and value > previous[at]:
                gain = (totals[0, at] * total[at] - left * totals[1, at]) ** 2 / (left * right)
                if gain > best[at] * (1 + 1e-9):  # so that rounding never decides between equal splits
                    best[at], columns[at], thresholds[at] = gain, column, (previous[at] + value) / 2
            count[at] += 1
            total[at] += residuals[k]
            previous[at] = value


@kernel
def _predict(values: Floats, columns: Integers, thresholds: Floats, leaves: Floats) -> Floats:
    predictions, width = np.zeros(len(values)), leaves.shape[1]
    for k in range(len(values)):
        for tree in range(len(leaves)):
            node = 1
            while node < width:
                node = 2 * node + (values[k, columns[tree, node]] > thresholds[tree, node])
            predictions[k] += leaves[tree, node - width]
    return predictions
