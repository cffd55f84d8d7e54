"""The folder of a batch: Parquet schemas, writing and loading."""
