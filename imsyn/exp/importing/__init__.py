"""Brings in results that were made without imsyn: tables and TensorBoard logs."""
