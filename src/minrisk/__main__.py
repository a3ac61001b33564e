"""The `minrisk` command, and `python -m minrisk`."""

import gc
import sys


def run() -> None:
    """`main`, in a process of its own."""
    # Imports make many objects and no garbage. Searching them for cycles, again at exit, is a fifth of a run.
    gc.set_threshold(500_000)
    from minrisk._cli import main

    status = main()
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    run()
