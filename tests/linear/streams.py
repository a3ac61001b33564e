"""A source that, like a file or a cluster, can only be sampled and passed over; and awkward data for it."""

import functools
import pickle

import numpy as np

import minrisk as mr
from minrisk._data.design import Coding
from minrisk._data.memory import MemorySource
from minrisk._data.predictors import split
from minrisk._data.rows import Rows
from minrisk._data.screen import Screen
from minrisk._models.linear import fit_rows


class Stream:
    streams = True

    def __init__(self, X, y, weights=None, blocks=7):
        self.held, self.size = MemorySource(y, weights, X), len(y)
        self.ends = np.append(0, np.linspace(0, 1, blocks + 1) ** 1.5 * len(y)).astype(int)
        self.passes = self.largest_message = 0

    def sample(self, size, seed):
        self.passes += 1
        return self.held.sample(size, seed)

    def reduce(self, step, merge):
        self.passes += 1
        step, merge = pickle.loads(pickle.dumps((step, merge)))
        parts = (step(self.held.block(slice(*ends))) for ends in zip(self.ends, self.ends[1:], strict=False))
        summary = functools.reduce(merge, parts)
        self.largest_message = max(self.largest_message, len(pickle.dumps(summary)))
        return summary

    @property
    def rows(self):
        return Rows(self, Screen())

    def fit(self, loss):
        coding = Coding.of(split(self.held.X), {}, intercept=True)
        return fit_rows(self.rows, coding, [mr.losses.as_loss(loss)])[0]


def awkward_data(kind, size, rng):
    """X, y and weights that defeat a sample, a smooth guess or a fixed band."""
    X = rng.normal(size=(size, 4))
    line, noise, weights = X @ [1, -2, 0.5, 3], rng.standard_t(3, size), None
    y = line + noise
    match kind:
        case "perfect":
            y = line
        case "mostly zero":
            y = np.where(rng.random(size) < 0.75 + 0.15 * np.tanh(X[:, 0]), 0, np.abs(y))
        case "one group tied":
            X[:, 0], X[:, 1:] = X[:, 0] > 0, X[:, 1:] * (X[:, :1] > 0)
            y *= X[:, 0]
        case "few patterns":
            X = (X > 0.5).astype(float)
            y = X.sum(axis=1) + rng.integers(0, 5, size)
        case "whole numbers":
            X = np.round(3 * X)
            y = X @ [1, -2, 0, 3] + np.round(noise)
        case "rare categories":
            X = np.column_stack([X, rng.permutation(size)[:, None] // [1, 2, 5, 30, 200] == [0, 1, 1, 1, 1]])
            y += X[:, 4:] @ [50, -20, 9, 3, -3]
        case "uneven noise":
            y = line + noise * np.exp(1.5 * X[:, 0])
        case "outliers":
            y[:: size // 7] = 1e14
        case "remote rows":
            X = rng.standard_cauchy(X.shape)
            y = X.sum(axis=1) + noise
        case "heavy weights":
            weights = np.exp(4 * rng.normal(size=size))
        case "sorted":
            X, y = X[np.argsort(y)], np.sort(y)
        case "curved":
            y = np.exp(X[:, 0]) + 0.01 * noise
        case "two humps":
            y = line + 0.1 * noise + 50 * (np.arange(size) % 2)
    return X, y, weights


KINDS = [
    "plain", "perfect", "mostly zero", "one group tied", "few patterns", "whole numbers", "rare categories",
    "uneven noise", "outliers", "remote rows", "heavy weights", "sorted", "curved", "two humps",
]  # fmt: skip
