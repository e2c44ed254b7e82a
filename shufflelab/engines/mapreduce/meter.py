"""A task's protocols, counting what passes through them."""

import reprlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import repeat
from operator import length_hint
from typing import Any

from mrjob.protocol import TextValueProtocol

from shufflelab.engines.mapreduce.quick_json import QuickJSON

Pair = tuple[Any, Any]

_RECORDS_A_MARK = 20_000
_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 120


class Meter:
    """It also knows which line the job is at, and calls `mark` as the job gets further."""

    blame: Callable[[BaseException, str], None]

    def __init__(self, read: Callable[[bytes], Pair], write: Callable[[Any, Any], bytes]) -> None:
        self._read, self._write = read, write
        self.records_in = self.bytes_in = self.records_out = 0
        self.mark: Callable[[int], None] = lambda records: None
        self._lines: list[bytes] = []
        self._unread: Iterator[Any] = iter(())

    def doing(self) -> str:
        """To end the sentence "The mapper was ..."."""
        if not self._lines:
            return "starting"
        line = self._lines[-1 - length_hint(self._unread)]
        return f"at {_brief.repr(line.decode(errors='replace'))}"

    def read(self, line: bytes) -> Pair:
        self._count([line], len(line))
        return self._read(line)

    def read_batch(self, ended: list[bytes]) -> Iterator[Pair]:
        """The pairs on some lines that still have their endings, with far fewer calls."""
        lines = list(map(bytes.rstrip, ended, repeat(b"\r\n")))
        self._count(lines, sum(map(len, lines)))
        pairs = _read_all(getattr(self._read, "__self__", None), lines)
        unread: Iterator[Any] = iter(pairs) if pairs else iter(lines)
        self._unread = unread
        return unread if pairs else map(self._read, unread)

    def writer(self, send: Callable[[bytes], object] | None = None) -> Callable[[Any, Any], bytes]:
        """A function that encodes a pair, and gives the whole line to `send` if there is one."""
        encode = self._write

        def write(key: Any, value: Any) -> bytes:
            self.records_out += 1
            try:
                line = encode(key, value)
            except Exception as error:
                self.blame(error, f"yielding {_brief.repr((key, value))}, which has to be encoded")
                raise
            if send:
                send(line + b"\n")
            return line

        return write

    def _count(self, lines: list[bytes], size: int) -> None:
        self._lines = lines
        self.records_in += len(lines)
        self.bytes_in += size + len(lines)
        if self.records_in % _RECORDS_A_MARK < len(lines):
            self.mark(_RECORDS_A_MARK)


def _read_all(protocol: object, lines: list[bytes]) -> list[Pair] | None:
    """None if the protocol has to read these lines one by one."""
    if isinstance(protocol, QuickJSON):
        return protocol.read_all(lines)
    if type(protocol) is TextValueProtocol:
        with suppress(UnicodeDecodeError):
            return list(zip(repeat(None), map(bytes.decode, lines)))
    return None
