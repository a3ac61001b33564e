import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from matplotlib.figure import Figure

import minrisk as mr
from minrisk import plot
from minrisk.losses._base import CATALOGUE

SIX = np.array([72, 90, 61, 85, 92, 75])
HOURS = np.array([9, 7.5, 10, 8, 7, 8.25])


def draw(picture, *args, **options):
    ax = Figure().add_subplot(projection="3d" if picture is plot.loss_surface else None)
    assert picture(*args, ax=ax, **options) is ax
    return ax


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def line(ax, label):
    return next(each for each in ax.lines if each.get_label().startswith(label)).get_xydata()


def test_the_risk_curve_with_its_bends_tie_and_guess():
    ax = draw(plot.risk_curve, SIX, "absolute", at=70, symbol="theta")
    h, risks = line(ax, "_risk").T
    assert risks == pytest.approx(np.abs(SIX - h[:, None]).mean(axis=1))
    assert list(line(ax, "bends")[:, 0]) == sorted(SIX)
    assert line(ax, "best θ: 75 to 85") == pytest.approx(np.array([[75, 59 / 6], [85, 59 / 6]]))
    assert line(ax, "guess") == pytest.approx(np.array([[70, 73 / 6]]))
    assert "θ" in ax.get_xlabel()


@pytest.mark.parametrize("loss", [kind.example or kind.name for kind in CATALOGUE])
def test_every_loss_s_curve_bottoms_out_at_the_fit(loss):
    y, weights = [0.1, 0.25, 0.25, 0.6, 0.9], [1, 2, 1, 3, 1]
    ax, fit = draw(plot.risk_curve, y, loss, weights=weights), mr.fit_constant(y, loss, weights=weights)
    assert np.nanmin(line(ax, "_risk")[:, 1]) == pytest.approx(fit.risk)
    assert ax.get_xlim()[0] < fit.value < ax.get_xlim()[1]
    assert ax.get_ylim()[0] < fit.risk < ax.get_ylim()[1]


def test_minimisers_that_are_open_ended_far_away_or_absent():
    assert "best h: 3 or more, where R = 0" in legend(draw(plot.risk_curve, [1, 2, 3], "max(y-h,0)"))
    assert draw(plot.risk_curve, [1, 1, 4, 9, 25], "(y-sqrt(h))^2").get_xlim()[1] > 64
    assert "no minimum" in draw(plot.risk_curve, SIX, "(y-h)^3").get_title()


@pytest.mark.parametrize("picture", [plot.risk_curve, plot.row_losses, plot.slope, plot.histogram])
def test_a_quiz_hides_the_answer(picture):
    assert any("75 to 85" in label for label in legend(draw(picture, SIX, "absolute", at=70)))
    assert not any("75" in label for label in legend(draw(picture, SIX, "absolute", at=70, answer=False)))


def test_the_rows_losses_average_to_the_risk():
    ax = draw(plot.row_losses, SIX, "huber:5")
    rows = [each.get_ydata() for each in ax.lines[: len(SIX)]]
    assert np.mean(rows, axis=0) == pytest.approx(line(ax, "the risk")[:, 1])


def test_the_slope_counts_rows_and_breaks_at_each():
    h, slopes = draw(plot.slope, SIX, "absolute").lines[0].get_xydata().T
    between = ~np.isin(h, SIX)
    assert slopes[between] == pytest.approx(np.sign(h[between, None] - SIX).mean(axis=1))
    assert list(h[np.isnan(slopes)]) == sorted(SIX)


def test_losses_side_by_side():
    errors, losses = line(draw(plot.loss_shapes, ["squared", "pinball:0.9"]), "pinball").T
    assert losses == pytest.approx(np.maximum(0.9 * errors, -0.1 * errors))


def test_the_histogram_holds_all_the_weight():
    ax = draw(plot.histogram, SIX, weights=[1, 1, 1, 1, 1, 5])
    assert sum(bar.get_height() for bar in ax.containers[0]) == 10
    assert legend(ax) == ["mean (squared): 77.5", "median (absolute): 75"]


def test_the_mean_follows_an_outlier_and_the_median_does_not():
    y = SIX.astype(float)
    ax = draw(plot.outlier, y)
    places, means = line(ax, "mean").T
    assert means == pytest.approx((SIX.sum() - 92 + places) / 6)
    assert set(line(ax, "median")[:, 1]) == {80}
    assert list(y) == list(SIX)


def test_groups_with_ties_and_a_missing_key():
    ax = draw(plot.groups, SIX, ["a", "b", "a", "b", "b", None], "absolute")
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a (2)", "b (3)", "(missing) (1)"]
    assert list(line(ax, "median")[:, 0]) == [66.5, 90, 75]
    assert [list(bar.get_segments()[0][:, 0]) for bar in ax.collections] == [[61, 72]]


