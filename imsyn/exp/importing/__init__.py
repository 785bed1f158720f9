"""Brings in results that were made without imsyn.

`sources` offers files to the `readers`, which find trials. `arranging` gives each its arm, point and seed,
and `backfill` records them.
"""
