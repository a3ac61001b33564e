"""Compare a fit made in passes with the same fit made in memory."""

import numpy as np
import pandas as pd
import pytest

import minrisk as mr


def assert_alike(ours, expected):
    if isinstance(expected, list):
        for pair in zip(ours, expected, strict=True):
            assert_alike(*pair)
        return
    assert (ours.n, ours.n_missing, ours.guarantee) == (expected.n, expected.n_missing, expected.guarantee)
    assert ours.risk == pytest.approx(expected.risk, rel=1e-10)
    if isinstance(expected, mr.LinearFit):
        assert (ours.names, ours.baselines) == (expected.names, expected.baselines)
        np.testing.assert_allclose([ours.intercept, *ours.coef], [expected.intercept, *expected.coef], 1e-7)
    elif isinstance(expected, mr.GroupFit):
        assert list(ours) == list(expected)
        pd.testing.assert_frame_equal(ours.to_frame(), expected.to_frame(), rtol=1e-10)
    elif isinstance(expected.value, float):
        np.testing.assert_allclose(ours.minimizers, expected.minimizers, rtol=1e-12)
    else:
        assert ours.minimizers == expected.minimizers


def assert_same_json(ours, expected):
    flat = [pd.json_normalize(next(iter(result.values()))).map(_rounded) for result in (ours, expected)]
    pd.testing.assert_frame_equal(*flat, rtol=1e-7)


def _rounded(cell):
    return (
        [*map(_rounded, cell)] if isinstance(cell, list) else f"{cell:.8g}" if type(cell) is float else cell
    )
