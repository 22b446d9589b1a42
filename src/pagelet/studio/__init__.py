"""The studio: a browser interface for giving examples. A click becomes a marked span for the ordinary learner."""

from pagelet.studio.files import names_a_wrapper
from pagelet.studio.server import serving
from pagelet.studio.session import StudioSession

__all__ = ["StudioSession", "names_a_wrapper", "serving"]
