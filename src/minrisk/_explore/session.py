"""How the page reacts. Shiny redraws only what depends on the control that changed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from shiny import App, Inputs, Outputs, Session, reactive, render, req, ui
from shiny.types import SilentException

from minrisk._display import show, show_interval
from minrisk._errors import InputError, NoMinimumError, SolverError
from minrisk._explain import explain
from minrisk._explore import pictures
from minrisk._explore.lesson import Guess, Lesson, Start, outlier_for, read_numbers, scale_for, write_numbers
from minrisk._explore.page import layout
from minrisk._explore.pictures import Backdrop
from minrisk._explore.typeset import to_html

_PROBLEMS = (InputError, NoMinimumError, SolverError)
_MOST_NAMED = 4


def make_app(start: Start) -> App:
    def server(input: Inputs, output: Outputs, session: Session) -> None:
        _connect_controls(input, start)
        _connect_results(input, output, start)

    return App(layout(start), server)


def _connect_controls(input: Inputs, start: Start) -> None:
    @reactive.effect
    @reactive.event(input.choice, ignore_init=True)
    def type_the_choice() -> None:
        if input.choice():
            ui.update_text("loss", value=input.choice())

    @reactive.effect
    @reactive.event(input.loss, ignore_init=True)
    def forget_the_choice() -> None:
        if input.loss() != input.choice():
            ui.update_select("choice", selected="")

    @reactive.effect
    @reactive.event(input.outlier)
    def add_an_outlier() -> None:
        with suppress(InputError):
            outlier = outlier_for(read_numbers(input.values(), "the data"))
            values = read_numbers(f"{input.values()} {outlier!r}", "the data")
            ui.update_text_area("values", value=write_numbers(values))
            if input.weights().strip():
                ui.update_text_area("weights", value=f"{input.weights()} 1")

    @reactive.effect
    @reactive.event(input.reset)
    def reset() -> None:
        ui.update_text_area("values", value=start.values)
        ui.update_text_area("weights", value=start.weights)

    @reactive.effect
    @reactive.event(input.values, ignore_init=True)
    def fit_the_slider() -> None:
        with suppress(InputError):
            scale = scale_for(read_numbers(input.values(), "the data"))
            h = scale.nearest(input.sliding())
            ui.update_slider("h", min=scale.low, max=scale.high, step=scale.step, value=h)


def _connect_results(input: Inputs, output: Outputs, start: Start) -> None:
    @reactive.calc
    def lesson() -> Lesson:
        weights = read_numbers(input.weights(), "the weights") if input.weights().strip() else None
        return Lesson.of(read_numbers(input.values(), "the data"), weights, input.loss())

    @reactive.calc
    def guess() -> Guess:
        return lesson().guess(float(input.sliding()))

    @render.ui
    def problem() -> ui.TagChild:
        try:
            guess()
        except _PROBLEMS as error:
            return _message(error)
        return None

    @render.ui
    def numbers() -> ui.TagChild:
        with _blank_on_problem():
            boxes = _answer_box(lesson(), input.answer()), *_guess_boxes(lesson(), guess())
            return ui.div(*boxes, class_="figures")

    def connect_picture(
        name: str, alt: str, draw: Callable[[], Backdrop], marks: Callable[[Backdrop, Guess], list[ui.Tag]]
    ) -> None:
        backdrop = reactive.calc(draw)

        @output(id=name)
        @render.ui
        def picture() -> ui.TagChild:
            with _blank_on_problem():
                return ui.img(src=backdrop().source, alt=alt)

        @output(id=f"{name}_marks")
        @render.ui
        def overlay() -> ui.TagChild:
            with _blank_on_problem():
                return pictures.layer(marks(backdrop(), guess()))

    connect_picture(
        "errors",
        "Each value's distance from the guess",
        lambda: pictures.errors(lesson(), start.name),
        lambda backdrop, at: pictures.error_bars(backdrop, lesson(), at.h),
    )
    connect_picture(
        "risk",
        "The average loss of every constant prediction",
        lambda: pictures.risk(lesson(), input.answer()),
        lambda backdrop, at: backdrop.guess(at.h, [at.risk]),
    )
    connect_picture(
        "slope",
        "The slope of the average loss",
        lambda: pictures.slope(lesson(), input.answer()),
        lambda backdrop, at: backdrop.guess(at.h, [at.left, at.right]),
    )

    @render.ui
    def derivation() -> ui.TagChild:
        req(input.answer())
        with _blank_on_problem():
            now = lesson()
            return ui.HTML(to_html(explain(now.y, now.loss, at=float(input.h()), weights=now.weights)))


@contextmanager
def _blank_on_problem() -> Iterator[None]:
    """One message at the top is enough."""
    try:
        yield
    except _PROBLEMS:
        raise SilentException from None


def _message(error: Exception) -> ui.Tag:
    text = str(error)
    return ui.div(text[:1].upper() + text[1:], class_="alert alert-warning")


def _box(caption: str, figure: str, remark: str, kind: str = "guess") -> ui.Tag:
    return ui.div(caption, ui.tags.b(figure), ui.tags.small(remark), class_=f"figure-box {kind}")


def _guess_boxes(lesson: Lesson, guess: Guess) -> list[ui.Tag]:
    h, risk, left, right = guess
    if right < 0 or left > 0:
        advice = f"Slide h {'right' if right < 0 else 'left'} to lower the risk."
    else:
        advice = "The risk does not fall on either side." if left <= 0 <= right else "It has no slope here."
    summary = "average" if lesson.loss.averaged else "largest"
    return [
        _box("Risk of your guess", f"R({show(h)}) = {show(risk)}", f"The {summary} loss."),
        _box("Slope at your guess", " to ".join(dict.fromkeys([show(left), show(right)])), advice),
    ]


def _answer_box(lesson: Lesson, is_shown: bool) -> ui.Tag:
    fit = lesson.fit
    if not is_shown:
        return _box("Best prediction", "?", "Slide h to find it.", "best")
    if isinstance(fit, NoMinimumError):
        return _box("Best prediction", "none", str(fit), "best")
    named = [show_interval(*interval) for interval in fit.minimizers[:_MOST_NAMED]]
    more = ", ..." * (len(fit.minimizers) > _MOST_NAMED)
    caption = "Best found" if fit.guarantee == "searched" else "Best prediction"
    remark = f"The {fit.loss.estimate}, with risk {show(fit.risk)} ({fit.guarantee})."
    return _box(caption, f"h* = {', '.join(named)}{more}", remark, "best")
