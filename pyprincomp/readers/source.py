"""Read the bytes of a file, of standard input or of an open stream, within a size limit."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from compression import zstd
from pathlib import Path
from typing import IO, Any

from pyprincomp.errors import FileFormatError

type Source = str | os.PathLike[str] | IO[str] | IO[bytes]

MAX_FILE_BYTES = 2**31
"""The maximum size of one source, before and after decompression."""

# The compressions that saveRDS offers, which read.csv also opens.
_COMPRESSIONS = frozendict(
    {
        b"\x1f\x8b": gzip,
        b"BZh9": bz2,
        b"\xfd7zXZ": lzma,
        b"\x28\xb5\x2f\xfd": zstd,
    }
)
_READ_ERRORS = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
)
_RDS = re.compile(rb"X\n\0\0\0[\2\3]|A\r?\n[23]\r?\n\d{6}\r?\n(?:131840|197888)\r?\n")


def read_bytes(source: Source) -> bytes:
    """Return the decompressed content of a path, of "-" (standard input) or of an open file."""
    return read_content(source)[0]


def read_content(source: Source) -> tuple[bytes, Path | None]:
    """Return `read_bytes`, and the path of a regular file that holds those bytes, if one does."""
    path = None
    try:
        if source == "-":
            data = _read_stream(getattr(sys.stdin, "buffer", sys.stdin))
        elif isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            _check_size(size := path.stat().st_size)
            with path.open("rb") as file:
                data = _read_stream(file, size)
            path = path.absolute() if path.is_file() else None
        else:
            data = _read_stream(source)
        for magic, module in _COMPRESSIONS.items():
            if data.startswith(magic):
                data, path = _read_stream(module.open(io.BytesIO(data))), None
    except FileFormatError:
        raise
    except _READ_ERRORS as error:
        reason = getattr(error, "strerror", None) or error
        raise FileFormatError(
            f"cannot read '{getattr(source, 'name', source)}': {reason}"
        ) from None
    return data, path


def is_rds(data: bytes) -> bool:
    return _RDS.match(data) is not None


def _read_stream(stream: IO[Any], expected_size: int = 0) -> bytes:
    """Return all of `stream`. Content of `expected_size` is one chunk, which is not copied."""
    chunks, size = [], 0
    while chunk := stream.read(max(2**24, expected_size - size)):
        chunks.append(chunk.encode() if isinstance(chunk, str) else chunk)
        size += len(chunks[-1])
        _check_size(size)
    return b"".join(chunks)


def _check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise FileFormatError(f"the file is larger than the limit of {MAX_FILE_BYTES:,} bytes")
