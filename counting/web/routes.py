"""What the page asks of the server besides counting: previews, exports and links."""

import base64
import io
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from anyio import CapacityLimiter
from anyio.to_thread import run_sync
from PIL import Image
from pydantic import BaseModel, Field, ValidationError, validate_call
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from counting.batch import batch_csv
from counting.compare import comparison_figure
from counting.document import Box, Document
from counting.errors import CountingError, InputError
from counting.export import FORMATS, find_format
from counting.images import Photo
from counting.project import read_project
from counting.render import render
from counting.resources import EXAMPLES
from counting.web.shares import Shares
from counting.web.uploads import UploadGoneError, Uploads

STATIC = Path(__file__).parent / "static"
PREVIEW_SIDE, THUMBNAIL_SIDE = 2048, 240
MAX_BATCH = 1000


def _jpeg(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=90)
    return file.getvalue()


class TableRow(BaseModel):
    image: str
    count: int | float | None
    counts: dict[str, int] = {}
    error: str | None = None


class Actions:
    """Each public method answers POST /counting/<its name>, with the JSON body as its arguments."""

    def __init__(self, uploads: Uploads, shares: Shares) -> None:
        self._uploads, self._shares = uploads, shares

    def _job(self, photo: str, document: Any) -> tuple[Photo, Document]:
        loaded, parsed = self._uploads.photo(photo), Document.parse(document)
        if loaded.size != parsed.size:
            raise InputError("The work belongs to a photo of another size.")
        return loaded, parsed

    def _opened(self, project: Path) -> dict[str, Any]:
        photo, document = read_project(project)
        return {
            "file": base64.b64encode(photo.file or b"").decode(),
            "document": document.model_dump(),
        }

    def begin(self, photo: str) -> dict[str, Any]:
        """An empty document for a photo."""
        return Document(size=self._uploads.photo(photo).size).model_dump()

    def preview(self, photo: str, part: Box | None = None) -> bytes:
        """The upright photo, or a part of it for zooming in."""
        pixels = self._uploads.photo(photo).pixels
        if part:
            left, top, right, bottom = (max(0, round(value)) for value in part)
            pixels = pixels[top:bottom, left:right]
        if not pixels.size:
            raise InputError("That part lies outside the photo.")
        return _jpeg(Photo(pixels).reduced(PREVIEW_SIDE))

    def thumbnail(self, photo: str, document: Any) -> bytes:
        loaded, parsed = self._job(photo, document)
        return _jpeg(render(loaded.reduced(THUMBNAIL_SIDE), parsed))

    def export(self, photo: str, document: Any, ending: str) -> bytes:
        return FORMATS[find_format(ending)](*self._job(photo, document))

    def figure(self, photo: str, document: Any, raw: bool) -> bytes:
        return comparison_figure(*self._job(photo, document), raw)

    def table(self, rows: Annotated[list[TableRow], Field(max_length=MAX_BATCH)]) -> bytes:
        return batch_csv([row.model_dump() for row in rows])

    def open_project(self, photo: str) -> dict[str, Any]:
        return self._opened(self._uploads.path(photo))

    def share(self, photo: str, document: Any) -> dict[str, Any]:
        return self._shares.create(*self._job(photo, document))

    def open_share(self, link: str) -> dict[str, Any]:
        return self._opened(self._shares.find(link))

    def delete_share(self, link: str, secret: str) -> dict[str, Any]:
        self._shares.delete(link, secret)
        return {}


def page_routes(uploads: Uploads, shares: Shares) -> list[BaseRoute]:
    actions, limiter = Actions(uploads, shares), CapacityLimiter(4)

    def route(name: str, action: Callable[..., Any]) -> Route:
        def answer(arguments: Any) -> Response:
            result = action(**arguments)
            return (
                Response(result, media_type="application/octet-stream")
                if isinstance(result, bytes)
                else JSONResponse(result)
            )

        async def endpoint(request: Request) -> Response:
            try:
                return await run_sync(answer, await request.json(), limiter=limiter)
            except CountingError as error:
                return JSONResponse(
                    {"error": str(error)}, 410 if isinstance(error, UploadGoneError) else 400
                )
            except (ValidationError, ValueError, TypeError):
                return JSONResponse({"error": "The request is malformed. Reload the page."}, 400)

        return Route(f"/counting/{name}", endpoint, methods=["POST"])

    return [
        *(
            route(name, validate_call(getattr(actions, name)))
            for name in vars(Actions)
            if not name.startswith("_")
        ),
        Mount("/counting/static", StaticFiles(directory=STATIC)),
        Mount("/counting/examples", StaticFiles(directory=EXAMPLES)),
    ]
