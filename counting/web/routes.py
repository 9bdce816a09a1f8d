"""The page's own routes: its actions, its files and the examples."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from anyio import CapacityLimiter
from anyio.to_thread import run_sync
from pydantic import validate_call
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from counting.core.errors import CountingError
from counting.core.resources import EXAMPLES
from counting.web.actions import Actions
from counting.web.uploads import UploadGoneError
from counting.web.visitors import current_visitor, visitor_of

STATIC = Path(__file__).parent / "static"
# So many of each group run at once, and none waits behind another group. The rest may take long.
GROUPS = {
    ("ping", "cancel"): 8,
    ("inspect", "preview", "open_share", "delete_share"): 4,
    ("learn", "doubtful"): 2,
}
OTHERS_AT_ONCE = 2


class FreshFiles(StaticFiles):
    """Browsers ask each time whether a file has changed, so that versions of the page never mix."""

    def file_response(self, *given: Any, **named: Any) -> Response:
        response = super().file_response(*given, **named)
        response.headers["Cache-Control"] = "no-cache"
        return response


def _route(name: str, action: Callable[..., Any], limiter: CapacityLimiter) -> Route:
    def answer(body: bytes) -> Response:
        result = action(**json.loads(body))
        if isinstance(result, bytes):
            return Response(result, media_type="application/octet-stream")
        return JSONResponse(result)

    async def endpoint(request: Request) -> Response:
        current_visitor.set(visitor_of(request))
        try:
            return await run_sync(answer, await request.body(), limiter=limiter)
        except CountingError as error:
            return JSONResponse(
                {"error": str(error)}, 410 if isinstance(error, UploadGoneError) else 400
            )
        except (ValueError, TypeError, RecursionError):
            return JSONResponse({"error": "The request is malformed. Reload the page."}, 400)

    return Route(f"/counting/{name}", endpoint, methods=["POST"])


def page_routes(actions: Actions) -> list[BaseRoute]:
    others = CapacityLimiter(OTHERS_AT_ONCE)
    limiters: dict[str, CapacityLimiter] = {}
    for names, many in GROUPS.items():
        limiters |= dict.fromkeys(names, CapacityLimiter(many))
    return [
        *(
            _route(name, validate_call(getattr(actions, name)), limiters.get(name, others))
            for name in vars(Actions)
            if not name.startswith("_")
        ),
        Mount("/counting/static", FreshFiles(directory=STATIC)),
        Mount("/counting/examples", StaticFiles(directory=EXAMPLES)),
    ]
