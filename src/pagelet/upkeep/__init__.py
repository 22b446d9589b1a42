"""Wrappers that notice a redesign and repair themselves. No I/O.

Every crawl imports this, so repair, which needs the learner, is left to `pagelet.upkeep.repairing`.
"""

from pagelet.upkeep.health import Health, Problem
from pagelet.upkeep.profiling import profiled
from pagelet.upkeep.verifier import Verifier, check

__all__ = ["Health", "Problem", "Verifier", "check", "profiled"]
