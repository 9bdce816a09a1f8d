"""The base of all validated data, and the types that it shares."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError

from counting.core.errors import InputError
from counting.core.limits import MAX_CLASSES, MAX_REGION_CORNERS

Coordinate = Annotated[FiniteFloat, Field(ge=-1e9, le=1e9)]  # in pixels of the upright photo
Point = tuple[Coordinate, Coordinate]
Box = tuple[Coordinate, Coordinate, Coordinate, Coordinate]  # left, top, right, bottom
Polygon = Annotated[list[Point], Field(min_length=3, max_length=MAX_REGION_CORNERS)]
Label = Annotated[int, Field(ge=0, lt=MAX_CLASSES)]  # an index into the names of the classes
Self = TypeVar("Self", bound="Model")


class Model(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, arbitrary_types_allowed=True, defer_build=True
    )

    def changed(self: Self, **changes: Any) -> Self:
        return self.model_copy(update=changes)

    @classmethod
    def parse(cls: type[Self], data: Any, subject: str = "") -> Self:
        """Validate, with the first fault as an InputError about `subject`."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            first = error.errors()[0]
            cause = first.get("ctx", {}).get("error")
            place = ".".join(map(str, first["loc"]))
            reason = str(cause) if isinstance(cause, InputError) else f"{place}: {first['msg']}."
            raise InputError(f"{subject} is not valid: {reason}" if subject else reason) from None
