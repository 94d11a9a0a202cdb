"""The public exceptions and warning, and helpers for their messages."""

import importlib
import os
import warnings
from collections.abc import Iterable
from contextvars import ContextVar
from types import ModuleType
lazy import difflib

_PACKAGE_PREFIXES = (os.path.dirname(__file__) + os.sep,)  # noqa: PTH120
IS_WARNING_SUPPRESSED = ContextVar("is_warning_suppressed", default=False)
"""Whether `warn` does nothing. Unlike a filter of `warnings`, it is cheap and local to a thread."""


class PyprincompError(ValueError):
    """The base class of every error that pyprincomp raises."""


class InputError(PyprincompError):
    """The base class of the errors that make a model's call invalid."""


class ArgumentError(InputError):
    """An argument has an invalid type, shape or value."""


class DataError(InputError):
    """The data cannot be analysed, for example because a value is infinite or no row is left."""


class FormulaError(InputError):
    """An R formula or expression cannot be parsed or evaluated."""


class UnsupportedError(InputError):
    """R accepts the input, but pyprincomp does not support it or it exceeds a stated limit."""


class FileFormatError(PyprincompError):
    """A file or text is malformed, ambiguous, or in an unknown format or version."""


class ComparisonError(PyprincompError):
    """A result has unknown or malformed quantities, or none in common with its reference."""


class ExecutionError(PyprincompError):
    """R or another program cannot be started, or did not reply."""


class MissingDependencyError(PyprincompError):
    """An optional dependency is not installed."""


class PyprincompWarning(UserWarning):
    """A warning that R gives too."""


def warn(message: str) -> None:
    """Issue a `PyprincompWarning` at the first stack frame outside this package."""
    if not IS_WARNING_SUPPRESSED.get():
        warnings.warn(message, PyprincompWarning, skip_file_prefixes=_PACKAGE_PREFIXES)


def format_suggestion(name: str, known: Iterable[str]) -> str:
    """Return a message suffix that suggests the `known` name closest to `name`, or ""."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return f"; did you mean '{by_lower_case[nearest[0]]}'?" if nearest else ""


def format_names(names: Iterable[str], max_count: int = 20) -> str:
    """Return the first `max_count` of `names`, quoted, and the number of the others."""
    quoted = [truncate_text(name) for name in names]
    suffix = f" and {len(quoted) - max_count:,} more" if len(quoted) > max_count else ""
    return ", ".join(quoted[:max_count]) + suffix or "none"


def import_extra(module: str, extra: str) -> ModuleType:
    """Import `module`, or raise an error that names the `extra` that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise MissingDependencyError(
            f"this needs {package}: install pyprincomp's '{extra}' extra, or pip install {package}"
        ) from error


def truncate_text(text: str) -> str:
    """Return `text` quoted, and truncated to 60 characters, for an error message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")
