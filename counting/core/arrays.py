"""Two-dimensional arrays as they stand in JSON: rows, columns and base64 values."""

import base64
from typing import Annotated, Any

import numpy as np
from pydantic import PlainSerializer, PlainValidator


def _reader(dtype: str) -> PlainValidator:
    def decode(value: Any) -> np.ndarray:
        try:
            if not isinstance(value, np.ndarray):
                values = np.frombuffer(base64.b64decode(value["values"]), dtype)
                value = values.reshape(value["rows"], value["columns"])
        except (KeyError, OverflowError, TypeError) as error:
            raise ValueError("an array is not rows, columns and values") from error
        if not value.shape[1] or not np.isfinite(value).all():
            raise ValueError("an array holds something other than finite numbers")
        return value

    return PlainValidator(decode)


def _writer(dtype: str) -> PlainSerializer:
    def encode(array: np.ndarray) -> dict[str, Any]:
        values = base64.b64encode(array.astype(dtype).tobytes()).decode()
        return {"rows": array.shape[0], "columns": array.shape[1], "values": values}

    return PlainSerializer(encode)


Floats = Annotated[np.ndarray, _reader("<f4"), _writer("<f4")]
Bytes = Annotated[np.ndarray, _reader("i1"), _writer("i1")]
