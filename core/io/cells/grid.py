"""The grid of cells that every format is read into, and vectorized operations on its columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...utils.cancellation import check_cancelled
from ...utils.types import BoolArray, IntArray
from ..grouped_arrays import Segments
from ..notes import Answer, Note

# Text is trimmed, with "" for an empty cell; a categorical column is dictionary-encoded text. Numeric, date and
# timestamp columns of a DataFrame keep their Arrow type, with null for an empty cell.
type Cells = pa.Array
MAX_PREVIEW_ROWS = 5
SAMPLE_SIZE = 60
_PROBE_BYTES = 10_000


@dataclass(frozen=True, eq=False)
class Grid:
    """Equal-length columns of cells, with no distinction between header and data rows."""

    columns: tuple[Cells, ...]
    lines: IntArray  # each row's number in the file, from 1
    lengths: IntArray | None = None  # how many cells each row of a text file had

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: IntArray) -> Grid:
        if len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (rows[1:] > rows[:-1]).all():
            if len(rows) == len(self):
                return self
            row_slice = slice(int(rows[0]), int(rows[-1]) + 1)  # zero-copy
            lengths = None if self.lengths is None else self.lengths[row_slice]
            return Grid(
                tuple(cells.slice(row_slice.start, len(rows)) for cells in self.columns), self.lines[row_slice], lengths
            )
        lengths = None if self.lengths is None else self.lengths[rows]
        return Grid(tuple(self._take_columns(rows)), self.lines[rows], lengths)

    def _take_columns(self, rows: IntArray) -> list[Cells]:
        """Take `rows` from all columns in one call, because a wide table has thousands."""
        if not self.columns:
            return []
        return list(pa.RecordBatch.from_arrays(list(self.columns), [""] * len(self.columns)).take(rows).columns)

    def select_columns(self, columns: Iterable[int]) -> Grid:
        return replace(self, columns=tuple(self.columns[column] for column in columns))

    def get_rows(self, rows: IntArray) -> list[tuple[str, ...]]:
        if not (len(rows) and self.columns):
            return []
        texts = to_strings(pa.concat_arrays([*map(to_text, self._take_columns(rows))]))
        return [tuple(texts[row :: len(rows)]) for row in range(len(rows))]

    def get_non_empty_mask(self) -> BoolArray:
        """Return a mask of the rows that have a non-empty cell."""
        non_empty = np.zeros(len(self), dtype=np.bool_)
        for cells in self.columns:
            non_empty |= ~is_blank(cells)
            if non_empty.all():
                break
        return non_empty

    def format_rows(self, rows: IntArray) -> tuple[str, ...]:
        """Format the first `MAX_PREVIEW_ROWS` of `rows` for a note."""
        rows = rows[:MAX_PREVIEW_ROWS]
        texts = (
            " | ".join(row).rstrip(" |")
            for row in self.select_columns(range(min(len(self.columns), 20))).get_rows(rows)
        )
        return tuple(f"line {line}: {text[:160]}" for line, text in zip(self.lines[rows], texts, strict=True))


@dataclass(frozen=True, eq=False)
class RawTable:
    """A file's grid and format metadata, before header detection."""

    grid: Grid
    notes: tuple[Note, ...] = ()
    separator: str = ""
    sheet: str = ""
    sheets: tuple[str, ...] = ()  # every sheet of the file
    names: tuple[str, ...] = ()  # where the format itself names the columns
    encodings: tuple[Answer, ...] = ()  # alternative encodings
    percent_values: frozenset[float] = frozenset()  # the numbers that a workbook formats as percentages


def to_cells(texts: Sequence[str] | pa.Array | pa.ChunkedArray) -> Cells:
    check_cancelled()
    array = texts
    if isinstance(texts, pa.ChunkedArray):
        array = texts.chunk(0) if texts.num_chunks == 1 else texts.combine_chunks()
    array = array if isinstance(array, pa.Array) else pa.array(array, pa.string())
    array = array.fill_null("") if array.null_count else array
    # Numeric columns contain no whitespace, which is faster to check than the edges of each cell.
    text = np.frombuffer(array.buffers()[2] or b"", np.int8)
    if text[:_PROBE_BYTES].min(initial=127) > ord(" ") and (len(text) <= _PROBE_BYTES or text.min() > ord(" ")):
        return array
    if all(((edge > ord(" ")) & (edge < 128)).all() for edge in _get_edge_bytes(array)):
        return array
    return pc.utf8_trim(array, " \t\r\n\u00a0\u202f\u2009\u3000\u200b\u200e\u200f\ufeff")


def has_numeric_type(cells: Cells) -> bool:
    return bool(pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type))


def has_temporal_type(cells: Cells) -> bool:
    return bool(pa.types.is_temporal(cells.type))