def test_many_rows_and_groups_make_a_small_picture():
    y = np.random.default_rng(0).lognormal(size=20_000)
    assert "20 largest of 50 groups" in draw(plot.groups, y, np.arange(len(y)) % 50).get_title()
    assert len(draw(plot.row_losses, y).lines) < 50
    assert "5,000 of 20,000 rows" in legend(draw(plot.fitted_lines, np.arange(len(y)), y, "squared"))


def test_lines_and_residuals():
    best = np.polyfit(HOURS, SIX, 1)
    x, heights = line(draw(plot.fitted_lines, HOURS, SIX), "squared").T
    assert heights == pytest.approx(np.polyval(best, x))
    ax = draw(plot.residuals, [*HOURS, 8, 9], [*SIX, None, 500], weights=[1] * 7 + [0], nan_policy="omit")
    assert ax.collections[0].get_offsets().data[:, 1] == pytest.approx(SIX - np.polyval(best, HOURS))


@pytest.mark.parametrize("loss", ["squared", "absolute", "percentage"])
def test_contours_join_lines_of_equal_risk_around_the_best(loss):
    ax, fit = draw(plot.loss_contours, HOURS, SIX, loss), mr.fit_linear(HOURS, SIX, loss)
    contours = ax.collections[0]
    risks = [mr.mean_loss(SIX, a + b * HOURS, loss) for a, b in contours.get_paths()[-2].vertices]
    assert risks == pytest.approx([contours.levels[-2]] * len(risks), rel=0.03)
    assert line(ax, ("best", "one of"))[0] == pytest.approx([fit.intercept, fit.coef[0]])


def test_the_surface_marks_the_best_line_and_a_guess():
    best, guess = (
        np.ravel(each.get_data_3d()) for each in draw(plot.loss_surface, HOURS, SIX, at=(80, 0)).lines
    )
    assert best[1::-1] == pytest.approx(np.polyfit(HOURS, SIX, 1))
    assert guess == pytest.approx([80, 0, np.mean((SIX - 80) ** 2)])
    with pytest.raises(mr.InputError, match="3-D axes"):
        plot.loss_surface(HOURS, SIX, ax=Figure().add_subplot())


def test_coefficients_by_quantile():
    ax = draw(plot.quantile_path, HOURS, SIX, [0.75, 0.25], term="intercept", level=None)
    expected = [[q, mr.fit_linear(HOURS, SIX, f"pinball:{q}").intercept] for q in (0.25, 0.75)]
    assert line(ax, "pinball") == pytest.approx(np.array(expected))
    with pytest.raises(mr.InputError, match="Did you mean 'intercept'"):
        draw(plot.quantile_path, HOURS, SIX, term="intercep")


def test_the_band_is_the_confidence_interval():
    rng = np.random.default_rng(1)
    x = rng.uniform(1, 5, 200)
    y = x * rng.exponential(size=200)
    outline = draw(plot.quantile_path, x, y, [0.3, 0.7], level=0.9).collections[0].get_paths()[0].vertices
    interval = mr.confidence_interval(y, "pinball:0.7", X=x, level=0.9)
    assert np.unique(outline[outline[:, 0] == 0.7, 1]) == pytest.approx([interval.low[1], interval.high[1]])


def test_durations_are_shown_as_durations():
    ax = draw(plot.risk_curve, SIX.astype("m8[m]"), "absolute")
    assert any("1:15:00 to 1:25:00" in label for label in legend(ax))
    assert "1:20:00" in [label.get_text() for label in ax.get_xticklabels()]


def test_labels_are_not_mathtext():
    label = r"$\nosuch$"
    ax = draw(plot.groups, SIX, {label: [label] * 6}, name=label)
    ax.figure.savefig(io.BytesIO())  # Mathtext would raise here.
    assert ax.get_xlabel() == label


def test_threads_draw_on_their_own_axes_and_leave_pyplot_alone():
    pyplot = pytest.importorskip("matplotlib.pyplot")
    with ThreadPoolExecutor(4) as pool:
        drawn = list(pool.map(lambda at: draw(plot.risk_curve, SIX, at=at), range(60, 68)))
    assert [line(ax, "guess")[0, 0] for ax in drawn] == list(range(60, 68))
    assert not pyplot.get_fignums()
    ax = plot.histogram(SIX)
    assert pyplot.get_fignums() == [ax.figure.number]
    pyplot.close(ax.figure)


@pytest.mark.parametrize("value", [3, 1.7e18, -1e100])
def test_a_histogram_of_one_value(value):
    assert sum(bar.get_height() for bar in draw(plot.histogram, [value] * 2).patches) == 2
