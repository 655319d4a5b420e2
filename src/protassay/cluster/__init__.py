"""Running the same work on a Dask cluster."""
