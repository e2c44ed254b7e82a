"""Cut a file into blocks of whole lines, and pick out the lines that need a closer look."""

import io
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zlib_ng import gzip_ng, zlib_ng

from shufflelab.errors import InputError
from shufflelab.inputs.format import Clean

if TYPE_CHECKING:
    from shufflelab.inputs.matching import Cells

LONGEST_LINE = 8 * 2**20
"""In bytes, without the line ending."""

_BLOCK = 2**21
_HEAD = 2**16
# Python checks a smaller block in less time than it takes to import Arrow.
_WORTH_ARROW = 2**18
_GZIP = rb"\x1f\x8b"
_BZIP2 = rb"BZh\d(1AY&SY|\x17rE8P\x90)"
_NOT_TEXT = {
    rb"\xff\xfe|\xfe\xff": "UTF-16 text. Save it as UTF-8",
    rb"PK\x03\x04": "a zip archive or a spreadsheet. Unpack it, or save it as text",
    rb"(?s).{257}ustar[\0 ]": "a tar archive. Unpack it first",
    _GZIP + b"|" + _BZIP2: "compressed twice. Unpack it once first",
    rb"\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed, but not with gzip or bzip2. Unpack it first",
    rb"%PDF-\d": "a PDF document. Save it as text",
}


@dataclass(frozen=True)
class Block:
    """Some of a file's lines."""

    data: bytes
    """In UTF-8, each ending in LF."""
    count: int
    doubtful: Sequence[int]
    """The places, from 0, of the lines that are not known to be clean."""
    verbatim: bool
    """Whether `data` is just what lies on the disk."""
    unfinished: bool
    """Whether the last line had no line ending."""
    share: float | None
    """How much of the file has been read, unless it is a pipe."""
    cells: "Cells | None" = None
    """The lines cut into fields, if that is how all were found to be clean."""


def read_blocks(path: Path, clean: Clean | None) -> Iterator[Block]:
    """Every line of a text file, compressed or not."""
    done = 0
    for block, overlong in _examined(path, clean):
        done += block.count
        if overlong:
            raise InputError(
                f"{path}, line {done}: longer than the limit of {LONGEST_LINE >> 20} MiB."
            )
        yield block


def _examined(path: Path, clean: Clean | None) -> Iterator[tuple[Block, bool]]:
    threads = min(4, os.cpu_count() or 1)
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[tuple[Future[Block], bool]] = deque()
        for raw, verbatim, share in _chunks(path):
            # A block is far shorter than the limit, so only its last line can pass it.
            last = raw[raw.rfind(b"\n", 0, -1) + 1 :].removesuffix(b"\n").removesuffix(b"\r")
            examining = pool.submit(_examine, raw, clean, verbatim, share)
            ahead.append((examining, len(last) > LONGEST_LINE))
            if len(ahead) > threads:
                examining, overlong = ahead.popleft()
                yield examining.result(), overlong
        for examining, overlong in ahead:
            yield examining.result(), overlong


def _chunks(path: Path) -> Iterator[tuple[bytes, bool, float | None]]:
    """Runs of whole lines, with `Block.verbatim` and `Block.share`."""
    packing = None
    try:
        with path.open("rb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size if file.seekable() else 0
            data: Any = io.BufferedReader(file, _HEAD)
            if packing := _packing(path, data.peek()):
                data = io.BufferedReader(_unpacked(data, packing), _HEAD)
            head = data.peek()
            _refuse_other_kinds(path, head)
            # Some Mac programs still end every line with a carriage return alone.
            if mac := b"\r" in head and b"\n" not in head:
                data = io.TextIOWrapper(data, "latin-1")  # which leaves every other byte alone
            while raw := data.read(_BLOCK):
                raw += data.readline(LONGEST_LINE + 2)
                share = file.tell() / size if size and not file.closed else None
                yield raw.encode("latin-1") if mac else raw, not (packing or mac), share
    except (EOFError, OSError, zlib_ng.error) as error:  # type: ignore[misc]
        if reason := getattr(error, "strerror", None):
            raise InputError(f"Cannot read {path}: {reason}.") from error
        if isinstance(error, EOFError) or "Truncated" in str(error):
            raise InputError(
                f"{path} is a truncated {packing} file, or has stray bytes at its end. "
                "Fetch or copy it again."
            ) from error
        raise InputError(f"{path} is a damaged {packing} file: {error}.") from error


def _packing(path: Path, head: bytes) -> str | None:
    if not head:
        return {".gz": "gzip", ".bz2": "bzip2"}.get(path.suffix)
    return "gzip" if re.match(_GZIP, head) else "bzip2" if re.match(_BZIP2, head) else None


def _unpacked(data: Any, packing: str) -> Any:
    if not data.peek():
        raise EOFError  # even an empty text has a header
    if packing == "gzip":
        return gzip_ng.GzipNGFile(fileobj=data)  # twice as fast as Python's own
    import pyarrow as pa

    # Python's own reader reports no error at a damaged stream that is not the file's first.
    return pa.CompressedInputStream(data, "bz2")


def _refuse_other_kinds(path: Path, head: bytes) -> None:
    for start, kind in _NOT_TEXT.items():
        if re.match(start, head):
            raise InputError(f"{path} is {kind}.")
    # One stray NUL only spoils its own line.
    if head[:512].count(0) > 1:
        raise InputError(f"{path} holds NUL bytes, so it is binary or UTF-16, not UTF-8 text.")


def _examine(raw: bytes, clean: Clean | None, verbatim: bool, share: float | None) -> Block:
    if len(raw) < _WORTH_ARROW:
        clean = None
    if clean:
        from shufflelab.inputs import matching

        count, cells = matching.count_if_clean(raw, clean)
        if count:
            return Block(raw, count, (), verbatim, False, share, cells)
    data = _plain(raw)
    count = data.count(b"\n")
    doubtful = matching.unmatched(data, clean) if clean else range(count)
    unfinished = not raw.endswith((b"\n", b"\r"))
    return Block(data, count, doubtful, verbatim and data == raw, unfinished, share)


def _plain(raw: bytes) -> bytes:
    """A carriage return inside a line reads as a space, as engines differ on whether it ends it."""
    text = raw.decode(errors="replace")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n")
        text = text.removesuffix("\r").replace("\r", " ")
    text = text.removesuffix("\n") + "\n"
    if "\ufeff" in text:  # files joined with `cat` have one where each file began
        text = re.sub("(?m)^\ufeff+", "", text)
    return text.encode()
