"""A page for a class: change the data, the loss or the guess, and everything follows.

Shiny draws the page, and every number on it comes from minrisk. Its libraries load only in `serve`.
"""

from collections.abc import Callable

from minrisk._errors import require
from minrisk._explore.lesson import Start

__all__ = ["Start", "serve"]


def serve(start: Start, port: int, ready: Callable[[str], object]) -> None:
    """Serve the page on this computer until interrupted. `ready` gets its address; port 0 is any free one."""
    for library in ("shiny", "matplotlib", "sympy", "latex2mathml", "mdit_py_plugins"):
        require(library, "explore")
    from minrisk._explore.loopback import serve_locally
    from minrisk._explore.session import make_app

    serve_locally(make_app(start), port, ready)
