"""Discovers records and fields in pages without examples. No I/O."""
