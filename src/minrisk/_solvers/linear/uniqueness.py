"""Whether a minimiser is the only one, read from the rows that hold it in place."""

from typing import NamedTuple

import numpy as np

from minrisk._types import Floats

_ROUNDING = 1e-10


class Minimiser(NamedTuple):
    point: Floats
    doubt: Floats  # Each coordinate is right to a few units of rounding of this size.
    unique: bool
    anchored: bool  # False where the rows were too few to make a vertex.


def free_directions(fixed: Floats) -> Floats:
    """Orthonormal columns that span the moves which change none of these rows' predictions."""
    if not len(fixed):
        return np.eye(fixed.shape[1])
    _, strengths, directions = np.linalg.svd(_unit(fixed), full_matrices=len(fixed) < fixed.shape[1])
    return directions[np.count_nonzero(strengths > _ROUNDING * strengths.max(initial=0)) :].T


def is_pinned(fixed: Floats, walls: Floats) -> bool:
    """Whether d = 0 is the only move with `fixed @ d == 0` and `walls @ d >= 0`."""
    free = free_directions(fixed)
    if not free.shape[1]:
        return True
    walls = _unit(walls) @ free
    walls = _unit(walls[np.linalg.norm(walls, axis=1) > _ROUNDING])
    if len(walls) <= free.shape[1] or free_directions(walls).shape[1]:
        return False
    if free.shape[1] == 1:
        return bool(walls.min() < 0 < walls.max())
    from scipy.optimize import nnls

    # Stiemke's lemma: the walls leave no way out just when some strictly positive mix of them cancels.
    mix, miss = nnls(walls.T, -walls.mean(axis=0), maxiter=100 * free.shape[1] + 10 * len(walls))
    return bool(miss <= _ROUNDING * (1 + mix.sum()))


def _unit(rows: Floats) -> Floats:
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    unit: Floats = rows / np.where(norms > 0, norms, 1)
    return unit
