"""A web server that answers this computer's own browser, and only for pages that it served itself."""

import socket
from collections.abc import Callable
from dataclasses import dataclass

import uvicorn
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from minrisk._errors import InputError

_ADDRESS = "127.0.0.1"
# The browser fetches nothing from elsewhere, and lets no other site frame the page.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data:; frame-ancestors 'none'"


@dataclass(frozen=True)
class LoopbackOnly:
    """Any site that the user visits can make the browser call this port, or point its own name at it."""

    app: ASGIApp
    port: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["content-security-policy"] = _POLICY
            await send(message)

        if scope["type"] == "lifespan" or self._is_own(Headers(scope=scope)):
            await self.app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await PlainTextResponse(f"Open http://{_ADDRESS}:{self.port}/", 403)(scope, receive, send)

    def _is_own(self, headers: Headers) -> bool:
        host, port = headers.get("host", ""), "" if self.port == 80 else f":{self.port}"
        is_loopback = host in (_ADDRESS + port, "localhost" + port)
        return is_loopback and headers.get("origin") in (None, f"http://{host}")


def serve_locally(app: ASGIApp, port: int, ready: Callable[[str], object]) -> None:
    try:
        listener = socket.create_server((_ADDRESS, port))
    except OSError as error:
        raise InputError(
            f"cannot listen on port {port}: {error.strerror}. Leave out --port to take any free one."
        ) from None
    with listener:
        port = listener.getsockname()[1]
        config = uvicorn.Config(
            LoopbackOnly(app, port), log_level="warning", proxy_headers=False, timeout_graceful_shutdown=2
        )
        ready(f"http://{_ADDRESS}:{port}/")  # A request that comes early waits in the socket's queue.
        uvicorn.Server(config).run([listener])
