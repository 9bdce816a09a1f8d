"""Refuse requests that Gradio would otherwise honour: reading URLs or paths, and huge bodies."""

import json
import re
from typing import Any

from anyio.to_thread import run_sync
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from counting.io.project import count_values
from counting.web.uploads import DISK_FULL, MAX_JSON_VALUES, MAX_UPLOAD_BYTES, Uploads

MAX_JSON_BYTES = 64_000_000
SWEEP_AFTER_BYTES = 100_000_000
UNUSED_ROUTE = re.compile(r"/gradio_api/(proxy=|deep_link|process_recording|component_server)")
FILE_ROUTE = re.compile(r"/gradio_api/file[=/](.*)", re.DOTALL)


class Guard:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, uploads: Uploads) -> None:
        self._app, self._uploads = app, uploads
        self._unswept = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, path = Request(scope, receive), scope["path"]

        async def refuse(status: int, reason: str) -> None:
            await JSONResponse({"error": reason, "detail": reason}, status)(scope, receive, send)

        file = FILE_ROUTE.search(path)
        if UNUSED_ROUTE.search(path) or (file and not self._uploads.holds(file[1])):
            return await refuse(403, "Only uploaded and exported files are served.")
        if request.method != "POST":
            return await self._app(scope, receive, send)

        is_upload = path.endswith("/gradio_api/upload")
        limit = MAX_UPLOAD_BYTES + 100_000 if is_upload else MAX_JSON_BYTES
        if "transfer-encoding" in request.headers and not is_upload:
            length = 0  # measured as it arrives
        elif "content-length" not in request.headers and is_upload:
            return await refuse(411, "An upload must state its Content-Length.")
        else:
            length = int(request.headers.get("content-length", 0))
        too_large = f"The request is over the limit of {limit // 10**6} MB."
        if length > limit:
            return await refuse(413, too_large)
        if is_upload:
            self._unswept += length
            if self._unswept > SWEEP_AFTER_BYTES:
                self._unswept = 0
                await run_sync(self._uploads.sweep)
            try:
                return await self._app(scope, receive, send)
            except ClientDisconnect:
                return None
            except OSError:
                return await refuse(507, DISK_FULL)

        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                return await refuse(413, too_large)
        if count_values(body) > MAX_JSON_VALUES:
            return await refuse(
                413, f"The request holds more than the limit of {MAX_JSON_VALUES:,} values."
            )
        if "/gradio_api/" in path and not await run_sync(self._names_only_uploads, body):
            return await refuse(
                400,
                "Send valid JSON, and upload the file first: URLs and server paths are not read.",
            )
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)

    def _names_only_uploads(self, body: bytearray) -> bool:
        paths = []

        def note_path(entry: dict[str, Any]) -> None:
            if "path" in entry and ("meta" in entry or isinstance(entry["path"], str)):
                paths.append(entry["path"])

        try:
            json.loads(body or b"null", object_hook=note_path)
        except (ValueError, RecursionError):
            return False
        return all(map(self._uploads.holds, paths))
