"""The command line: arguments in, results out, no mathematics."""

import argparse
import importlib
import io
import os
import re
import sys
from collections.abc import Sequence

from minrisk import __version__
from minrisk._display import printable
from minrisk._errors import InputError, MissingExtraError, NoMinimumError, RowError, SolverError, suggest

# Each is a module here with `configure(parser)` and `run(args)`. Only the chosen one is imported.
COMMANDS = ("fit", "risk", "explain", "plot", "compare", "predict", "explore", "losses")

_EXAMPLES = """examples:
  minrisk fit 72 90 61 85 92 75
  minrisk fit tips.csv -y tip -l pinball:0.9 --by day
  minrisk explain 72 90 61 85 92 -l absolute

minrisk COMMAND --help tells more. MINRISK_THREADS limits the threads used."""


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # An ASCII terminal must not stop a result.
    words = list(sys.argv[1:] if argv is None else argv)
    args = argparse.Namespace(dataset=None)
    try:
        if words and words[0] in COMMANDS:
            _run(words[0], words[1:], args)
        else:
            _overview(words)
        sys.stdout.flush()
    except RowError as error:
        if args.dataset is None:
            return _fail(error)
        return _fail(f"{args.dataset.place(error.argument, error.position)} {error.problem}")
    except (InputError, NoMinimumError, MissingExtraError) as error:
        return _fail(error)
    except (SolverError, MemoryError) as error:
        return _fail(str(error) or "out of memory", status=1)
    except OSError as error:
        _drop_output()
        return 141 if isinstance(error, BrokenPipeError) else _fail(error, status=1)
    except KeyboardInterrupt:
        return 130
    return 0


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None, epilog: str | None = None) -> None:
        super().__init__(
            prog, None, description, epilog, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        # argparse takes -1e3, -3,4 and -$5 for options unless told that they are values.
        self._negative_number_matcher = re.compile(r"-([\d.$€£]|inf)")

    def error(self, message: str) -> None:  # type: ignore[override]
        raise InputError(f"{message}. See {self.prog} --help.")


def _run(name: str, words: list[str], args: argparse.Namespace) -> None:
    command = importlib.import_module(f"{__name__}.{name}")
    parser = _Parser(f"minrisk {name}", command.__doc__)
    command.configure(parser)
    command.run(parser.parse_intermixed_args(_protected(words), args))


def _protected(words: list[str]) -> list[str]:
    """Values that argparse would take for options, such as the formula -y*log(h), joined to their own."""
    joined: list[str] = []
    for word in words:
        if joined[-1:] in (["-l"], ["--loss"], ["--missing"]) and re.match(r"-(?!-?[a-z-]*[a-z]$)", word):
            word = f"{joined.pop()}={word}"
        # Before Python 3.13, argparse drops a value of two dashes. Readers ignore the space.
        joined.append(re.sub(r"(=|^-\w)--$", r"\g<0> ", word))
    return joined


def _overview(words: list[str]) -> None:
    if words and not words[0].startswith("-"):
        raise InputError(f"there is no command {words[0][:50]!r}. {suggest(words[0], COMMANDS)}")
    if words == ["--version"]:
        print(f"minrisk {__version__}")
        return
    summaries = {name: str(importlib.import_module(f"{__name__}.{name}").__doc__) for name in COMMANDS}
    listing = "\n".join(f"  {name:<9}{summary.splitlines()[0]}" for name, summary in summaries.items())
    parser = _Parser(
        "minrisk",
        f"Choose a model, choose a loss, minimise the average loss.\n\ncommands:\n{listing}",
        _EXAMPLES,
    )
    parser.usage = "minrisk COMMAND [DATA ...] [OPTIONS]"
    parser.add_argument("--version", action="version", version=f"minrisk {__version__}")
    parser.parse_args(words)
    parser.print_help()


def _fail(message: object, status: int = 2) -> int:
    print("minrisk:", "\n".join(map(printable, str(message).splitlines())), file=sys.stderr)
    return status


def _drop_output() -> None:
    """Python flushes standard output again as it exits, which would fail again, with a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
