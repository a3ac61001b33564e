"""Open a page in the browser: edit the data, pick a loss and slide the prediction.

With no data, it opens on five commute times. Only this computer can reach the page.

examples:
  minrisk explore
  minrisk explore 20 21 22 29 33 35 -l absolute
  minrisk explore tips.csv -y tip
"""

import argparse
import threading
import webbrowser
from contextlib import suppress

import numpy as np

from minrisk._cli.inputs import add_data_arguments
from minrisk._cli.options import add_loss_argument, chosen_losses, load_data
from minrisk._display import count
from minrisk._errors import InputError
from minrisk._explain.subject import subject_of
from minrisk._explore import Start, serve
from minrisk._explore.lesson import Lesson, read_numbers, require_explorable, write_numbers


def configure(parser: argparse.ArgumentParser) -> None:
    add_data_arguments(parser)
    add_loss_argument(parser)
    parser.add_argument("--port", type=_port, default=0, help="by default, any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")


def run(args: argparse.Namespace) -> None:
    def announce(address: str) -> None:
        print(f"The page is at {address} (Ctrl-C stops it).", flush=True)
        if not args.no_browser:  # Some browsers' launchers wait for the page, or for the user to quit.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    start = _start(args)
    with suppress(KeyboardInterrupt):
        serve(start, args.port, announce)


def _start(args: argparse.Namespace) -> Start:
    loss, *others = chosen_losses(args, ["squared"])
    if others:
        raise InputError("the page shows one loss at a time. Give -l once, and change it there.")
    start = Start(loss=loss)
    if not (args.data or args.y or args.weights):
        Lesson.of(read_numbers(start.values, "the data"), None, loss)
        return start
    data = load_data(args, ["squared"])
    y = require_explorable(np.asarray(data.y), "the data")
    rows = subject_of(y, loss, data.weights, "omit").rows
    left_out = f" ({count(len(y) - len(rows.y), 'row')} left out)" if len(rows.y) < len(y) else ""
    weights = "" if rows.weights is None else write_numbers(rows.weights)
    return Start(write_numbers(rows.y), weights, loss, data.name + left_out)


def _port(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 6 and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"must be a number from 0 to 65535, not {text!r}")
    return int(text)
