"""Reduce whatever an answer returns to JSON's types, the only ones that leave a sandbox."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

_NUMBERS = (int, float)


def plain(value: Any) -> Any:
    """Tuples, records and generators become lists; times and exact decimals become text."""
    # Nearly every value is one of these, and `match` takes several times as long to find that.
    if (kind := type(value)) is int or (kind is str and value.isascii()):
        return value
    match value:
        case str():
            return value.encode(errors="replace").decode()
        case list() | tuple():
            return [plain(item) for item in value]
        case None | bool():
            return value
        case int():
            return int(value)
        case float():
            return float(value)
        case bytes():
            return repr(value)
        case Decimal():
            digits = f"{value:f}"
            return digits.rstrip("0").rstrip(".") if "." in digits else digits
        case datetime():
            moment = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
            return moment.isoformat() + "Z"
        case date():
            return value.isoformat()
        case timedelta():
            return value.total_seconds()
        case Mapping():
            return {_key(key): plain(item) for key, item in value.items()}
        case set() | frozenset():
            return sorted(map(plain, value), key=order)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [plain(getattr(value, field.name)) for field in dataclasses.fields(value)]
    if hasattr(value, "dtype") and hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, Iterable):
        return [plain(item) for item in value]
    return f"<{type(value).__name__}>"


def order(value: Any) -> tuple[Any, ...]:
    """A hashable sort key under which any two plain values can be compared."""
    if isinstance(value, str):
        return (2, value)
    if isinstance(value, list):
        return (3, tuple(map(order, value)))
    if value is None:
        return (0,)
    if isinstance(value, _NUMBERS):
        return (1, value)
    return (4, tuple((key, order(item)) for key, item in sorted(value.items())))


def _key(key: Any) -> str:
    simple = plain(key)
    return simple if isinstance(simple, str) else json.dumps(simple, ensure_ascii=False)
