"""The one table of objects: a row for each, and columns by name."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from pydantic_core import core_schema

from counting.core.limits import MAX_OBJECTS

# Every table has these. The box is the method's guess at the object's extent, not a measurement.
COLUMNS = {
    "x": float, "y": float, "label": int, "confidence": float,
    "box_width": float, "box_height": float,
}  # fmt: skip


class Objects:
    """Index it with a name for a column, or with a mask or indices for those rows."""

    def __init__(self, columns: Mapping[str, Any]) -> None:
        self._columns = {name: np.asarray(one, COLUMNS.get(name)) for name, one in columns.items()}
        if missing := COLUMNS.keys() - columns.keys():
            raise ValueError(f"the objects have no column {min(missing)}")
        if {one.shape[:1] for one in self._columns.values()} != {(self["x"].size,)} or any(
            self[name].ndim != 1 for name in COLUMNS
        ):
            raise ValueError("the objects' columns differ in length")

    @classmethod
    def at(cls, points: Any, sides: Any, **columns: Any) -> "Objects":
        """From (N, 2) points and their boxes' sides. One value may stand for a whole column."""
        points = np.reshape(points, (-1, 2))
        (x, y), (width, height) = points.T, np.broadcast_to(sides, points.shape).T
        given = {"label": 0, "confidence": 1} | columns
        filled = {name: np.broadcast_to(one, x.shape) for name, one in given.items()}
        return cls({"x": x, "y": y, "box_width": width, "box_height": height} | filled)

    @classmethod
    def join(cls, tables: Sequence["Objects"]) -> "Objects":
        """The rows of all, in the columns that they share."""
        shared = [name for name in tables[0].keys() if all(name in one.keys() for one in tables)]  # noqa: SIM118
        return cls({name: np.concatenate([one[name] for one in tables]) for name in shared})

    def __len__(self) -> int:
        return len(self["x"])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, str):
            return self._columns[index]
        return Objects({name: column[index] for name, column in self._columns.items()})

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Objects) and self.to_lists() == other.to_lists()

    def keys(self) -> list[str]:
        return list(self._columns)

    def with_columns(self, **columns: Any) -> "Objects":
        filled = {
            name: np.broadcast_to(one, (len(self), *np.shape(one)[1:]))
            for name, one in columns.items()
        }
        return Objects(self._columns | filled)

    def standard(self) -> "Objects":
        """Without the columns that were added."""
        return Objects({name: self[name] for name in COLUMNS})

    @property
    def points(self) -> np.ndarray:
        return np.column_stack([self["x"], self["y"]])

    @property
    def sides(self) -> np.ndarray:
        return np.column_stack([self["box_width"], self["box_height"]])

    def rows(self, *names: str) -> Iterator[tuple[Any, ...]]:
        return zip(*(self[name].tolist() for name in names), strict=True)

    def to_lists(self) -> dict[str, list[Any]]:
        return {name: column.tolist() for name, column in self._columns.items()}

    @classmethod
    def _validated(cls, value: Any) -> "Objects":
        try:
            table = value if isinstance(value, Objects) else cls(value)
        except (AttributeError, TypeError, OverflowError) as error:
            raise ValueError("the objects are not columns of numbers") from error
        if len(table) > MAX_OBJECTS:
            raise ValueError(f"there are more than {MAX_OBJECTS:,} objects")
        if not all((np.abs(table[name]) <= 1e9).all() for name in COLUMNS):
            raise ValueError("an object's value is not a finite number")
        return table

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            cls._validated,
            serialization=core_schema.plain_serializer_function_ser_schema(cls.to_lists),
        )
