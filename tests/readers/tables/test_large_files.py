"""A file that pandas parses from its path gives the frame, or the error, of the same stream."""

import gzip
import io
import random
import warnings
from pathlib import Path

import pandas as pd
import pytest

from pyprincomp import read_table
from pyprincomp.errors import FileFormatError
from pyprincomp.readers.tables import body

# Each is written in a row that the layout's sample does not include.
UNSAMPLED_ROWS = [
    "1.5,2.5,low",
    "1.0,2.5,low",
    "NA,NA,NA",
    "1,2.5",
    "1,2.5,low,surplus",
    ",2.5,low",
    "\n,2.5,low",
    ",,",
    ",",
    " ",
    "",
    "TRUE,2.5,007",
    "n/a,2.5,low",
    "1,2.5,nu\0ll",
    '1,2.5,"a \\"b\\" c"',
    '1,2.5,"two\n3,4.5,lines"',
    '1,2.5,"never closed',
    "```",
]
HEADERS = ["n,x,group\n", "\ufeffn,x,group\n", "Title\n\nn,x,group\n", '"n\nm",x,group\n', ""]


def read_outcome(source, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            frame = read_table(source, **options)
        except FileFormatError as error:
            return str(error)
    return frame.dtypes.to_dict(), frame.to_csv(), [str(x.message) for x in caught]


def make_lines(row_count=150):
    generator, levels = random.Random(0), ["low", "high"]
    return [f"{i},{generator.random()!r},{generator.choice(levels)}" for i in range(row_count)]


@pytest.fixture
def path(tmp_path, monkeypatch):
    """A file that is parsed from its path, however small it is."""
    monkeypatch.setattr(body, "MIN_PARALLEL_BYTES", 0)
    return tmp_path / "data.csv"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("row", UNSAMPLED_ROWS)
def test_unusual_row_is_read_identically(row, newline, path):
    for ending in ("", "\n", "\n1,2.5,low\n"):
        text = "\n".join(["n,x,group", *make_lines(), row]) + ending
        path.write_bytes(text.replace("\n", newline).encode())
        assert read_outcome(path) == read_outcome(io.StringIO(text))


@pytest.mark.parametrize("header", [*HEADERS, '# ,"open\nn,x,group\n'])
def test_lines_above_the_data_are_skipped_identically(header, path):
    text = header + "\n".join(make_lines()) + '\n1,2.5,"low"\n2,2.5,low\n'
    path.write_text(text)
    assert read_outcome(path) == read_outcome(io.StringIO(text))
    assert len(read_table(path)) == 152


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", [",", "\t"])
def test_empty_first_cell_of_the_first_row_is_kept(newline, separator, path):
    rows = [["a", "b", "c"], ["", "10.5", "20.5"], *[["1.5", "2.5", "3.5"]] * 3]
    path.write_bytes(newline.join(map(separator.join, rows)).encode())
    assert read_table(path).iloc[0].fillna(0).tolist() == [0, 10.5, 20.5]


def test_compressed_or_recoded_file_is_not_parsed_from_its_path(path):
    text = "x,name\n1.5,Ã©\n2.5,b\n"  # In cp1252, these bytes are also valid UTF-8.
    path.write_bytes(text.encode("cp1252"))
    assert read_table(path, encoding="cp1252")["name"].tolist() == ["Ã©", "b"]
    path.write_bytes(gzip.compress(text.encode()))
    assert read_table(path)["name"].tolist() == ["Ã©", "b"]


@pytest.mark.parametrize("scan_bytes", [1, 2, 3, 64])
@pytest.mark.parametrize("blank", [";", ";;", ' "";'])
def test_blank_row_is_removed_at_any_offset(scan_bytes, blank, monkeypatch):
    monkeypatch.setattr(body, "_SCAN_BYTES", scan_bytes)
    for text in (f"x;y\n1;2\n{blank}\n3;4\n", f"x;y\n1;2\n3;4\n{blank}"):
        assert read_table(io.StringIO(text)).to_numpy().tolist() == [[1, 2], [3, 4]]


def test_large_file_is_parsed_once_from_its_path_with_exact_doubles(tmp_path, monkeypatch):
    sources, read_csv = [], pd.read_csv
    monkeypatch.setattr(pd, "read_csv", lambda x, **k: sources.append(x) or read_csv(x, **k))
    lines, path = make_lines(200_000), tmp_path / "data.csv"
    path.write_text("\r\n".join(["n,x,group", *lines, "", ""]), newline="")
    assert path.stat().st_size > body.MIN_PARALLEL_BYTES
    expected = [[int(n), float(x), group] for n, x, group in (x.split(",") for x in lines)]
    assert read_table(path).to_numpy().tolist() == expected
    assert sources == [Path(path)]


def test_text_that_resembles_numbers_in_a_long_run_is_unchanged(tmp_path):
    codes, path = [f"a{i}" for i in range(300_000)] + ["007"] * 290_000, tmp_path / "data.csv"
    path.write_text("x,code\n" + "".join(f"1.5,{code}\n" for code in codes))
    assert read_table(path)["code"].tolist() == codes
