"""HW-Diff: what changed between two versions of a result. No I/O.

Only the values are gathered here, so that writing records does not load the matcher. It is in `hw_diff`.
"""

from pagelet.changes.models import KINDS, Change, Diff, FieldChange, Kind, Version

__all__ = ["KINDS", "Change", "Diff", "FieldChange", "Kind", "Version"]
