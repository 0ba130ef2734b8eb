"""Read a Parquet file through the DataFrame that it stores."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from ...utils.errors import Refusal
from ..cells.grid import RawTable
from ..limits import check_shape, check_uncompressed_size
from .dataframe import read_frame


def read_parquet(data: bytes) -> RawTable:
    # The first conversion registers pandas' period and interval extension types with Arrow.
    pa.array(pd.period_range("2000", periods=1))
    try:
        metadata = pyarrow.parquet.read_metadata(pa.BufferReader(data))
        check_shape(metadata.num_rows, metadata.num_columns)
        check_uncompressed_size(
            sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        )
        fields = [field for field in metadata.schema.to_arrow_schema() if _is_scalar_field(field)]
        names = [field.name for field in fields]
        dictionary_names = [field.name for field in fields if not isinstance(field.type, pa.BaseExtensionType)]
        # Repeated text is stored once, so its real size is known only from the dictionaries.
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(data), read_dictionary=dictionary_names).read(columns=names)
        check_uncompressed_size(sum(_compute_text_size(chunk) for column in table.columns for chunk in column.chunks))
        frame = table.to_pandas(date_as_object=False)
    except (pa.ArrowException, OSError, TypeError) as error:
        raise Refusal("The Parquet file is damaged, or holds columns that are not plain values.") from error
    return read_frame(frame)


def _is_scalar_field(field: pa.Field) -> bool:
    return isinstance(field.type, pa.BaseExtensionType) or not pa.types.is_nested(field.type)


def _compute_text_size(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type) or pa.types.is_primitive(chunk.type.value_type):
        return 0
    return int(pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0)
