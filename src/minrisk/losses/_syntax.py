"""From a formula's text to its tree. Python's grammar is borrowed to read it; nothing is ever run."""

import ast
import math
import re
import reprlib

import numpy as np

from minrisk._errors import InputError
from minrisk.losses._numbers import on_paper
from minrisk.losses._tree import FUNCTIONS, Node, evaluate

MOST_CHARACTERS = 1000
MOST_LEVELS = 50
MOST_POWER = 1000  # Nested powers multiply.

VARIABLES = {"y": "y", "h": "h", "theta": "h", "θ": "h"}

_TOKEN = re.compile(r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|\w+|\*\*|[<>=!]=|\S")
_PUNCTUATION = {"+", "-", "*", "/", "^", "**", "(", ")", ",", "<", "<=", ">", ">=", "==", "!=", "if", "else"}
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}

_GRAMMAR = f"a formula takes y, h, numbers, + - * / ^, {', '.join(FUNCTIONS)} and 'a if y < h else b'"
_TOO_DEEP = f"it nests more than {MOST_LEVELS} operations; simplify it, or pass a Python function"
_SPELLINGS = {
    "|": "write abs(y-h) for |y-h|",
    "=": "write == to compare, and leave out any 'L ='",
    "r": "write (y-h) for r",
    "e": "write exp(x) for e^x",
    "ln": "write log for ln",
    "²": "write ^2 for ²",
    "−": "write - for −",
}


def parse(text: str) -> Node:
    """The checked tree of a formula."""
    try:
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"it has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}")
        tree = _convert(_read(" ".join(_tokens(text))), MOST_LEVELS)
        _check_size(tree, 1.0)
    except InputError as error:
        raise InputError(f"cannot use the formula {reprlib.repr(text)}: {error}") from None
    return tree


def _tokens(text: str) -> list[str]:
    """The words of a formula in Python's spelling, so that Python's parser meets no others."""
    tokens, previous = [], ""
    for match in _TOKEN.finditer(text):
        token, place = match.group(), f"at character {match.start() + 1}"
        is_value = bool(match["number"]) or token in VARIABLES
        if not (is_value or token in FUNCTIONS or token in _PUNCTUATION):
            advice = _SPELLINGS.get(token) or _SPELLINGS.get(token[-1:] if token[-1] == "²" else "", _GRAMMAR)
            raise InputError(f"{reprlib.repr(token)} {place} is not allowed; {advice}")
        if previous and (is_value or token in FUNCTIONS or token == "("):
            raise InputError(f"a * is missing {place}; write {previous}*{token} for {previous}{token}")
        if match["number"] and math.isinf(float(token)):
            raise InputError(f"{reprlib.repr(token)} {place} is too large for a float")
        previous = token if is_value or token == ")" else ""
        tokens.append(repr(float(token)) if match["number"] else "**" if token == "^" else token)
    return tokens


def _read(source: str) -> ast.expr:
    try:
        return ast.parse(source, mode="eval").body
    except (RecursionError, MemoryError):  # How Python's parser reports too much nesting.
        raise InputError(_TOO_DEEP) from None
    except SyntaxError as error:
        raise InputError(f"{error.msg.partition('. ')[0]}; {_GRAMMAR}") from None


def _convert(source: ast.expr, levels: int) -> Node:
    if levels < 0:
        raise InputError(_TOO_DEEP)

    def node(op: str, *args: ast.expr) -> Node:
        return Node(op, tuple(_convert(arg, levels - 1) for arg in args))

    match source:
        case ast.Constant(float(number)):
            return Node("number", number=on_paper(number))
        case ast.Name(name) if name in VARIABLES:
            return Node(VARIABLES[name])
        case ast.UnaryOp(ast.UAdd(), operand):
            return _convert(operand, levels - 1)
        case ast.UnaryOp(ast.USub(), operand):
            return node("neg", operand)
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return node(_OPERATORS[type(op)], left, right)
        case ast.IfExp(ast.Compare(left, [comparison], [right]), if_so, if_not):
            test = node(_COMPARISONS[type(comparison)], left, right)
            return Node("if", (test, *node("if", if_so, if_not).args))
        case ast.IfExp() | ast.Compare():
            raise InputError("a condition is one comparison inside an if, as in '0 if abs(y-h) < 1 else 1'")
        case ast.Call(ast.Name("min" | "max" as name) as function, args, []):
            if len(args) < 2:
                raise InputError(f"{name} takes two or more values, as in {name}(y-h, 0)")
            return node(name, args[0], args[1] if len(args) == 2 else ast.Call(function, args[1:], []))
        case ast.Call(ast.Name(name), [argument], []):
            return node(name, argument)
        case ast.Call(ast.Name(name)) | ast.Name(name):
            raise InputError(f"{name} takes one value in brackets, as in {name}(y-h)")
    raise InputError(_GRAMMAR)


def _check_size(node: Node, power: float) -> None:
    """Refuse constants that are not finite, and powers that would swamp exact arithmetic."""
    if node.op == "^" and not node.args[1].variables:
        power *= max(1.0, abs(_constant(node.args[1])))
        if power > MOST_POWER:
            raise InputError(f"it raises to the power {power:.6g}, and the limit is {MOST_POWER:,}")
        _check_size(node.args[0], power)
        _check_size(node.args[1], 1.0)
    else:
        for arg in node.args:
            _check_size(arg, power)
    if not node.variables and node.op not in _COMPARISONS.values():
        _constant(node)


def _constant(node: Node) -> float:
    with np.errstate(all="ignore"):
        value = float(evaluate(node, 0.0, 0.0))
    if not math.isfinite(value):
        raise InputError("a constant in it is undefined or too large for a float")
    return value
