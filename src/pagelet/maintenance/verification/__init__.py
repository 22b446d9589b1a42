"""Wrappers that notice a redesign and repair themselves. No I/O.

Every crawl imports this, so repair, which needs the learner, is left to `pagelet.maintenance.repair.wrapper`.
"""

from pagelet.maintenance.verification.health import Health, Problem
from pagelet.maintenance.verification.profiling import profiled
from pagelet.maintenance.verification.verifier import Verifier, check

__all__ = ["Health", "Problem", "Verifier", "check", "profiled"]
