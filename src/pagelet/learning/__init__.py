"""Learns extraction rules from examples on pages. This package does no I/O."""
