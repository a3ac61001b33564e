"""The page's layout: controls on the left; numbers, pictures and the derivation on the right."""

from pathlib import Path
from typing import Any

import numpy as np
from shiny import ui

from minrisk._explore.lesson import Start, read_numbers, scale_for
from minrisk.losses._base import CATALOGUE

_FORMULAS = ("(y-h)^4", "(y-h)^2 / y", "log(1 + (y-h)^2)")
_NAMED = {kind.example or kind.name: kind for kind in CATALOGUE}
_LOSSES = (*_NAMED, *_FORMULAS)

# Shiny reports h only once the slider pauses. That suits the derivation; the rest follows it as it moves.
_WHILE_SLIDING = """
$(document).on("shiny:connected", () => {
  const report = () => Shiny.setInputValue("sliding", $("#h").data("ionRangeSlider").result.from);
  $("#h").on("change", report);
  report();
});
"""


def layout(start: Start) -> ui.Tag:
    return ui.page_sidebar(
        ui.sidebar(*_controls(start), width=320, open="always", gap="0.6rem"),
        ui.div(
            ui.output_ui("problem", role="alert"),
            ui.output_ui("numbers", aria_live="polite"),
            ui.div([_picture(name) for name in ("errors", "risk", "slope")], id="pictures"),
            ui.output_ui("derivation"),
        ),
        ui.busy_indicators.use(spinners=False, fade=False),
        ui.head_content(
            ui.tags.style(ui.HTML(Path(__file__).with_name("page.css").read_text(encoding="utf-8"))),
            ui.tags.script(ui.HTML(_WHILE_SLIDING)),
            ui.tags.link(rel="icon", href="data:,"),
        ),
        title="Which single prediction has the least average loss?",
        window_title="minrisk explore",
        lang="en",
        fillable=True,  # The results scroll, and the controls stay in view.
    )


def _picture(name: str) -> ui.Tag:
    return ui.div(ui.output_ui(name), ui.output_ui(f"{name}_marks"))


def _controls(start: Start) -> list[ui.TagChild]:
    scale = scale_for(values := read_numbers(start.values, "the data"))
    guess = scale.nearest(float(np.sort(values)[len(values) // 2]))
    choices: dict[str, Any] = {
        "": "Your own",
        "Named": {text: f"{kind.name} ({kind.best})" for text, kind in _NAMED.items()},
        "Formulas": {text: text for text in _FORMULAS},
    }
    weights = ui.input_text_area("weights", None, start.weights, rows=2, placeholder="One for each value")
    return [
        ui.h2("1. The data"),
        ui.input_text_area("values", start.name, start.values, rows=2, spellcheck="false"),
        ui.div(
            ui.input_action_button("outlier", "Add an outlier"),
            ui.input_action_button("reset", "Reset"),
            class_="buttons",
        ),
        ui.tags.details(ui.tags.summary("Weights"), weights, open=bool(start.weights)),
        ui.h2("2. The loss"),
        ui.input_select("choice", "Pick one", choices, selected=start.loss if start.loss in _LOSSES else ""),
        ui.input_text("loss", "or type a formula in y and h", start.loss, spellcheck="false"),
        ui.h2("3. Your guess"),
        ui.input_slider("h", "Slide h", scale.low, scale.high, guess, step=scale.step, sep=""),
        ui.input_switch("answer", "Show the answer", True),
    ]
