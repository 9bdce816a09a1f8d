"""A job's record together with its photos."""

from collections.abc import Mapping
from dataclasses import dataclass

from counting.core.errors import InputError
from counting.core.options import BoxedPhoto, Options, parse_options
from counting.core.photo import Photo
from counting.core.record import Entry, JobRecord
from counting.core.tally import Tally
from counting.io.images import decode_photo, encode_pixels, load_photo


@dataclass(frozen=True, eq=False)
class JobContents:
    record: JobRecord
    files: Mapping[str, bytes | Photo]  # by `Entry.file`: as it was saved, or already decoded

    def photo(self, entry: Entry) -> Photo:
        photo = self._read(entry)
        if entry.size not in (None, photo.size):
            raise InputError(f"{entry.name} is not the size that its project states.")
        return photo

    def _read(self, entry: Entry) -> Photo:
        source, reading = self.files[entry.file], self.record.reading_of(entry)
        if isinstance(source, Photo):
            return load_photo(source, reading) if source.file else source
        return decode_photo(source, entry.name, reading)

    def file(self, entry: Entry) -> bytes:
        source = self.files[entry.file]
        return (source.file or encode_pixels(source)) if isinstance(source, Photo) else source

    def tallies(self) -> list[Tally]:
        return [Tally(self.record, entry) for entry in self.record.counted_photos]

    def boxed_photo(self, entry: Entry) -> BoxedPhoto:
        photo = self.photo(entry)
        if entry.facts.brightness and not photo.facts.brightness:  # a plain copy of a deep picture
            photo = Photo(photo.pixels, photo.name, facts=entry.facts)
        drawn = parse_options(classes=self.record.classes_on(entry), negatives=entry.boxes_of(None))
        drawn = drawn.within(photo.size)
        return BoxedPhoto(photo, drawn.classes, drawn.negatives)

    def question(self, entry: Entry, method: str, **more: object) -> tuple[Photo, Options]:
        """A photo, and what to ask of a method to count it as the job says."""
        settings, lender = self.record.settings.changed(method=method), self.record.lender_of(entry)
        given = (
            settings.used()
            | {"region": self.record.region_of(entry)}
            | {name: one for name, one in more.items() if one}
        )
        classes = self.record.classes_on(entry)
        if settings.spec.tells_kinds_apart:
            given["negatives"] = entry.boxes_of(None)
            if not more.get("find_examples"):
                given |= {"exemplars": self.boxed_photo(lender)} if lender else {"classes": classes}
        elif settings.spec.needs_boxes:
            given["boxes"] = next(iter(classes.values()), None)
        photo = self.photo(entry)
        return photo, parse_options(**given).within(photo.size)
