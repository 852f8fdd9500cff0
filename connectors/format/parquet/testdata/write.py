"""Writes the files beside this script with pyarrow: the same rows, in different encodings."""
import datetime
import decimal
import os

import pyarrow as pa
import pyarrow.parquet as pq


def column(kind, first, third):
    return pa.array([first, None, third] * 50, kind)


table = pa.table({
    "n": pa.array([i**3 - 5000 for i in range(150)], pa.int32()),
    "u": column(pa.uint64(), 2**64 - 1, 0),
    "f": column(pa.float32(), 1.5, -2),
    "ok": column(pa.bool_(), True, False),
    "S": column(pa.string(), "apple", "applé"),
    "price": column(pa.decimal128(9, 2), decimal.Decimal("-12.34"), decimal.Decimal("0.05")),
    "ts": column(pa.timestamp("ns"), datetime.datetime(2026, 3, 1, 10, 0, 0, 123456), datetime.datetime(1969, 12, 31, 23, 59, 59)),
    "tags": column(pa.list_(pa.string()), ["a", None, "b"], []),
    "m": column(pa.map_(pa.string(), pa.int32()), [("l", None), ("k", 1)], []),
    "r": column(pa.struct([("x", pa.int16()), ("extra", pa.int8()), ("y", pa.string())]), {"x": 1, "extra": 2, "y": "y"}, {}),
})
for name, options in {
    "dictionary": dict(row_group_size=100, data_page_size=1, write_batch_size=60, write_page_checksum=True),
    "int96": dict(compression="none", use_dictionary=False, use_deprecated_int96_timestamps=True, data_page_size=100, write_batch_size=40),
    "delta": dict(compression="none", use_dictionary=False, data_page_version="2.0", store_decimal_as_integer=True, column_encoding={
        "n": "DELTA_BINARY_PACKED", "u": "DELTA_BINARY_PACKED", "f": "BYTE_STREAM_SPLIT", "S": "DELTA_BYTE_ARRAY", "r.y": "DELTA_LENGTH_BYTE_ARRAY"}),
    "zstd": dict(compression={"n": "zstd", "S": "gzip", "u": "lz4"}, data_page_version="2.0"),
}.items():
    pq.write_table(table, os.path.join(os.path.dirname(__file__), name + ".parquet"), store_schema=False, **options)
