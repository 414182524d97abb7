"""The base of every part of the signature file."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Immutable plain data that refuses unknown fields and numbers that are not finite."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def require_shape(name: str, rows: list[list[float]], height: int, width: int) -> None:
    if len(rows) != height or any(len(row) != width for row in rows):
        raise ValueError(f"{name} needs {height} rows of {width} values")
