"""What the gate sees of a value that JSON has no form for."""

import dataclasses
import datetime
import decimal
import enum
import numbers
import os
from collections.abc import Mapping, Sequence, Set


def plain(value: object) -> object:
    """A dict, list, number or string. The gate reads what is inside it the same way."""
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, decimal.Decimal | numbers.Real):
        return float(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value).decode(errors="backslashreplace")
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Set):
        return sorted(value, key=repr)
    if isinstance(value, Sequence) and not isinstance(value, range):
        return list(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if callable(model_dump := getattr(value, "model_dump", None)) and not isinstance(value, type):
        return dict(model_dump())
    return str(value)
