"""Many photos at once, on this machine's cores or a Dask cluster, in order."""
