"""HW-Diff: what changed between two versions of a result. No I/O.

Only the models are exported here, so that writing records does not import the algorithm, which is in `hw_diff`.
"""

from pagelet.changes.models import KINDS, Change, Diff, FieldChange, Kind, Version

__all__ = ["KINDS", "Change", "Diff", "FieldChange", "Kind", "Version"]
