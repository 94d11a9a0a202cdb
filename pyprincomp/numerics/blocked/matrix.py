"""An in-memory matrix that is read one block of rows at a time.

Every kernel either summarises a block and merges two summaries (`reduce_blocks`), or transforms the
rows of a block (`map_blocks`). No kernel allocates a temporary array of the size of the data, and
the same kernels process Dask partitions.
"""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np

from pyprincomp.errors import DataError
from pyprincomp.numerics.arrays import FloatArray, is_dask_array

type MatrixParts = FloatArray | Sequence[FloatArray]
# (block, weights) -> summary
type BlockReducer = Callable[[FloatArray, FloatArray | None], FloatArray]
# (summary, summary) -> summary
type BlockMerger = Callable[[FloatArray, FloatArray], FloatArray]
# (block, out): writes a row of `out` for each row of `block`
type BlockMapper = Callable[[FloatArray, FloatArray], object]
# (block, weights, out) -> summary
type BlockMapperReducer = Callable[[FloatArray, FloatArray | None, FloatArray], FloatArray]

SMALL_CELL_COUNT = 30_000  # up to this size, extended precision takes about a millisecond
BLOCK_CELL_COUNT = 48_000  # fits in the processor's cache
CACHED_BLOCK_ROW_COUNT = 400  # the minimum for a kernel that makes many temporary arrays
PRODUCT_BLOCK_ROW_COUNT = 6_000  # BLAS and numpy's loops reach their full speed at this length
MIN_PRODUCT_BLOCK_COUNT = 3  # limits a block, and thus its temporary arrays, to a part of the data
MAX_NARROW_COLUMN_COUNT = 32  # numpy is slow along rows of up to this length


