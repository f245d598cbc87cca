"""The lasting record of the log, as Parquet files."""
