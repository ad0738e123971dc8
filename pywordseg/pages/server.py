"""Serves the page to a browser on this machine, and to nothing else."""

import secrets
import socket
import threading
from collections.abc import Callable, Mapping
from typing import Self

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from ..errors import OptionError, PywordsegError

HOST = "127.0.0.1"
LARGEST_REQUEST = 256 << 20
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

Answer = Callable[[Mapping[str, str], bytes], bytes]
"""Takes a request's query and its body."""
Routes = Mapping[tuple[str, str], tuple[Answer, str]]
"""Each method and path's answer, and its media type."""


class Server:
    """A page that is being served. Open `url`, and `close` it or leave its `with` block."""

    def __init__(self, routes: Routes, port: int) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError, OverflowError:
            raise OptionError(
                f"Port {port} cannot be used. Leave out --port for a free one."
            ) from None
        port = self._socket.getsockname()[1]
        self._routes, self._token = routes, secrets.token_urlsafe(24)
        self._hosts = {f"{HOST}:{port}", f"localhost:{port}"}
        self.url = f"http://{HOST}:{port}/{self._token}/"
        route = Route("/{path:path}", self._respond, methods=["GET", "POST"])
        config = uvicorn.Config(
            Starlette(routes=[route]), log_config=None, access_log=False, ws="none", lifespan="off"
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), daemon=True
        )
        self._thread.start()

    def _is_own(self, request: Request, token: str) -> bool:
        """Another site can reach this port through the user's browser, even under a name of its
        own that it points here."""
        host = request.headers.get("host")
        return (
            host in self._hosts
            and request.headers.get("origin", f"http://{host}") == f"http://{host}"
            and secrets.compare_digest(token.encode(), self._token.encode())
        )

    async def _respond(self, request: Request) -> Response:
        token, _, path = request.path_params["path"].partition("/")
        if not self._is_own(request, token):
            return PlainTextResponse(
                "Open the address that pywordseg review printed.", 403, HEADERS
            )
        if not request.path_params["path"].startswith(f"{token}/"):
            return RedirectResponse(f"/{token}/", headers=HEADERS)
        if (request.method, path) not in self._routes:
            return PlainTextResponse("There is no such page.", 404, HEADERS)
        if int(request.headers.get("content-length", 0)) > LARGEST_REQUEST:
            return PlainTextResponse("This is too large.", 413, HEADERS)
        answer, media_type = self._routes[request.method, path]
        try:
            body = await run_in_threadpool(answer, request.query_params, await request.body())
        except ValidationError as error:
            return PlainTextResponse(f"{error.errors()[0]['msg']}.", 400, HEADERS)
        except PywordsegError as error:
            return PlainTextResponse(str(error), 400, HEADERS)
        return Response(body, 200, HEADERS, media_type)

    def wait(self) -> None:
        """Serves until Ctrl-C."""
        while self._thread.is_alive():
            self._thread.join(0.5)

    def close(self) -> None:
        """Finishes the requests that are under way, and stops."""
        self._server.should_exit = True
        self._thread.join()
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
