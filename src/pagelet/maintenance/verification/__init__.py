"""Verification: detects that a wrapper no longer fits its site. No I/O.

Every crawl imports this package, so it must not import repair, which needs the learner.
"""

from pagelet.maintenance.verification.health import Health, Problem
from pagelet.maintenance.verification.profiling import profiled
from pagelet.maintenance.verification.verifier import Verifier

__all__ = ["Health", "Problem", "Verifier", "profiled"]