def to_text(cells: Cells) -> Cells:
    """Format typed `cells` as text. Pass only samples or unique values: this is the only cast to text."""
    if pa.types.is_string(cells.type):
        return cells
    if pa.types.is_dictionary(cells.type):
        return cells.dictionary_decode()
    return pc.cast(cells, pa.string()).fill_null("")


def to_strings(cells: Cells) -> list[str]:
    texts: list[str] = to_text(cells).to_numpy(zero_copy_only=False).tolist()
    return texts


def to_labels(cells: Cells) -> Cells:
    """Return `cells` as text, formatting each unique value once."""
    if pa.types.is_string(cells.type):
        return cells
    codes, uniques = factorize(cells)
    return to_text(uniques).take(codes)


def to_bools(mask: pa.BooleanArray) -> BoolArray:
    return np.asarray(mask.fill_null(False).to_numpy(zero_copy_only=False), dtype=np.bool_)


def is_blank(cells: Cells) -> BoolArray:
    if pa.types.is_string(cells.type):
        bounds = _get_bounds(cells)
        return np.asarray(bounds[1:] == bounds[:-1])
    if pa.types.is_dictionary(cells.type):
        return np.asarray(is_blank(cells.dictionary)[cells.indices.to_numpy()])
    return to_bools(cells.is_null())


def starts_with_digit(cells: Cells) -> BoolArray:
    return np.asarray((_get_edge_bytes(cells)[0] - ord("0") < 10) & ~is_blank(cells))


def _get_bounds(cells: Cells) -> NDArray[np.int32]:
    """Return the byte offsets of text `cells`, as the Arrow columnar format specifies them."""
    return (
        np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1, cells.offset * 4)
        if len(cells)
        else np.zeros(1, np.int32)
    )


def _get_edge_bytes(cells: Cells) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Return each cell's first and last byte (an adjacent cell's if it is empty). Much faster than a regex."""
    data = cells.buffers()[2]
    if not data or not data.size:
        return np.zeros(len(cells), dtype=np.uint8), np.zeros(len(cells), dtype=np.uint8)
    bounds = _get_bounds(cells)
    text = np.frombuffer(data, np.uint8)
    return text.take(bounds[:-1], mode="clip"), text.take(bounds[1:] - 1, mode="clip")


def contains_character(cells: Cells, character: str) -> bool:
    """Return whether any text cell contains the ASCII `character`."""
    bounds = _get_bounds(cells)
    return bool(ord(character) in np.frombuffer(cells.buffers()[2] or b"", np.uint8)[bounds[0] : bounds[-1]])


def match_regex(cells: Cells, pattern: str) -> BoolArray:
    return to_bools(pc.match_substring_regex(cells, pattern))


def factorize(cells: Cells) -> tuple[IntArray, Cells]:
    """Return each row's code and the unique values, in order of first appearance."""
    if pa.types.is_dictionary(cells.type):
        codes, indices = factorize(cells.indices)
        return codes, cells.dictionary.take(indices)
    encoded = cells.dictionary_encode(null_encoding="encode")
    return encoded.indices.to_numpy().astype(np.int64), encoded.dictionary


def combine_codes(groups: IntArray, codes: IntArray) -> IntArray:
    """Return a code for each unique (group, code) pair, in order of first appearance."""
    return pd.factorize(groups * (int(codes.max()) + 1) + codes)[0].astype(np.int64)


def sample_cells(cells: Cells, count: int = SAMPLE_SIZE) -> list[str]:
    """Return up to `count` evenly spaced non-empty cells, in row order."""
    return sample_columns(cells, 1, count)[0]


def sample_columns(cells: Cells, column_count: int, count: int = SAMPLE_SIZE) -> list[list[str]]:
    """Return `sample_cells` of each of the `column_count` equal-length columns that are concatenated in `cells`."""
    check_cancelled()
    columns = Segments(np.full(column_count, len(cells) // column_count))
    indices, samples = _get_sample_indices(columns, count)
    sample = cells.take(indices)
    if (has_blanks := samples.any(is_blank(sample))).any():
        is_eligible = ~is_blank(cells) | columns.repeat(~has_blanks)
        indices, samples = _get_sample_indices(columns.filter(is_eligible), count)
        sample = cells.take(np.flatnonzero(is_eligible)[indices])
    texts = to_strings(sample)
    return [texts[bounds] for bounds in samples.slices]


def _get_sample_indices(segments: Segments, count: int) -> tuple[IntArray, Segments]:
    samples = Segments(segments.lengths.clip(max=count))
    strides = (segments.lengths - 1) / (samples.lengths - 1).clip(min=1)
    positions = (samples.positions * samples.repeat(strides)).round().astype(np.int64)
    return positions + samples.repeat(segments.starts), samples


def forward_fill(cells: Cells) -> Cells:
    """Replace each empty cell with the last non-empty cell above it."""
    return cells.take(np.maximum.accumulate(np.where(is_blank(cells), 0, np.arange(len(cells)))))
