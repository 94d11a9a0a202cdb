"""R's rules for names."""

import math
import re
from collections.abc import Collection, Iterable
from functools import lru_cache

CONSTANTS: frozendict[str, bool | float | None] = frozendict(
    {
        "TRUE": True,
        "FALSE": False,
        "NULL": None,
        "Inf": math.inf,
        **dict.fromkeys(["NaN", "NA", "NA_real_", "NA_integer_", "NA_character_"], math.nan),
    }
)
RESERVED_WORDS = frozenset(
    {"if", "else", "repeat", "while", "function", "for", "in", "next", "break", "NA_complex_"}
    | CONSTANTS.keys()
)

_VALID_START = re.compile(r"[^\W\d_]|\.(?![0-9])")
# Python counts superscripts and fractions as word characters, and R does not.
_INVALID = re.compile(r"[^\w.]|[²³¹¼-¾⁰⁴-⁹₀-₉⅐-⅟]")


def make_name(text: str) -> str:
    """Return R's `make.names(text)`: `body.weight` for `body weight`, and `X2x` for `2x`."""
    has_valid_start = _VALID_START.match(text) and not _INVALID.match(text)
    name = _INVALID.sub(".", text if has_valid_start else "X" + text)
    return name + "." if name in RESERVED_WORDS else name


def make_names(texts: Iterable[str], *, unique: bool = False) -> list[str]:
    """Return R's `make.names(texts)`. With `unique`, names that are already valid take priority."""
    texts = list(texts)
    names = [make_name(text) for text in texts]
    if unique:
        order = sorted(range(len(names)), key=lambda i: names[i] != texts[i])
        for i, name in zip(order, make_unique([names[i] for i in order]), strict=True):
            names[i] = name
    return names


def make_unique(names: list[str], separator: str = ".") -> list[str]:
    """Return R's `make.unique(names)`: a duplicate gets the first unused suffix `.1`, `.2`, ..."""
    used_names = set(names)
    suffix_by_name: dict[str, int] = {}
    result = []
    for name in names:
        candidate = name
        while name in suffix_by_name and candidate in used_names:
            suffix_by_name[name] += 1
            candidate = f"{name}{separator}{suffix_by_name[name]}"
        suffix_by_name.setdefault(name, 0)
        used_names.add(candidate)
        result.append(candidate)
    return result


def find_column(name: str, columns: Collection[str]) -> str | None:
    """Return the column that equals `name`, exactly or else after `make.names`, or None."""
    if name in columns:
        return name
    syntactic = make_name(name)
    if syntactic != name:
        return syntactic if syntactic in columns else None
    return _map_syntactic_names(tuple(columns)).get(name)


@lru_cache(maxsize=8)
def _map_syntactic_names(columns: tuple[str, ...]) -> dict[str, str]:
    return dict(zip(make_names(columns, unique=True), columns, strict=True))


def is_row_number(label: str) -> bool:
    """Return whether `label` is the text of a positive integer that a double holds exactly."""
    return label.isascii() and label.isdigit() and len(label) < 16 and label[0] != "0"
