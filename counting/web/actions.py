"""What the page asks of the server besides counting: pictures, exports and links."""

import base64
import io
from typing import Annotated, Any

import numpy as np
from PIL import Image
from pydantic import Field

from counting.core.errors import InputError
from counting.core.model import Box
from counting.core.photo import Photo
from counting.core.tally import panel_tallies
from counting.drawing.close_ups import close_ups
from counting.drawing.comparison import comparison_figure
from counting.io.exports.spreadsheets import counts_csv, photo_row
from counting.io.files import read_file
from counting.io.project import load_json, parse_record
from counting.learning.clicks import Learner
from counting.learning.lessons import learn_lesson
from counting.saving import exported, with_outlines
from counting.web.page_counts import PageCounts
from counting.web.shares import Shares
from counting.web.uploads import MAX_JSON_VALUES, SentJob, Uploads
from counting.web.visitors import current_visitor

PREVIEW_SIDE = 2048


def _jpeg(pixels: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=90)
    return file.getvalue()


class Actions:
    """Each public method answers POST /counting/<its name>, with the JSON body as its arguments.

    Those about one photo take the job's first.
    """

    def __init__(self, uploads: Uploads, shares: Shares, counts: PageCounts) -> None:
        self._uploads, self._shares, self._counts = uploads, shares, counts

    def _photo(self, job: SentJob) -> Photo:
        return self._uploads.job(job).photo(job.record.photos[0])

    def ping(self) -> dict[str, Any]:
        return {}

    def cancel(self, ticket: Annotated[str, Field(max_length=64)]) -> dict[str, Any]:
        self._counts.cancel(ticket)
        return {}

    def inspect(self, job: SentJob) -> dict[str, Any]:
        photo = self._photo(job)
        return {"size": photo.size, "facts": photo.facts.model_dump()}

    def preview(
        self,
        job: SentJob,
        side: Annotated[int, Field(gt=0, le=PREVIEW_SIDE)],
        part: Box | None = None,
    ) -> bytes:
        """The upright photo, or a part of it for zooming in."""
        pixels = self._photo(job).pixels
        if part:
            left, top, right, bottom = (max(0, round(value)) for value in part)
            pixels = pixels[top:bottom, left:right]
        if not pixels.size:
            raise InputError("That part lies outside the photo.")
        return _jpeg(Photo(pixels).reduced(side))

    def learn(self, job: SentJob) -> dict[str, Any]:
        """How the candidates follow the corrections and the lesson. No network runs."""
        learner = Learner.of(job.record, job.record.photos[0])
        taught = learner and learner.taught()
        return {"taught": taught and taught.model_dump()}

    def lesson(self, job: SentJob) -> dict[str, Any]:
        """From all the photos that are sent."""
        lesson = learn_lesson(job.record, job.record.photos)
        return {"lesson": lesson and lesson.model_dump()}

    def doubtful(self, job: SentJob) -> dict[str, Any]:
        """The rows of the candidates to ask about, each with a close-up."""
        if not (learner := Learner.of(job.record, job.record.photos[0])):
            return {"rows": [], "pictures": []}
        rows = learner.doubtful()
        pictures = close_ups(self._photo(job), learner.objects[rows], learner.detection.object_size)
        return {
            "rows": rows,
            "pictures": [base64.b64encode(_jpeg(one)).decode() for one in pictures],
        }

    def outline(self, job: SentJob) -> dict[str, Any]:
        outlines = with_outlines(self._uploads.job(job), job.record.photos[0]).outlines
        return {"outlines": outlines and outlines.model_dump()}

    def export(self, job: SentJob, ending: str) -> bytes:
        return exported(self._uploads.job(job), ending)

    def table(self, job: SentJob) -> bytes:
        return counts_csv([photo_row(tally) for tally in self._uploads.job(job).tallies()])

    def figure(self, job: SentJob, raw: bool) -> bytes:
        return comparison_figure(
            self._photo(job), panel_tallies(job.record, job.record.photos[0]), raw
        )

    def read_record(self, upload: str) -> bytes:
        """An uploaded record of any version, checked and in today's."""
        text = read_file(self._uploads.path(upload))
        return (
            parse_record(load_json(text, "That file", MAX_JSON_VALUES)).model_dump_json().encode()
        )

    def share(self, job: SentJob) -> dict[str, Any]:
        return self._shares.create(self._uploads.job(job), current_visitor.get())

    def open_share(self, link: str) -> bytes:
        return read_file(self._shares.find(link))

    def delete_share(self, link: str, secret: str) -> dict[str, Any]:
        self._shares.delete(link, secret)
        return {}
