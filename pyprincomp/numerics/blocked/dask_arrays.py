"""A blocked matrix of Dask arrays. Each partition is processed as an in-memory blocked matrix."""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, Self, override

import numpy as np
lazy import dask.array as da
lazy from dask.base import compute
lazy from dask.delayed import delayed

from pyprincomp.numerics.arrays import FloatArray, is_dask_array
from pyprincomp.numerics.blocked.matrix import (
    BlockedMatrix,
    BlockMapper,
    BlockMapperReducer,
    BlockMerger,
    BlockReducer,
)

FAN_IN = 8  # the number of summaries that one task merges


class PartitionedMatrix(BlockedMatrix):
    """A `BlockedMatrix` whose parts are Dask arrays. Results with a row per input row are lazy."""

    @classmethod
    @override
    def from_parts(cls, parts: Sequence[FloatArray]) -> Self:
        return cls(_align_partitions(super().from_parts(compute_chunk_sizes(parts)).parts))

    @override
    def reduce_blocks(
        self, summarise: BlockReducer, merge: BlockMerger = operator.add
    ) -> FloatArray:
        level = self._delay_by_partition(lambda local: local.reduce_blocks(summarise, merge))
        merge_all = delayed(_bind_error_state(lambda *group: functools.reduce(merge, group)))
        while len(level) > 1:
            level = [merge_all(*level[i : i + FAN_IN]) for i in range(0, len(level), FAN_IN)]
        return np.asarray(level[0].compute())

    @override
    def map_blocks(self, function: BlockMapper, column_count: int) -> FloatArray:
        arrays = self._list_arrays()
        task = self._make_task(lambda local: local.map_blocks(function, column_count))
        chunks = (arrays[0].chunks[0], (column_count,))
        result: FloatArray = da.map_blocks(task, *arrays, chunks=chunks, meta=np.empty((0, 0)))
        return result

    @override
    def map_and_sum_blocks(
        self, function: BlockMapperReducer, column_count: int
    ) -> tuple[FloatArray, FloatArray]:
        return (
            self.map_blocks(lambda block, out: function(block, None, out), column_count),
            self.reduce_blocks(
                lambda block, w: function(block, w, np.empty((len(block), column_count)))
            ),
        )

    @override
    def sample_rows(self, row_count: int) -> FloatArray:
        """Sample the first partition only."""
        samples = self._delay_by_partition(lambda local: local.sample_rows(row_count))
        return np.array(samples[0].compute())

    @override
    def concatenate_parts(self) -> FloatArray:
        return np.concatenate(self.parts, axis=1)

    def _list_arrays(self) -> tuple[Any, ...]:
        """Return the parts, followed by the weights as a column."""
        weights = [] if self.weights is None else [self.weights[:, None]]
        return _align_partitions([*self.parts, *weights])

    def _make_task(self, function: Callable[[BlockedMatrix], FloatArray]) -> Callable[..., Any]:
        """Return a task that applies `function` to one partition of each of `_list_arrays()`."""
        # The task must not refer to `self`, or the whole graph would be sent to each worker.
        part_count, options = len(self.parts), (self.column_scale, self.shift, self.fits_cache)

        def run_task(*blocks: FloatArray) -> FloatArray:
            weights = blocks[part_count][:, 0] if len(blocks) > part_count else None
            return function(BlockedMatrix(blocks[:part_count], weights, *options))

        return _bind_error_state(run_task)

    def _delay_by_partition(self, function: Callable[[BlockedMatrix], FloatArray]) -> list[Any]:
        task = delayed(self._make_task(function))
        partitions = zip(*map(_list_partitions, self._list_arrays()), strict=True)
        return [task(*blocks) for blocks in partitions]


def compute_chunk_sizes(parts: Sequence[Any]) -> list[Any]:
    """Return `parts` with known partition lengths, which arrays made from a Dask frame lack."""
    parts = list(parts)
    unknown = [i for i, part in enumerate(parts) if np.isnan(part.shape[0])]
    counts = [[delayed(len)(block) for block in _list_partitions(parts[i])] for i in unknown]
    for i, row_counts in zip(unknown, compute(*counts), strict=True):
        part = parts[i]
        parts[i] = da.Array(part.dask, part.name, (tuple(row_counts), part.chunks[1]), meta=part)
    return parts


def _align_partitions(parts: Sequence[Any]) -> tuple[FloatArray, ...]:
    """Return Dask arrays of whole rows, partitioned like the widest Dask array in `parts`."""
    row_counts = max(filter(is_dask_array, parts), key=lambda part: part.shape[1]).chunks[0]
    # A copy shares the graph, and is unaffected by a later assignment to the original.
    return tuple(da.asarray(part).rechunk((row_counts, -1)).copy() for part in parts)


def _list_partitions(array: Any) -> list[Any]:
    # Without optimisation, x and y that come from one source still share its tasks.
    return list(array.to_delayed(optimize_graph=False)[:, 0])


def _bind_error_state(function: Callable[..., FloatArray]) -> Callable[..., FloatArray]:
    """Return `function` wrapped to run on a worker under the caller's `np.errstate`."""
    state: Any = np.geterr()

    def run_task(*arrays: FloatArray) -> FloatArray:
        with np.errstate(**state):
            return function(*arrays)

    return run_task
