import re

import numpy as np
import pytest

import minrisk as mr
from minrisk._explore.lesson import outlier_for, read_numbers, scale_for, write_numbers
from minrisk._explore.typeset import to_html
from minrisk.losses._base import CATALOGUE


def test_numbers_survive_the_text_box(random):
    values = np.append(random.normal(size=200) * 10.0 ** random.integers(-30, 30, 200), [1.234, 72, 100])
    assert read_numbers(write_numbers(values), "the data").tolist() == values.tolist()


@pytest.mark.parametrize("values", [[61, 92], [0], [-5, -5], [1e-9, 3e-9], [1e9, 1e9 + 1], [-1e200, 1e200]])
def test_the_slider_spans_the_data_and_an_outlier_lies_beyond(values):
    low, high, step = scale_for(np.array(values, dtype=float))
    assert low < min(values) <= max(values) < high < outlier_for(np.array(values, dtype=float))
    assert 20 <= (high - low) / step <= 1300


@pytest.mark.parametrize(
    "loss", [*(k.example or k.name for k in CATALOGUE), "(y-h)^2/y", "1 if y<h else y-h"]
)
def test_all_mathematics_is_typeset(loss):
    html = to_html(mr.explain([0.1, 0.25, 0.5, 0.9], loss, at=0.3))
    assert "<math" in html
    assert not re.findall(r".{0,20}(?:[$\\]|&(?!#?\w+;)|<(?![/a-z])).{0,20}", html)


def test_labels_stay_text():
    html = to_html(mr.explain([r"<script>$\href{javascript:x}{y}$ [a](b) ![c](d)"], "zero_one"))
    assert "&lt;script&gt;" in html
    assert not re.search("<(script|a|img)|href=", html)
