"""Where trials run: processes on this machine, or on a Dask cluster."""
