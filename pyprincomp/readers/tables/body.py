"""The data lines of a text table: their normalisation, and the input that pandas parses."""

import codecs
import io
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from pyprincomp.errors import FileFormatError
from pyprincomp.readers.tables.layout import TableLayout

MIN_PARALLEL_BYTES = 5 * 2**20  # pandas parses a smaller file in one thread
_SCAN_BYTES = 2**17  # The masks of a chunk of this size stay in the processor's cache.
_NEWLINE, _COMMA = b"\n,"


class Body(NamedTuple):
    """The data lines, which are `data[start:]`. The offset avoids a copy of a large file."""

    data: bytes
    start: int
    line_count: int
    path: Path | None = None
    """A file with the same lines after its first `skipped_line_count`, which may end in CRLF."""
    skipped_line_count: int = 0

    def parse(self, read_csv: Callable[..., pd.DataFrame]) -> pd.DataFrame:
        """Return `read_csv` of the lines. pandas uses several threads only if it has a path."""
        if self.path is not None and len(self.data) >= MIN_PARALLEL_BYTES:
            with suppress(ValueError, OverflowError, OSError):
                frame = read_csv(self.path, skiprows=self.skipped_line_count, compression=None)
                # Otherwise quotes have joined lines, which may keep a CR or skip rows of data.
                if len(frame) == self.line_count:
                    return frame
        stream = io.BytesIO(self.data)
        stream.seek(self.start)
        return read_csv(stream)

    def is_padded(self, separator: str) -> bool:
        """Return whether a space follows every separator, and so is layout rather than text."""
        if separator == " ":
            return True
        escaped = re.escape(separator).encode()
        # A quoted cell is consumed whole, so that a separator within it does not count.
        tokens = re.compile(rb'"[^"]*"|(%b[^ \n%b])' % (escaped, escaped))
        has_separator = self.data.find(separator.encode(), self.start) >= 0
        return has_separator and not any(x[1] for x in tokens.finditer(self.data, self.start))


def normalize_bytes(data: bytes) -> tuple[bytes, bool]:
    """Return `data` as UTF-8 with LF line ends, without a byte order mark or a closing fence.

    The second value is true if pandas reads the same cells from the original `data`.
    """
    try:
        if not data.isascii():
            data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileFormatError(
            f"line {line} is not UTF-8 text; save the file as UTF-8, or give its encoding, as in "
            'encoding="cp1252" or encoding="utf-16" (--encoding on the command line)'
        ) from None
    is_unchanged = b"\0" not in data
    data = data.removeprefix(codecs.BOM_UTF8)
    data = data if is_unchanged else data.replace(b"\0", b"")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
    if b"\r" in data:  # After a line that ends in CR alone, pandas may drop an empty first cell.
        data, is_unchanged = data.replace(b"\r", b"\n"), False
    if b"\\" in data and re.search(rb'\\"[^,;\t\n]', data):  # write.table's quote within a text
        data, is_unchanged = data.replace(b'\\"', b'""'), False
    unfenced = data.removesuffix(b"```\n").removesuffix(b"```")
    return unfenced, is_unchanged and len(unfenced) == len(data)


def extract_body(data: bytes, layout: TableLayout, path: Path | None) -> Body:
    """Return the data lines, without those that hold only separators or a Markdown rule.

    `path` is a file with the cells of `data`, if there is one.
    """
    start = sum(map(len, islice(io.BytesIO(data), layout.skipped_line_count)))
    data, start = (data, start - 1) if start else (b"\n" + data, 0)
    separator = layout.separator.encode()
    padding = (b' \t":-' if separator == b"|" else b' \t"').replace(separator, b"")
    line_count, may_have_blank_line = _scan_lines(data, start, padding + separator)
    if may_have_blank_line:
        blank = rb"\n(?:[ \t]+|[%b]*%b[%b]*)(?![^\n])" % tuple(
            map(re.escape, (padding, separator, padding + separator))
        )
        remainder, removed_count = re.subn(blank, b"", memoryview(data)[start:])
        if removed_count:
            return Body(bytes(remainder), 0, line_count - removed_count)
    return Body(data, start, line_count, path, layout.skipped_line_count)


def _scan_lines(data: bytes, start: int, blank_bytes: bytes) -> tuple[int, bool]:
    """Count the non-empty lines after `start`, and return whether one may be all `blank_bytes`.

    Only the first two bytes of a line are tested, which is far faster than a regular expression.
    """
    codes, line_count = np.frombuffer(data, np.uint8), 0
    may_have_blank_line = data[-2:-1] == b"\n" and data[-1] in blank_bytes
    for offset in range(start, len(data), _SCAN_BYTES):
        chunk = codes[offset : offset + _SCAN_BYTES + 2]
        is_newline = chunk == _NEWLINE
        precedes_line = (is_newline[:-1] > is_newline[1:])[:_SCAN_BYTES]
        line_count += int(np.count_nonzero(precedes_line))
        may_be_blank = chunk <= _COMMA  # white space, quotes and punctuation, in one comparison
        for code in blank_bytes:
            if code > _COMMA:
                may_be_blank |= chunk == code
        pairs = may_be_blank[1:-1] & may_be_blank[2:]
        may_have_blank_line |= bool(np.count_nonzero(pairs & precedes_line[: len(pairs)]))
    return line_count, may_have_blank_line
