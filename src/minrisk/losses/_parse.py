"""From what the user typed or passed to a `Loss`."""

import functools
import re
import reprlib
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeAlias

from minrisk._errors import InputError, suggest
from minrisk.losses._base import CATALOGUE, Loss
from minrisk.losses._custom import Formula, Function
from minrisk.losses._syntax import MOST_CHARACTERS, VARIABLES

LossLike: TypeAlias = str | Loss | Callable[[Any, Any], Any]


class MissingNumberError(InputError):
    """A loss was named without its numbers. Whoever holds the data may suggest some."""

    kind: type[Loss]


def as_loss(loss: LossLike) -> Loss:
    """The loss that a name, an object, a formula in y and h or a function f(y, h) stands for.

    >>> as_loss("quantile:2/3")
    Pinball(q=0.6666666666666666)
    >>> as_loss("(y-h)^2 / y")
    Formula(text='(y-h)^2 / y')
    """
    if isinstance(loss, Loss):
        return loss
    if isinstance(loss, str):
        return _parse(loss)
    if isinstance(loss, type) and loss in CATALOGUE:
        return _parse(loss.name)
    if callable(loss) and not isinstance(loss, type):
        return Function(loss)
    raise InputError(
        'loss must be a name such as "absolute", a loss object, a formula in y and h or a function f(y, h), '
        f"not {reprlib.repr(loss)}"
    )


@functools.lru_cache(maxsize=256)
def _parse(text: str) -> Loss:
    name, _, numbers = (part.strip() for part in text.partition(":"))
    kinds = {alias: kind for kind in CATALOGUE for alias in (kind.name, *kind.aliases)}
    kind = kinds.get(name.lower().replace("-", "_"))
    if kind is not None:
        return kind(**_arguments(kind, numbers))
    words = re.findall(r"\w+", name[:MOST_CHARACTERS].lower())
    if words and (kind := kinds.get(words[0])):  # Such as "huber(1.5)" and "pinball 0.9".
        raise InputError(
            f"write {kind.usage}, not {reprlib.repr(text)}; for example, {kind.example or kind.name}"
        )
    if re.fullmatch(r"(?!\d)[\w\s-]*", name[:MOST_CHARACTERS]) and VARIABLES.keys().isdisjoint(words):
        raise InputError(f"there is no loss called {reprlib.repr(name)}. {_suggest_loss(name, kinds)}")
    return Formula(text)


def _suggest_loss(name: str, kinds: dict[str, type[Loss]]) -> str:
    for kind in CATALOGUE:
        if kind.best == name.lower():
            return f"The {kind.best} is the best constant under {kind.name!r}."
    return suggest(name, kinds, most=len(kinds))


def _arguments(kind: type[Loss], numbers: str) -> dict[str, float]:
    names = [field.name for field in fields(kind)]
    parts = [part.rpartition("=") for part in numbers.split(",")] if numbers else []
    if parts and not names:
        raise InputError(f"{kind.name} takes no number, but got {reprlib.repr(numbers)}; write {kind.name}")
    if names and not parts:
        error = MissingNumberError(
            f"{kind.name} needs numbers, as in {kind.usage}; for example, {kind.example}"
        )
        error.kind = kind
        raise error
    # A lone number needs no name; two costs are too easily swapped to go without.
    given = {key.strip().lower() or (names[0] if len(names) == 1 else ""): text for key, _, text in parts}
    if len(parts) != len(names) or set(given) != set(names):
        raise InputError(f"write {kind.usage}, not {reprlib.repr(numbers)}; for example, {kind.example}")
    return {name: _number(text, kind) for name, text in given.items()}


def _number(text: str, kind: type[Loss]) -> float:
    numerator, slash, denominator = text.partition("/")
    try:
        return float(numerator) / float(denominator) if slash else float(numerator)
    except (ValueError, ZeroDivisionError):
        raise InputError(
            f"{kind.usage} needs a number or a fraction, not {reprlib.repr(text)}; "
            f"for example, {kind.example}"
        ) from None