@dataclass(frozen=True, eq=False)
class BlockedMatrix:
    """The matrix `hstack(parts) * column_scale - shift`, with a weight for each row.

    `factory.make_blocked_matrix` creates one, or its Dask subclass. With `fits_cache`, a block of a
    wide matrix is sized for the processor's cache, and otherwise for a fast matrix product.
    """

    parts: tuple[FloatArray, ...]
    weights: FloatArray | None = None
    column_scale: FloatArray | None = None
    shift: FloatArray | None = None
    fits_cache: bool = False

    @classmethod
    def from_parts(cls, parts: Sequence[FloatArray]) -> Self:
        """Return the matrix of `parts`. Raise `DataError` if their row counts differ."""
        if len(row_counts := set(map(len, parts))) > 1:
            raise DataError(f"the variables differ in length: {sorted(row_counts)}")
        return cls(tuple(parts))

    @functools.cached_property
    def column_count(self) -> int:
        return sum([part.shape[1] for part in self.parts])

    def with_shift(self, shift: FloatArray | None) -> Self:
        return type(self)(self.parts, self.weights, self.column_scale, shift, self.fits_cache)

    def reduce_blocks(
        self, summarise: BlockReducer, merge: BlockMerger = operator.add
    ) -> FloatArray:
        """Return the summaries of all blocks, merged in row order."""
        summaries = (summarise(block, weights) for _, block, weights in self._iterate_blocks())
        return functools.reduce(merge, summaries)

    def map_blocks(self, function: BlockMapper, column_count: int) -> FloatArray:
        """Return the matrix of `column_count` columns whose rows `function` writes."""
        result = self._allocate_result(column_count)
        for span, block, _ in self._iterate_blocks():
            function(block, result[span])
        return result

    def map_and_sum_blocks(
        self, function: BlockMapperReducer, column_count: int
    ) -> tuple[FloatArray, FloatArray]:
        """Return the results of `map_blocks` and of `reduce_blocks`, from one pass."""
        result = self._allocate_result(column_count)
        summaries = (function(block, w, result[span]) for span, block, w in self._iterate_blocks())
        return result, functools.reduce(operator.add, summaries)

    def sample_rows(self, row_count: int) -> FloatArray:
        """Return a copy of about `row_count` evenly spaced rows, unscaled and unshifted."""
        return self._copy_rows(slice(None, None, len(self.parts[0]) // row_count + 1))

    def concatenate_parts(self) -> FloatArray:
        """Return a new array of all rows, unscaled and unshifted."""
        order = self._select_order() if self.column_count > MAX_NARROW_COLUMN_COUNT else "F"
        result = np.empty((len(self.parts[0]), self.column_count), order=order)
        # A change of memory order is fast only within the cache.
        is_transposed = order == "F" and any(map(_is_row_major, self.parts))
        for span in self._split_rows(fits_cache=True) if is_transposed else [slice(None)]:
            self._copy_rows(span, result[span])
        return result

    def _allocate_result(self, column_count: int) -> FloatArray:
        # Writing a block to many separate columns is slow, and so is numpy along short rows.
        order: Literal["C", "F"] = "C" if column_count > MAX_NARROW_COLUMN_COUNT else "F"
        return np.empty((len(self.parts[0]), column_count), order=order)

    def _copy_rows(self, span: slice, out: FloatArray | None = None) -> FloatArray:
        return np.concatenate([part[span] for part in self.parts], axis=1, out=out)

    def _split_rows(self, fits_cache: bool) -> list[slice]:
        """Return the row range of each block. A matrix without rows has one empty block."""
        row_count, width = len(self.parts[0]), max(self.column_count, 1)
        # A summary is `width` by `width`, so a block with fewer rows would save no memory.
        height = max(BLOCK_CELL_COUNT // width, CACHED_BLOCK_ROW_COUNT, width)
        if row_count <= height:
            return [slice(0, row_count)]
        if not fits_cache:
            max_height = -(-row_count // MIN_PRODUCT_BLOCK_COUNT)
            height = max(height, min(PRODUCT_BLOCK_ROW_COUNT, max_height))
        return [slice(i, min(i + height, row_count)) for i in range(0, row_count, height)]

    def _select_order(self) -> Literal["C", "F"]:
        """Return the memory order into which `parts` are copied fastest."""
        min_width = 0 if len(self.parts) == 1 else MAX_NARROW_COLUMN_COUNT
        is_row_major = any(part.shape[1] > min_width and _is_row_major(part) for part in self.parts)
        return "C" if is_row_major else "F"

    def _iterate_blocks(self) -> Iterator[tuple[slice, FloatArray, FloatArray | None]]:
        """Yield each block's row range, values and weights.

        A block must not be modified, and the next one may overwrite it.
        """
        spans, buffer = self._split_rows(self.fits_cache), None
        if len(spans) > 1:
            buffer = np.empty((spans[0].stop, self.column_count), order=self._select_order())
        for span in spans:
            out = None if buffer is None else buffer[: span.stop - span.start]
            weights = None if self.weights is None else self.weights[span]
            yield span, self._read_block(span, out), weights

    def _read_block(self, span: slice, out: FloatArray | None) -> FloatArray:
        """Return the rows `span`, scaled and shifted, in `out` unless they can be a view."""
        if out is not None and self.shift is not None and self.column_scale is None:
            start = 0
            for part in self.parts:  # one pass both copies and shifts
                columns = slice(start, start := start + part.shape[1])
                np.subtract(part[span], self.shift[columns], out=out[:, columns])
            return out
        block = self.parts[0][span] if len(self.parts) == 1 else self._copy_rows(span, out)
        if self.column_scale is not None:
            block = np.multiply(block, self.column_scale, out=out)
        return block if self.shift is None else np.subtract(block, self.shift, out=out)


def convert_to_parts(data: MatrixParts) -> list[FloatArray]:
    """Return `data` as a list of float64 matrices, copying only to convert the type."""
    arrays: Sequence[Any] = data if isinstance(data, (list, tuple)) else [data]
    parts = (a.astype(np.float64) if is_dask_array(a) else np.asarray(a, float) for a in arrays)
    return [part[:, None] if part.ndim == 1 else part for part in parts]


def prepend_intercept(data: MatrixParts) -> list[FloatArray]:
    """Return the parts of `data` after a column of ones, which allocates no memory."""
    parts = convert_to_parts(data)
    if is_dask_array(parts[0]):
        return [np.ones_like(parts[0][:, :1]), *parts]
    return [np.broadcast_to(1.0, (len(parts[0]), 1)), *parts]


def _is_row_major(matrix: FloatArray) -> bool:
    return bool(matrix.shape[1] > 1 and abs(matrix.strides[0]) > abs(matrix.strides[1]))
