import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import stats

import minrisk as mr
from minrisk._cli import main
from minrisk._evaluate.folds import make_folds


def by_model(comparison):
    return {score.model: score for score in comparison.scores}


def test_leaving_one_out_matches_the_closed_form(random):
    x, y, weights = random.normal(size=30), random.normal(size=30), random.uniform(1, 3, 30)
    scores = by_model(mr.compare(y, X=x, folds=30, weights=weights))
    for model, design in {"constant": np.ones((30, 1)), "linear": np.column_stack([np.ones(30), x])}.items():
        hat = design @ np.linalg.solve(design.T @ (design * weights[:, None]), design.T * weights)
        errors = y - hat @ y
        held_out = errors / (1 - hat.diagonal())
        assert scores[model].training_risk == pytest.approx(np.average(errors**2, weights=weights))
        assert scores[model].held_out_risk == pytest.approx(np.average(held_out**2, weights=weights))
        assert scores[model].mean_prediction == pytest.approx(np.average(y - held_out, weights=weights))
        assert scores[model].share_at_or_under == pytest.approx(np.average(held_out <= 0, weights=weights))


def test_skill_has_the_standard_error_of_a_ratio_of_paired_losses(random):
    y = random.normal(size=50)
    own = y + random.normal(size=50) / 2
    losses, constants = (y - own) ** 2, (y - (y.sum() - y) / 49) ** 2
    ratio = losses.mean() / constants.mean()
    score = by_model(mr.compare(y, predictions=own, folds=50))["predictions"]
    assert score.skill == pytest.approx(1 - ratio)
    assert score.skill_standard_error == pytest.approx(
        stats.sem(losses - ratio * constants) / constants.mean()
    )
    assert score.note == "beats the constant"


