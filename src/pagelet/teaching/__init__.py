"""Learns from a site, where the user gives values without saying which page they are on.

`find_examples` finds each example's record, `find_fanouts` finds the page that each of its values is on, and
`learn_catalog` learns the catalog one page type at a time. `learn_site` combines them into a wrapper.
"""

from pagelet.teaching.learn_site import LearnResult, SiteLearner
from pagelet.teaching.training_set import TrainingSet, read_examples_file

__all__ = ["LearnResult", "SiteLearner", "TrainingSet", "read_examples_file"]
