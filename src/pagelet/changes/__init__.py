"""HW-Diff: what changed between two versions of a result. No I/O."""

from pagelet.changes.change import KINDS, Change, Diff, FieldChange, Kind, Version
from pagelet.changes.hw_diff import hw_diff
from pagelet.changes.patching import DeltaError, patched

__all__ = ["KINDS", "Change", "DeltaError", "Diff", "FieldChange", "Kind", "Version", "hw_diff", "patched"]
