"""Learning from a site: finds which page each value is on, and fetches unlabelled pages to rank the rules."""

from pagelet.teaching.course import Course, read_course
from pagelet.teaching.teacher import Taught, Teacher

__all__ = ["Course", "Taught", "Teacher", "read_course"]