def test_noise_fits_the_training_rows_but_shows_no_skill(random):
    result = mr.compare(random.normal(size=100), X=random.normal(size=(100, 40)), by=np.arange(100) // 2)
    constant, *others = result.scores
    assert all(score.training_risk < constant.training_risk and score.skill < 0 for score in others)


def test_folds_in_time_never_part_ties_or_look_ahead(random):
    for _ in range(50):
        order = np.append(random.geometric(random.uniform(0.05, 0.95), 60), [-4, -3, 90, 91]).astype(float)
        folds = make_folds(len(order), 4, order, 0)
        for fold in range(4):
            training, held_out = folds.split(fold)
            assert order[training].max() < order[held_out].min()


@pytest.mark.parametrize("days", [[5, 1, 3, 2, 6, 4], [f"2025-01-0{day}" for day in [5, 1, 3, 2, 6, 4]]])
def test_forward_folds_learn_from_the_past_alone(days):
    result = mr.compare([50, 10, 30, 20, 60, 40], "absolute", order=days, folds=2)
    assert (result.n, result.n_held_out) == (6, 4)
    assert result.scores[0].held_out_risk == (15 + 25 + 25 + 35) / 4


def test_errors_that_drift_in_time_widen_the_standard_error(random):
    time = np.arange(600)
    y = np.repeat(random.normal(size=20), 30) + random.normal(size=600) / 10
    forward, shuffled = (mr.compare(y, predictions=y * 0 + 1, order=order) for order in (time, None))
    assert forward.scores[1].skill_standard_error > 2 * shuffled.scores[1].skill_standard_error


def test_new_keys_and_categories_get_the_folds_constant(random):
    keys = np.arange(12)
    constant, *others = mr.compare(random.normal(size=12), X={"key": keys}, categorical="key", by=keys).scores
    assert [(score.n_unseen, score.held_out_risk) for score in others] == [(12, constant.held_out_risk)] * 2


def test_a_row_missing_for_one_model_is_left_out_for_all(random):
    data = pd.DataFrame(random.normal(size=(40, 4)), columns=["y", "x", "own", "time"]).assign(
        w=1.0, kind="a"
    )
    for row, name in enumerate(data):
        data.loc[row, name] = None
    data.loc[6, "w"] = 0

    def run(rows, **options):
        columns = {"X": rows[["x", "kind"]], "predictions": rows[["own"]], "order": rows.time}
        return mr.compare(rows.y, "absolute", weights=rows.w, **columns, **options)

    result = run(data, nan_policy="omit")
    assert (result.n, result.n_missing) == (33, 6)
    assert result.scores == run(data[7:]).scores
    with pytest.raises(mr.InputError, match="own at position 0"):
        run(data[2:].assign(w=1))


def test_the_seed_alone_decides_the_folds(random):
    y = random.normal(size=30)
    assert mr.compare(y).scores == mr.compare(y, seed=0).scores != mr.compare(y, seed=1).scores


def test_each_best_constant_is_judged_by_every_loss():
    costs = mr.compare([1, 2, 3, 4, 20], ["squared", "absolute"]).costs_frame()
    assert list(costs.value) == [6, 6, 3, 3]
    assert list(costs.risk) == pytest.approx([50, 5.6, 59, 4.2])
    assert list(costs.excess) == pytest.approx([0, 1 / 3, 0.18, 0])


@pytest.mark.parametrize(
    ("y", "loss", "arguments", "reason"),
    [
        ([0.1] * 6, "squared", {"X": range(6)}, "risk is 0"),
        ([1, 2, 3, 4, 5, 7], "max_error", {"X": range(6)}, "rests on one row"),
        ([0, 0, 1, 4, 5, 7], "poisson", {"by": [0, 0, 0, 1, 1, 1], "folds": 6}, "infinite loss"),
        ([0, 0, 0, 1, 1, 1], "log_loss", {"X": range(6)}, "no minimum"),
        ([0, 0, 0, 1, 1, 1], "zero_one", {"X": range(6)}, "cannot fit"),
    ],
)
def test_what_cannot_be_measured_is_nan_with_a_reason(y, loss, arguments, reason):
    result = mr.compare(y, loss, **arguments)
    assert np.isnan(result.scores[1].skill_standard_error)
    assert reason in result.scores[1].note
    assert reason in repr(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"folds": 7}, "at most 6 folds"),
        ({"folds": 1}, "from 2 up"),
        ({"order": [1, 1, 2, 2, 3, 3]}, "at most 2 folds"),
        ({"order": ["1/2/2025"] * 6}, "order must be"),
        ({"order": [1, 2]}, "order has 2 rows"),
        ({"by": [1, 2]}, "by has 2 rows"),
        ({"predictions": {"own": [1, 2]}}, "own has 2 rows"),
        ({"predictions": [1, 1, -1, 1, 1, 1], "loss": "poisson"}, "position 2"),
        ({"loss": "gamma"}, "position 0"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(mr.InputError, match=message):
        mr.compare([0, 1, 2, 3, 4, 5], **arguments)


def test_times_score_as_their_seconds_do(random):
    seconds, own = random.integers(10**6, size=(2, 20))
    start, by = np.datetime64("2025-01-01T00:00:00"), [0, 1] * 10
    plain = mr.compare(seconds, "absolute", by=by, predictions=own).to_frame()
    timed = mr.compare(start + seconds, "absolute", by=by, predictions=start + own).to_frame()
    assert list(timed.held_out_risk) == pytest.approx(list(plain.held_out_risk))
    assert list((timed.mean_prediction - start).dt.total_seconds()) == pytest.approx(
        plain.mean_prediction, abs=1
    )


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_labels_in_any_frame(make):
    data = make({"y": list("aaaaab"), "own": list("aaaacb")})
    result = pickle.loads(pickle.dumps(mr.compare(data["y"], "zero_one", predictions={"<b>": data["own"]})))
    assert type(result.to_frame()) is type(data)
    assert np.array(result.to_frame()["held_out_risk"]) == pytest.approx([1 / 6, 1 / 6])
    assert "&lt;b&gt;" in result._repr_html_()


@pytest.mark.parametrize("loss", ["absolute", "zero_one"])
def test_the_command_agrees_with_the_library(random, tmp_path, capsys, loss):
    data = pd.DataFrame(random.integers(1, 8, (60, 5)), columns=["y", "x", "key", "own", "day"])
    data["own"] = data.own.where(data.index > 0)
    data.to_csv(path := tmp_path / "data.csv", index=False)
    options = ["-y", "y", "-x", "x", "--by", "key", "-p", "own", "--order", "day", "-l", loss]
    assert main(["compare", str(path), *options, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    expected = mr.compare(
        data.y, loss, X=data.x, by=data.key, predictions=data.own, order=data.day, nan_policy="omit"
    )
    assert [score["model"] for score in printed["scores"]] == ["constant", "groups", "linear", "own"]
    skills = np.array([score["skill"] for score in printed["scores"]], dtype=float)
    assert skills == pytest.approx([score.skill for score in expected.scores], nan_ok=True)
    assert printed["n_missing"] == 1
