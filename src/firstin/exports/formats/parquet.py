"""Parquet, which carries every value as it is: lists as lists, and times with their zone."""

from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from firstin.exports.formats.cells import Table

_TYPES = {"list": pa.list_(pa.string()), "timestamp": pa.timestamp("us", "UTC"), "bigint": pa.int64()}


def write(table: Table, file: IO[bytes]) -> int:
    schema = pa.schema({column: _TYPES.get(kind, pa.string()) for column, kind in table.columns.items()})
    count = 0
    with pq.ParquetWriter(file, schema) as writer:
        for batch in table.batches("*", ", ".join(f'"{column}"' for column in table.columns)):
            writer.write_batch(batch.cast(schema))
            count += len(batch)
    return count
